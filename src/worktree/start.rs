//! The uncommitted files that a worktree began with. They are no work of its loops, so `land`
//! leaves them out.

use std::fs;
use std::path::{Path, PathBuf};

use super::marks;
use crate::base::{At, Env, Result, file, limits};
use crate::project::Git;
use crate::snapshot::{self, Files, name};

/// What differs from HEAD, but for the loop's own files and tools' caches.
#[derive(Default)]
pub struct Uncommitted {
    pub files: Vec<String>,
    /// Nested repositories and oversized files, which loopui does not carry about.
    pub unfit: Vec<String>,
}

impl Uncommitted {
    pub fn read(root: &Path, env: &Env) -> Result<Self> {
        let mut found = Self::default();
        for (state, path) in status(&Git::in_project(root, env)?)? {
            let path = path.trim_end_matches('/');
            let is_cache = state == "??" && snapshot::is_in_cache(root, path);
            if is_cache || path.starts_with(".forge/") {
                continue;
            }
            let place = root.join(name::path(path));
            let is_unfit = fs::symlink_metadata(&place).is_ok_and(|it| match it.is_dir() {
                true => place.join(".git").exists(),
                false => it.len() > limits::SNAPSHOT_FILE_BYTES as u64,
            });
            match is_unfit {
                true => found.unfit.push(path.to_owned()),
                false => found.files.push(path.to_owned()),
            }
        }
        Ok(found)
    }
}

/// The two letters and the path of each line of `git status`.
pub(super) fn status(git: &Git) -> Result<Vec<(String, String)>> {
    // Otherwise it would write to the person's index.
    let git = git.with("GIT_OPTIONAL_LOCKS", "0");
    let status = git.run(&["status", "--porcelain", "-z", "--no-renames", "-uall"])?;
    let parts = |line: String| Some((line.get(..2)?.to_owned(), line.get(3..)?.to_owned()));
    Ok(name::split(&status).filter_map(parts).collect())
}

/// Notes all that is uncommitted now.
pub fn note_all(root: &Path, env: &Env) -> Result<()> {
    let Uncommitted { files, unfit } = Uncommitted::read(root, env)?;
    let mut files = snapshot::read_files(root, files)?;
    files.extend(unfit.into_iter().map(|path| (path, None)));
    forget(root)?;
    note(root, &files)
}

/// Adds these, in place of any earlier versions.
pub fn note(root: &Path, files: &Files) -> Result<()> {
    let folder = folder(root)?;
    let mut paths = paths(&folder).unwrap_or_default();
    paths.extend(files.keys().cloned());
    snapshot::write_files(&folder.join("files"), files)?;
    file::write(&folder.join("paths"), name::list(paths))
}

pub fn forget(root: &Path) -> Result<()> {
    let folder = folder(root)?;
    if folder.exists() {
        fs::remove_dir_all(&folder).at("remove", &folder)?;
    }
    file::write(&folder.join("paths"), "")
}

/// `None` for a worktree that release 1 made.
pub fn read(root: &Path) -> Result<Option<Files>> {
    let folder = folder(root)?;
    let files = paths(&folder).map(|paths| snapshot::read_files(&folder.join("files"), paths));
    files.transpose()
}

fn folder(root: &Path) -> Result<PathBuf> {
    Ok(marks(root)?.join("loopui-start-1"))
}

fn paths(folder: &Path) -> Option<Vec<String>> {
    Some(name::split(&fs::read(folder.join("paths")).ok()?).collect())
}
