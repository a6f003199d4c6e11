//! Puts the pinned files back as they were before a turn or a run of the checks.

use std::fs;

use crate::base::{At, Result, file};
use crate::engine::PinnedFile;
use crate::project::Project;

/// Each file with its content, or `None` if it was not there.
pub struct PinnedTexts<'a>(Vec<(&'a PinnedFile, Option<Vec<u8>>)>);

impl<'a> PinnedTexts<'a> {
    pub fn read(project: &Project, files: &'a [PinnedFile]) -> Result<Self> {
        let read = |it: &'a PinnedFile| (it, fs::read(project.root.join(&it.path)).ok());
        Ok(Self(files.iter().map(read).collect()))
    }

    /// Returns what to warn of. A branch that was switched to keeps its own versions.
    pub fn put_back(self, project: &Project) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if project.has_left_its_branch() {
            return Ok(warnings);
        }
        for (PinnedFile { path, may_change }, kept) in self.0 {
            let place = project.root.join(path);
            warnings.push(match fs::read(&place).ok() {
                found if found == kept || (*may_change && found.is_some()) => continue,
                Some(found) => {
                    let name = place.file_name().unwrap_or_default().display();
                    let copy = (project.rescue()).join(format!("{:08x}-{name}", crc32fast::hash(&found)));
                    file::write(&copy, found)?;
                    format!("{path} may not change while a turn or check runs, so its edit is undone; the edited text is in {}", copy.display())
                }
                None => format!("{path} was deleted while a turn or check ran; it is restored"),
            });
            match kept {
                Some(kept) => file::write(&place, kept)?,
                None => fs::remove_file(&place).at("remove", &place)?,
            }
        }
        Ok(warnings)
    }
}
