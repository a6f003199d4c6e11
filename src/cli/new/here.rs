//! `new`, typed in a folder below the project's root.

use std::path::Path;

use crate::base::{Env, Error, Result};
use crate::contract::Terms;
use crate::project::{Git, Project};

/// The folder that `new` was typed in, from the root. `None` at the root itself.
pub struct Folder(Option<String>);

impl Folder {
    pub fn of(project: &Project, dir: &Path) -> Self {
        Self(Some(project.folder_of(dir)).filter(|it| !it.is_empty()))
    }

    pub fn path(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// Makes the checks and the scope the folder's.
    pub fn confine(&self, project: &Project, terms: &mut Terms) -> Result<()> {
        let Some(folder) = &self.0 else { return Ok(()) };
        for check in &mut terms.checks {
            *check = check.in_folder(folder);
        }
        let scope = &mut terms.scope;
        if scope.paths.is_empty() {
            scope.paths.push("**".to_owned());
        }
        for pattern in scope.paths.iter_mut().chain(&mut scope.protect) {
            *pattern = from_root(folder, pattern).ok_or_else(|| {
                let root = project.root.display();
                Error::usage(format!("{pattern} is outside the project, {root}"))
                    .hint(format!("with --here, give it from {folder}"))
            })?;
        }
        Ok(())
    }

    /// What the person may not expect of where the loop works.
    pub fn notice(&self, project: &Project, env: &Env, is_confined: bool) -> Option<String> {
        let (folder, root) = (self.0.as_ref()?, project.root.display());
        let git = Git::in_project(&project.root, env);
        let is_ignored = git.and_then(|git| git.holds(&["check-ignore", &format!("./{folder}")]));
        Some(match is_confined {
            _ if is_ignored == Ok(true) => format!(
                "{folder} is ignored by the repository at {root}, where the loop is written, so no \
                 snapshot or guard sees it. To make it a project of its own, run `git init` there first."
            ),
            true => format!(
                "The checks run in {folder}. The agent, and a list's own Verify lines, start in the root, {root}."
            ),
            false => format!(
                "The checks run in the project's root, {root}, and not in {folder}. To make them and \
                 the scope that folder's, delete the contract and add --here."
            ),
        })
    }
}

fn from_root(folder: &str, pattern: &str) -> Option<String> {
    let mut parts = Vec::from_iter(folder.split('/').map(String::from));
    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        match part {
            ".." => drop(parts.pop()?),
            part => parts.push(part.to_owned()),
        }
    }
    (!pattern.starts_with('/')).then(|| parts.join("/"))
}
