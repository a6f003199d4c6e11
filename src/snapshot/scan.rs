//! Walks the project for the files that belong in a snapshot, and clears away the half-written
//! files of a loopui that was killed.

use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, ErrorKind};
use std::num::NonZero;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;
use std::{panic, thread};

use super::ignores::{IgnoreFile, Ignores};
use super::repositories::{Repositories, Tracked};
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
    /// The rules before the turn: a file that they did not ignore is still taken.
    pub before: Option<&'a Ignores>,
    pub repositories: &'a mut Repositories,
    pub last: &'a Listing,
    pub began: SystemTime,
}

#[derive(Clone)]
struct Folder {
    /// Empty for the root, else with a final slash.
    prefix: String,
    /// The present rules ignore it.
    ignored: bool,
    /// The rules before the turn still apply in it.
    watched: bool,
    /// It is, or lies in, a tool's cache.
    cache: bool,
    /// Of the repository that it is in.
    tracked: Arc<Tracked>,
    /// Any `.git` in it has been looked at.
    entered: bool,
}

#[derive(Default)]
struct Found {
    files: Listing,
    folders: Vec<Folder>,
    /// Folders with a `.git`, which are read once that has been looked at.
    repositories: Vec<Folder>,
    forced: Vec<String>,
    skipped: Vec<String>,
    modes: Vec<(String, u32)>,
}

impl Scan<'_> {
    /// Goes one depth at a time, so that a level's folders can be shared among threads.
    /// `rules` starts with the outer ones, and gathers the rest.
    pub fn run(mut self, rules: &mut Ignores) -> Result<Listing> {
        let tracked = self.repositories.tracked("")?;
        (rules.checkouts).insert(String::new(), tracked.checkout.clone());
        let mut files = Listing::with_capacity(self.last.len());
        let mut level = vec![Folder {
            prefix: String::new(),
            ignored: false,
            watched: true,
            cache: false,
            tracked,
            entered: true,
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
                for folder in found.repositories {
                    level.extend(self.enter(folder, rules));
                }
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

    /// Takes up the rules of the repository in this folder. `None` if the folder is to be skipped.
    fn enter(&mut self, mut folder: Folder, rules: &mut Ignores) -> Option<Folder> {
        folder.entered = true;
        let (prefix, path) = (&folder.prefix, folder.prefix.trim_end_matches('/'));
        let common = |prefix| Some(self.repositories.at(prefix)?.common());
        // To git too, `git init` in a tracked folder makes no repository of it.
        if common(prefix).is_none() || name::any_under(&folder.tracked.files, path) {
            return Some(folder);
        }
        // Another worktree of the project's own repository holds someone else's work.
        if common(prefix) == common("") && !self.had_files(path) {
            rules.skipped.insert(folder.prefix);
            return None;
        }
        // One that git refuses to read is still seen, by its ignore files alone.
        folder.tracked = self.repositories.tracked(prefix).unwrap_or_default();
        let last = self.before.and_then(|before| before.nested.get(prefix));
        let excludes = self.repositories.excludes(prefix, last);
        rules.nested.insert(prefix.clone(), excludes);
        (rules.checkouts).insert(prefix.clone(), folder.tracked.checkout.clone());
        Some(folder)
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
            Some(path) => match found.readable(listed, &folder.prefix).at("read", &place)? {
                None => return Ok(()),
                Some(entries)
                    if !folder.entered && entries.iter().any(|it| it.file_name() == ".git") =>
                {
                    found.repositories.push(folder.clone());
                    return Ok(());
                }
                // Checking out a submodule is no change to it.
                Some(entries) if entries.is_empty() && folder.tracked.files.contains(path) => {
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
        let (base, tracked) = (name::of(entry.file_name()), &folder.tracked.files);
        if file::is_abandoned(&base) {
            let _ = fs::remove_file(entry.path());
        }
        let path = [folder.prefix.as_str(), &base].concat();
        let cache = folder.cache || paths::is_cache(self.root, &path);
        let is_aside = base.eq_ignore_ascii_case(".git") || path == FORGE;
        if is_aside || (cache && !paths::is_tracked_work(tracked, &path)) {
            return Ok(());
        }
        let Some(kind) = found.readable(entry.file_type(), &path)? else {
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
                || tracked.contains(&path)
                || name::any_under(tracked, &path)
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
                    tracked: Arc::clone(&folder.tracked),
                    entered: false,
                });
            }
            return Ok(());
        }
        if ignored {
            let was_in_view =
                |before: &Ignores| before.forced.contains(&path) || !before.ignores(&path, false);
            if tracked.contains(&path) {
                found.forced.push(path.clone());
            } else if !(folder.watched && self.before.is_some_and(was_in_view)) {
                return Ok(());
            }
        }
        if (kind.is_file() || kind.is_symlink())
            && let Some(file) = found.readable(entry.metadata(), &path)?
        {
            let may_read = || file.mode() & 0o444 == 0o444 || File::open(entry.path()).is_ok();
            if kind.is_symlink() || (file.len() <= limits::SNAPSHOT_FILE_BYTES as u64 && may_read())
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
    fn readable<T>(&mut self, result: io::Result<T>, path: &str) -> io::Result<Option<T>> {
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
