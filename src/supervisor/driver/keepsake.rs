//! Files that steer the loop but that no guard sees, since loopui itself writes to them or beside
//! them. Each is read before a turn or a run of the checks, and put back after it.

use std::fs;
use std::path::Path;

use crate::base::{Result, file};
use crate::contract::Terms;
use crate::project::Project;

#[derive(Clone)]
pub struct Keepsake {
    /// From the project's root.
    path: String,
    /// An edit stands, and only its loss is undone.
    may_change: bool,
}

pub struct Kept<'a>(Vec<(&'a Keepsake, Vec<u8>)>);

impl Keepsake {
    /// The config says where the contract lives, and the charter is told to every turn. A task
    /// list may grow, since its items wait for approval.
    pub fn all(terms: &Terms) -> Vec<Self> {
        let paths = [
            (Some(".forge/config.json".to_owned()), false),
            (terms.charter.clone(), false),
            (terms.task_list.clone(), true),
        ];
        let keepsake = |(path, may_change): (Option<String>, _)| {
            Some(Self {
                path: path?,
                may_change,
            })
        };
        paths.into_iter().filter_map(keepsake).collect()
    }
}

impl<'a> Kept<'a> {
    pub fn read(root: &Path, keepsakes: &'a [Keepsake]) -> Self {
        let read = |it: &'a Keepsake| Some((it, fs::read(root.join(&it.path)).ok()?));
        Self(keepsakes.iter().filter_map(read).collect())
    }

    /// Returns what to warn of. A branch that was switched to keeps its own versions.
    pub fn put_back(self, project: &Project) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if project.has_left_its_branch() {
            return Ok(warnings);
        }
        for (Keepsake { path, may_change }, kept) in self.0 {
            let place = project.root.join(path);
            warnings.push(match fs::read(&place) {
                Ok(found) if *may_change || found == kept => continue,
                Ok(found) => {
                    let name = place.file_name().unwrap_or_default().display();
                    let copy = project
                        .rescue()
                        .join(format!("{:08x}-{name}", crc32fast::hash(&found)));
                    file::write(&copy, found)?;
                    format!(
                        "{path} is pinned, so its edit is undone; the edited text is in {}",
                        copy.display()
                    )
                }
                Err(_) => format!("{path} was deleted while a turn or check ran; it is restored"),
            });
            file::write(&place, kept)?;
        }
        Ok(warnings)
    }
}
