//! Keeps the held-out tests that a person has read, outside the project.

use std::path::{Component, Path};

use crate::base::{Env, Result, file};
use crate::check::held_out_folder;
use crate::project::Project;

/// Where held-out tests come from.
#[derive(Clone, Debug)]
pub enum HeldOutSource {
    /// Each path with its text.
    Files(Vec<(String, String)>),
    /// As the person typed it.
    Folder(String),
}

impl HeldOutSource {
    /// Whether a file may be laid at this path.
    pub fn takes(path: &str) -> bool {
        let is_plain =
            |part| matches!(part, Component::Normal(name) if name != ".git" && name != ".forge");
        !path.is_empty() && !path.ends_with('/') && Path::new(path).components().all(is_plain)
    }

    /// Returns the folder for the `holdout:` line.
    pub(super) fn folder(self, project: &Project, env: &Env) -> Result<String> {
        let written = match self {
            Self::Folder(typed) => typed,
            Self::Files(files) => {
                // A folder of its own: an earlier loop's contract may still name another.
                let moment = jiff::Timestamp::now().strftime("%y%m%d-%H%M%S%.3f");
                let folder = project.state.join("held-out").join(moment.to_string());
                file::private_folder(&folder)?;
                for (path, text) in files {
                    file::write(&folder.join(path), text + "\n")?;
                }
                folder.to_string_lossy().into_owned()
            }
        };
        Ok(held_out_folder(&written, &project.root, env)?
            .to_string_lossy()
            .into_owned())
    }
}
