//! Puts the pinned files back as they were before a turn or a run of the checks.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Content, Restorer, name};
use crate::base::Result;
use crate::project::Project;

/// A file that steers the loop but that no guard sees, since loopui writes to it or beside it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PinnedFile {
    /// From the project's root.
    pub path: String,
    /// An edit stands, and only its loss is undone.
    pub may_change: bool,
}

/// Each file with its content, or `None` if it was not there.
pub struct PinnedContents(Vec<(PinnedFile, Option<Content>)>);

impl PinnedContents {
    /// Leaves out those that lie outside the project, where loopui never writes.
    pub fn read(project: &Project, files: &[PinnedFile]) -> Self {
        let read = |file: &PinnedFile| {
            let path = name::of(project.inside(&project.root.join(&file.path))?);
            let content = content(&project.root, &path);
            Some((PinnedFile { path, ..*file }, content))
        };
        Self(files.iter().filter_map(read).collect())
    }

    /// The file that may change has been moved, and is not lost.
    pub fn release_changeable(&mut self) {
        self.0.retain(|(file, _)| !file.may_change);
    }

    /// Returns what to warn of. A branch that was switched to keeps its own versions.
    pub fn put_back(self, project: &Project) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if project.has_left_its_branch() {
            return Ok(warnings);
        }
        let mut restorer = Restorer::new(project);
        for (PinnedFile { path, may_change }, kept) in self.0 {
            let found = content(&project.root, &path);
            let saved = match kept {
                _ if found == kept || (may_change && found.is_some()) => continue,
                Some(kept) => restorer.write(&path, &kept, None)?,
                None => restorer.remove(&path)?,
            };
            warnings.push(put_back_warning(&path, saved));
        }
        Ok(warnings)
    }
}

/// `saved` is where the version that was found has gone, if there was one.
pub fn put_back_warning(path: &str, saved: Option<PathBuf>) -> String {
    match saved {
        Some(copy) => format!(
            "{path} may not change while a turn or check runs, so its edit is undone; the edited text is in {}",
            copy.display()
        ),
        None => format!("{path} was deleted while a turn or check ran; it is restored"),
    }
}

/// Through any link, since an edit may go that way too.
fn content(root: &Path, path: &str) -> Option<Content> {
    let real = fs::canonicalize(root.join(name::path(path))).ok();
    Content::read(&real.filter(|it| it.is_file())?).ok()
}
