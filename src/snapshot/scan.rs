//! Walks the project for the files that belong in a snapshot, and clears away the half-written
//! files of a loopui that was killed.

use std::collections::BTreeSet;
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;
use std::{panic, thread};

use super::rules::{IgnoreFile, Ignores};
use super::stamp::Stamp;
use super::{FORGE, name, paths};
use crate::base::{At, Result, file, limits};

/// Files in git's order, each with its stamp if that can be trusted.
pub type Listing = Vec<(String, Option<Stamp>)>;

const FOLDERS_A_THREAD: usize = 32;
const MOST_THREADS: usize = 8;

pub struct Scan<'a> {
    pub root: &'a Path,
    /// loopui's state folder, which may lie in the project.
    pub state: &'a Path,
    /// The rules before the turn: what they showed stays in view.
    pub before: Option<&'a Ignores>,
    pub tracked: &'a BTreeSet<String>,
    pub last: &'a Listing,
    pub began: SystemTime,
}

struct Folder {
    /// Empty for the root, else with a final slash.
    prefix: String,
    /// The present rules ignore it.
    ignored: bool,
    /// The rules before the turn still have a say in it.
    watched: bool,
    /// It is, or lies in, a tool's cache.
    cache: bool,
}

#[derive(Default)]
struct Found {
    files: Listing,
    folders: Vec<Folder>,
    forced: Vec<String>,
    skipped: Vec<String>,
    modes: Vec<(String, u32)>,
}

impl Scan<'_> {
    /// Goes one depth at a time, so that a level's folders can be shared among threads.
    /// `rules` starts with the outer ones, and gathers the rest.
    pub fn run(&self, rules: &mut Ignores) -> Result<Listing> {
        let mut files = Listing::with_capacity(self.last.len());
        let mut level = vec![Folder {
            prefix: String::new(),
            ignored: false,
            watched: true,
            cache: false,
        }];
        while !level.is_empty() {
            for folder in level.iter().filter(|folder| !folder.ignored) {
                self.read_rules(&folder.prefix, rules);
            }
            let finds = self.read_level(&level, rules)?;
            level.clear();
            for found in finds {
                files.extend(found.files);
                level.extend(found.folders);
                rules.forced.extend(found.forced);
                rules.skipped.extend(found.skipped);
                rules
                    .modes
                    .get_or_insert_default()
                    .others
                    .extend(found.modes);
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }

    fn read_rules(&self, prefix: &str, rules: &mut Ignores) {
        let file = self.root.join(name::path(prefix)).join(".gitignore");
        if fs::symlink_metadata(&file).is_ok_and(|found| found.is_file()) {
            let last = self.before.and_then(|before| before.inner.get(prefix));
            let read = IgnoreFile::read(&[&file], last);
            rules.inner.insert(prefix.to_owned(), read);
        }
    }

    fn read_level(&self, level: &[Folder], rules: &Ignores) -> Result<Vec<Found>> {
        let read = |folders: &[Folder]| {
            let mut found = Found::default();
            for folder in folders {
                self.read_folder(folder, rules, &mut found)?;
            }
            found.files.sort_by(|a, b| a.0.cmp(&b.0));
            Ok(found)
        };
        if level.len() <= FOLDERS_A_THREAD {
            return Ok(vec![read(level)?]);
        }
        let threads = thread::available_parallelism().map_or(1, NonZero::get);
        let share = level.len().div_ceil(threads.min(MOST_THREADS));
        thread::scope(|scope| {
            let shares = level.chunks(share.max(FOLDERS_A_THREAD));
            let readers: Vec<_> = shares.map(|part| scope.spawn(|| read(part))).collect();
            let results = readers.into_iter().map(|reader| reader.join());
            results
                .map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect()
        })
    }

    fn read_folder(&self, folder: &Folder, rules: &Ignores, found: &mut Found) -> Result<()> {
        let place = self.root.join(name::path(&folder.prefix));
        if place == self.state {
            return Ok(());
        }
        let listed = fs::read_dir(&place).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = match folder.prefix.strip_suffix('/') {
            None => listed.at("read", &place)?,
            Some(path) => match found.bear(listed, &folder.prefix).at("read", &place)? {
                None => return Ok(()),
                // `git init` in a folder that was in view does not take it out of view.
                Some(entries)
                    if entries.iter().any(|entry| entry.file_name() == ".git")
                        && !self.had_files(path)
                        && !name::any_under(self.tracked, path) =>
                {
                    found.skipped.push(folder.prefix.clone());
                    return Ok(());
                }
                Some(entries) => entries,
            },
        };
        entries.iter().try_for_each(|entry| {
            self.read_entry(entry, folder, rules, found)
                .or_else(|why| Err(why).at("read", &entry.path()))
        })
    }

    fn read_entry(
        &self,
        entry: &DirEntry,
        folder: &Folder,
        rules: &Ignores,
        found: &mut Found,
    ) -> io::Result<()> {
        let base = name::of(entry.file_name());
        if file::is_abandoned(&base) {
            let _ = fs::remove_file(entry.path());
        }
        let path = [folder.prefix.as_str(), &base].concat();
        let cache = folder.cache || paths::is_cache(self.root, &path);
        let is_aside = base.eq_ignore_ascii_case(".git") || path == FORGE;
        if is_aside || (cache && !paths::is_tracked_work(self.tracked, &path)) {
            return Ok(());
        }
        let Some(kind) = found.bear(entry.file_type(), &path)? else {
            return Ok(());
        };
        let ignored = folder.ignored || rules.names(&path, kind.is_dir());
        if kind.is_dir() {
            let is_new_output = ignored && paths::is_output(&path) && !self.had_files(&path);
            let watched = folder.watched && !is_new_output;
            let was_in_view = |before: &Ignores| {
                name::any_under(&before.forced, &path) || !before.ignores(&path, true)
            };
            if !ignored
                || name::any_under(self.tracked, &path)
                || (watched && self.before.is_some_and(was_in_view))
            {
                if let Ok(metadata) = entry.metadata() {
                    found.note_mode(rules, &path, &metadata);
                }
                found.folders.push(Folder {
                    prefix: path + "/",
                    ignored,
                    watched,
                    cache,
                });
            }
            return Ok(());
        }
        if ignored {
            let was_in_view =
                |before: &Ignores| before.forced.contains(&path) || !before.ignores(&path, false);
            if self.tracked.contains(&path) {
                found.forced.push(path.clone());
            } else if !(folder.watched && self.before.is_some_and(was_in_view)) {
                return Ok(());
            }
        }
        if (kind.is_file() || kind.is_symlink())
            && let Some(file) = found.bear(entry.metadata(), &path)?
        {
            let readable = || file.mode() & 0o444 == 0o444 || File::open(entry.path()).is_ok();
            if kind.is_symlink() || (file.len() <= limits::SNAPSHOT_FILE_BYTES as u64 && readable())
            {
                found.note_mode(rules, &path, &file);
                found.files.push((path, Stamp::settled(&file, self.began)));
            } else {
                found.skipped.push(path);
            }
        }
        Ok(())
    }

    /// Whether the last snapshot had files in this folder.
    fn had_files(&self, folder: &str) -> bool {
        let prefix = format!("{folder}/");
        let first = self.last.partition_point(|(path, _)| *path < prefix);
        let first = self.last.get(first);
        first.is_some_and(|(path, _)| path.starts_with(&prefix))
    }
}

impl Found {
    fn note_mode(&mut self, rules: &Ignores, path: &str, metadata: &Metadata) {
        let mode = rules.modes.as_ref().and_then(|it| it.unusual(metadata));
        self.modes.extend(mode.map(|mode| (path.to_owned(), mode)));
    }

    /// Passes over what has just vanished, and names what may not be read.
    fn bear<T>(&mut self, result: io::Result<T>, path: &str) -> io::Result<Option<T>> {
        result.map(Some).or_else(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            ErrorKind::PermissionDenied | ErrorKind::InvalidFilename => {
                self.skipped.push(path.to_owned());
                Ok(None)
            }
            _ => Err(error),
        })
    }
}
