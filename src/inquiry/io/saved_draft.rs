//! The draft on disk, in the project's state folder.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{folder, lock};
use crate::base::{At, Error, Result, file, limits};
use crate::inquiry::draft::LoopDraft;
use crate::project::Project;

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    version: u32,
    revision: u64,
    #[serde(rename = "sheet")]
    draft: LoopDraft,
}

fn path(project: &Project) -> PathBuf {
    folder(project).join("draft.json")
}

fn read(project: &Project) -> Result<Stored> {
    let Some(text) = file::read_text(&path(project), 16 * limits::CONTRACT_BYTES)? else {
        return Ok(Stored::default());
    };
    let stored = serde_json::from_str(&text).ok();
    stored
        .filter(|stored: &Stored| stored.version == VERSION)
        .ok_or_else(|| Error::failure("the saved draft is damaged, or another version's"))
}

/// A draft that cannot be read is moved aside, so that the next save does not destroy it.
pub fn load(project: &Project) -> Result<(u64, LoopDraft)> {
    read(project)
        .map(|stored| (stored.revision, stored.draft))
        .or_else(|error| {
            let aside = path(project).with_extension("json.unread");
            fs::rename(path(project), &aside).at("move", &path(project))?;
            Err(error.hint(format!("it is kept as {}", aside.display())))
        })
}

pub fn save(project: &Project, revision: u64, draft: LoopDraft) -> Result<()> {
    let _alone = lock(project, "draft")?;
    if read(project).is_ok_and(|stored| stored.revision > revision) {
        return Ok(());
    }
    let stored = Stored {
        version: VERSION,
        revision,
        draft,
    };
    file::write_json(&path(project), &stored)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project(folder: &tempfile::TempDir) -> Project {
        let root = folder.path().to_owned();
        Project {
            forge: root.join(".forge"),
            state: root.join("state"),
            root,
            branch: None,
            archived: None,
        }
    }

    fn draft(goal: &str) -> LoopDraft {
        LoopDraft {
            goal: goal.into(),
            ..LoopDraft::default()
        }
    }

    #[test]
    fn a_save_that_arrives_late_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        save(&project(&folder), 2, draft("ab")).unwrap();
        save(&project(&folder), 1, draft("a")).unwrap();
        assert_eq!(load(&project(&folder)).unwrap(), (2, draft("ab")));
    }

    #[test]
    fn a_draft_of_the_first_release_opens_whole() {
        let folder = tempfile::tempdir().unwrap();
        let text = include_str!("../../../tests/fixtures/draft-1.json");
        file::write(&path(&project(&folder)), text).unwrap();
        let (_, draft) = load(&project(&folder)).unwrap();
        let stored: serde_json::Value = serde_json::from_str(text).unwrap();
        assert!(!draft.findings.is_empty() && draft.loopholes_sought_for.is_some());
        assert_eq!(
            serde_json::to_value(draft.findings).unwrap(),
            stored["sheet"]["findings"]
        );
        assert_eq!(
            (draft.goal.as_str(), draft.tasks.len()),
            ("Greet by name", 1)
        );
    }

    #[test]
    fn a_draft_of_another_version_is_kept_aside() {
        let folder = tempfile::tempdir().unwrap();
        let (project, text) = (
            project(&folder),
            r#"{"version": 2, "revision": 1, "sheet": {}}"#,
        );
        file::write(&path(&project), text).unwrap();
        assert!(
            load(&project)
                .unwrap_err()
                .hint
                .unwrap()
                .ends_with("draft.json.unread")
        );
        assert_eq!(
            fs::read_to_string(path(&project).with_extension("json.unread")).unwrap(),
            text
        );
        assert_eq!(load(&project).unwrap(), (0, LoopDraft::default()));
    }
}
