//! Removes what a run made from secret files: compiled tests, reports, a runner's list of failures.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::keep_copy;
use super::record::{self, Record};
use crate::base::{At, Result, limits};
use crate::project::Project;
use crate::snapshot::{Content, FORGE, name, paths};

/// Every file and folder, ignored or not, and when it was last written.
pub type Listing = HashMap<PathBuf, Option<SystemTime>>;

pub fn listing(root: &Path) -> Listing {
    let stamped = |entry: DirEntry| (entry.path().to_owned(), written(&entry));
    entries(root).map(stamped).collect()
}

/// A trace is a file that the run wrote, with a secret file's name in its path or its content.
/// Outside tools' folders it may be a person's save, so only a new one goes, and a copy is kept.
pub fn remove(project: &Project, record: &Record, before: Option<&Listing>) -> Result<Vec<String>> {
    let (root, journal) = (&project.root, record::path(project));
    let laid_at = fs::metadata(&journal).and_then(|it| it.modified());
    let laid_at = laid_at.at("read", &journal)?;
    let stems: Vec<_> = (record.entries.iter())
        .filter_map(|entry| name::base(&entry.path).split('.').find(|it| !it.is_empty()))
        .flat_map(|stem| [stem.to_owned(), stem.replace('-', "_")])
        .collect();
    let mut warnings = Vec::new();
    // What a folder holds comes before the folder.
    for entry in entries(root).collect::<Vec<_>>().into_iter().rev() {
        let place = entry.path();
        let (is_new, is_written) = match before.map(|before| before.get(place)) {
            Some(None) => (true, true),
            Some(Some(then)) => (false, *then != written(&entry)),
            None => (false, written(&entry) >= Some(laid_at)),
        };
        if !is_written {
            continue;
        }
        let path = name::under(root, place);
        if entry.file_type().is_dir() {
            // One that holds anything stays.
            let _ = is_new.then(|| fs::remove_dir(place));
            continue;
        }
        let is_tools = name::folders(&path).any(|it| paths::is_cache(root, it));
        let is_laid = record.entries.iter().any(|it| it.path == path);
        let is_trace = || has_any(path.as_bytes(), &stems) || holds_any(&entry, &stems);
        if is_laid || !(is_tools || is_new) || !is_trace() {
            continue;
        }
        if !is_tools && !name::folders(&path).any(paths::is_output) {
            let copy = keep_copy(project, &path, &Content::read(place)?)?;
            warnings.push(format!(
                "{path} was written during a held-out check and names its files, so it is moved to {}",
                copy.display()
            ));
        }
        fs::remove_file(place).at("remove", place)?;
    }
    Ok(warnings)
}

/// Leaves out histories and installed packages, where a missing file does lasting harm.
fn entries(root: &Path) -> impl Iterator<Item = DirEntry> {
    let is_walked = |entry: &DirEntry| {
        let own = entry.file_name().to_string_lossy();
        let is_package = entry
            .path()
            .parent()
            .is_some_and(|it| it.ends_with("node_modules"))
            && !own.starts_with(".cache")
            && !own.starts_with(".vite");
        !is_package
            && !matches!(
                &*own,
                ".git" | ".jj" | ".hg" | ".svn" | "site-packages" | FORGE
            )
    };
    let walk = WalkDir::new(root).min_depth(1).into_iter();
    walk.filter_entry(is_walked).flatten()
}

fn written(entry: &DirEntry) -> Option<SystemTime> {
    entry.metadata().ok()?.modified().ok()
}

fn holds_any(entry: &DirEntry, words: &[String]) -> bool {
    let is_small = |it: fs::Metadata| it.len() <= limits::SNAPSHOT_FILE_BYTES as u64;
    entry.file_type().is_file()
        && entry.metadata().is_ok_and(is_small)
        && fs::read(entry.path()).is_ok_and(|bytes| has_any(&bytes, words))
}

fn has_any(bytes: &[u8], words: &[String]) -> bool {
    (words.iter()).any(|word| memchr::memmem::find(bytes, word.as_bytes()).is_some())
}
