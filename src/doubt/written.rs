//! What the builds wrote where git does not look. No snapshot holds it, so the files' times tell.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::outline::extension;
use super::search::Searcher;
use crate::base::{Result, file};
use crate::project::{Git, Repository};
use crate::shell::among;
use crate::snapshot::{LIST_IGNORED, is_cache, name};

/// A folder of data is not walked to its end.
const MOST_ENTRIES: usize = 300_000;
const INSTALLED: &str = "node_modules .venv venv vendor";
/// Where an installer notes, last of all, what it has installed.
const RECEIPTS: &str = ".package-lock.json .modules.yaml .yarn-integrity .yarn-state.yml \
    installed.json installed.php autoload.php modules.txt .cargo-checksum.json";

#[derive(Default)]
pub struct Written {
    pub files: BTreeMap<String, Times>,
    /// Each of the installers' receipts, with when it was written.
    pub receipts: Vec<(String, Timestamp)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Times {
    pub changed: Timestamp,
    /// Not every file system knows it.
    pub born: Option<Timestamp>,
}

/// An overlay writes a file afresh, so its times are noted first, with a checksum of its content.
type Noted = BTreeMap<String, (Times, u32)>;

impl Written {
    pub fn find(searcher: &Searcher<'_>) -> Result<Self> {
        let (root, mut written) = (&searcher.project.root, Self::default());
        if searcher.search.builds.is_empty() {
            return Ok(written);
        }
        let (tops, noted) = (out_of_sight(searcher)?, read_notes(searcher));
        let entries = tops.iter().flat_map(|top| {
            let walk = WalkDir::new(root.join(name::path(top))).follow_root_links(false);
            walk.into_iter()
                .filter_entry(|it| is_worth_a_look(root, it.path()))
                .flatten()
        });
        for entry in entries
            .take(MOST_ENTRIES)
            .filter(|it| it.file_type().is_file())
        {
            let Ok(file) = entry.metadata() else { continue };
            let path = name::under(root, entry.path());
            let times = match noted.get(&path) {
                Some(&(times, sum)) if checksum(entry.path()) == sum => times,
                Some(&(Times { born, .. }, _)) => Times {
                    born,
                    ..Times::of(&file)
                },
                None => Times::of(&file),
            };
            if among(RECEIPTS, name::base(&path)) || extension(&path) == "gemspec" {
                written.receipts.push((path, times.changed));
            } else if searcher.search.was_building(times.changed) {
                written.files.insert(path, times);
            }
        }
        Ok(written)
    }

    /// To be called before an overlay takes these files away.
    pub fn note<'a>(
        &self,
        searcher: &Searcher<'_>,
        paths: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        let place = |path: &str| searcher.project.root.join(name::path(path));
        let mut noted = read_notes(searcher);
        noted.retain(|path, _| place(path).exists());
        let times = |path: &String| {
            Some((
                path.clone(),
                (*self.files.get(path)?, checksum(&place(path))),
            ))
        };
        noted.extend(paths.filter_map(times));
        file::write_json(&notes(searcher), &noted)
    }
}

impl Times {
    pub fn of(file: &Metadata) -> Self {
        // Linking a file from an installer's store changes it for every project that has it.
        let (seconds, nanos) = match file.nlink() {
            1 => (file.ctime(), file.ctime_nsec()),
            _ => (file.mtime(), file.mtime_nsec()),
        };
        Self {
            changed: Timestamp::new(seconds, nanos as i32).unwrap_or_default(),
            born: file
                .created()
                .ok()
                .and_then(|at| Timestamp::try_from(at).ok()),
        }
    }
}

/// The name carries the format's version.
fn notes(searcher: &Searcher<'_>) -> PathBuf {
    searcher.project.records().join("written-1.json")
}

fn read_notes(searcher: &Searcher<'_>) -> Noted {
    file::read_json(&notes(searcher)).unwrap_or_default()
}

fn checksum(place: &Path) -> u32 {
    crc32fast::hash(&fs::read(place).unwrap_or_default())
}

/// The ignored files and folders, and those of installed packages whether ignored or not.
fn out_of_sight(searcher: &Searcher<'_>) -> Result<Vec<String>> {
    let root = &searcher.project.root;
    let installed = ["node_modules", ".venv"];
    if Repository::at(root).is_none() {
        return Ok(installed.map(String::from).into());
    }
    let mut args = LIST_IGNORED.to_vec();
    args.extend(installed.iter().flat_map(|name| ["--exclude", name]));
    let listed = Git::in_project(root, searcher.env)?.run(&args)?;
    let mut tops: Vec<_> = name::split(&listed).collect();
    // A folder that holds nothing but ignored files is listed along with them.
    tops.dedup_by(|next, folder| folder.ends_with('/') && next.starts_with(folder.as_str()));
    tops.retain(|top| !top.starts_with(".forge/") && !searcher.search.output.contains(top));
    Ok(tops)
}

fn is_worth_a_look(root: &Path, place: &Path) -> bool {
    let path = name::under(root, place);
    let path = path.trim_end_matches('/');
    let base = name::base(path);
    let is_hidden = base.starts_with('.') && place.is_dir() && base != ".pnpm";
    among(INSTALLED, base) || !(is_hidden || (is_cache(root, path) && base != "env"))
}
