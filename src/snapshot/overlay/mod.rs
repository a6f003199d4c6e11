//! Lays other versions of some files over the project for the length of one run.
//!
//! It is done in place, since a copy of the project would lack its installed packages. Both
//! versions of every file are on disk before the first is touched, so whoever comes next can lift
//! an overlay that a crash left.

mod record;
#[cfg(test)]
mod tests;
mod traces;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use similar::TextDiff;
use walkdir::WalkDir;

use self::record::{Entry, Record};
use super::content::remove_empty_folders;
use super::restore::obstacle;
use super::{Content, name};
use crate::base::{At, Error, Result, file, limits};
use crate::project::Project;

/// What each path is to hold. `None` takes the file away.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub files: BTreeMap<String, Option<Content>>,
    /// Nothing of it may stay in the project, even if someone edits it there.
    secret: bool,
}

impl Overlay {
    pub fn of(files: super::Files) -> Self {
        let secret = false;
        Self { files, secret }
    }

    /// The files of a folder that is laid out like the project.
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        let walk = WalkDir::new(folder).into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.map_err(Into::into).at("read", folder)?;
            let kind = entry.file_type();
            if let Ok(path) = entry.path().strip_prefix(folder)
                && entry.depth() > 0
                && (kind.is_file() || kind.is_symlink())
            {
                files.insert(name::of(path), Some(Content::read(entry.path())?));
            }
        }
        let secret = true;
        Ok(Self { files, secret })
    }

    /// None of its files takes the place of one of the project's.
    pub fn only_adds_to(&self, root: &Path) -> bool {
        (self.files.keys()).all(|path| !root.join(name::path(path)).exists())
    }

    /// Calls `run` with the overlay in place. Also returns what to tell the person of any file that
    /// was saved meanwhile.
    pub fn during<T>(
        &self,
        project: &Project,
        run: impl FnOnce() -> T,
    ) -> Result<(T, Vec<String>)> {
        let lock = record::lock(project)?;
        lock.lock().at("lock", &project.state)?;
        let mut warnings = lift(project, None)?;
        let before = self.secret.then(|| traces::listing(&project.root));
        let record = self.record(&project.root)?;
        record.save(project)?;
        let outcome = record.lay(&project.root).map(|()| run());
        warnings.extend(lift(project, before.as_ref())?);
        Ok((outcome?, warnings))
    }

    /// Lifts an overlay that a crash left, and returns what to tell the person.
    pub fn recover(project: &Project) -> Result<Vec<String>> {
        if !record::path(project).exists() {
            return Ok(Vec::new());
        }
        let lock = record::lock(project)?;
        lock.try_lock().map_err(|_| Self::in_place())?;
        lift(project, None)
    }

    /// No overlay is in place until the lock is dropped. `None` while a run under one goes on.
    pub(super) fn exclude(project: &Project) -> Result<Option<File>> {
        let lock = record::lock(project)?;
        let Ok(()) = lock.try_lock_shared() else {
            return Ok(None);
        };
        lift(project, None).map(|_| Some(lock))
    }

    pub(super) fn in_place() -> Error {
        Error::usage("a check is running with other versions of some files laid over the project")
            .hint("try again when it has ended")
    }

    fn record(&self, root: &Path) -> Result<Record> {
        let (mut entries, mut folders) = (Vec::new(), BTreeSet::new());
        for (path, laid) in &self.files {
            let place = root.join(name::path(path));
            let found = fs::symlink_metadata(&place).ok();
            let unfit = |found: &fs::Metadata| {
                !(found.is_file() || found.is_symlink())
                    || found.len() > limits::SNAPSHOT_FILE_BYTES as u64
            };
            if obstacle(root, path).is_some() || found.as_ref().is_some_and(unfit) {
                if self.secret {
                    let message = format!("cannot lay {path} over the project");
                    return Err(Error::failure(message).hint("move away what stands in its place"));
                }
                continue;
            }
            let missing = name::folders(path).filter(|it| !root.join(name::path(it)).exists());
            folders.extend(missing.map(String::from));
            let real = Content::find(&place)?;
            if real != *laid {
                entries.push(Entry {
                    path: path.clone(),
                    real,
                    laid: laid.clone(),
                });
            }
        }
        Ok(Record {
            entries,
            folders,
            secret: self.secret,
        })
    }
}

impl Record {
    fn lay(&self, root: &Path) -> Result<()> {
        self.await_a_new_second(root);
        for entry in &self.entries {
            let place = root.join(name::path(&entry.path));
            // A save since the record was made is in no other place.
            if Content::find(&place)? == entry.real {
                put(&place, entry.laid.as_ref())?;
            }
            if entry.laid.is_none() {
                // To Python, and to `test -d`, an empty folder is something.
                remove_empty_folders(root, &entry.path);
            }
        }
        Ok(())
    }

    /// Python, mypy and the `make` of macOS take a file as unchanged within one whole second; the
    /// first two only if its size is the same.
    fn await_a_new_second(&self, root: &Path) {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let now = now.unwrap_or_default().saturating_sub(CLOCK_STEP);
        let size = |content: &Option<Content>| Some(content.as_ref()?.bytes()?.len());
        let could_go_unseen = |entry: &Entry| {
            let found = fs::symlink_metadata(root.join(name::path(&entry.path)));
            cfg!(target_os = "macos")
                || (size(&entry.real) == size(&entry.laid)
                    && found.is_ok_and(|it| it.mtime().unsigned_abs() >= now.as_secs()))
        };
        if self.entries.iter().any(could_go_unseen) {
            let into_it = (now + CLOCK_STEP).subsec_nanos();
            thread::sleep(Duration::from_secs(1) + CLOCK_STEP - Duration::new(0, into_it));
        }
    }
}

/// A file system's clock may be this far behind the system's.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// Puts the real files back. It may be cut short and done again. The caller holds the lock.
/// `before` is what the project held before a secret overlay, unless a crash has lost that.
fn lift(project: &Project, before: Option<&traces::Listing>) -> Result<Vec<String>> {
    let Some(record) = Record::load(project)? else {
        return Ok(Vec::new());
    };
    let root = &project.root;
    record.await_a_new_second(root);
    let mut warnings = Vec::new();
    for entry in &record.entries {
        let place = root.join(name::path(&entry.path));
        let path = &entry.path;
        if obstacle(root, path).is_some()
            || fs::symlink_metadata(&place).is_ok_and(|it| it.is_dir())
        {
            warnings.extend(rescue(project, path, entry.real.as_ref(), "earlier")?);
            continue;
        }
        let found = Content::find(&place)?;
        let kept = if found == entry.laid || found == entry.real || found.is_none() {
            entry.real.clone()
        } else if record.secret {
            warnings.extend(rescue(project, path, found.as_ref(), "saved")?);
            entry.real.clone()
        } else {
            let merged = entry.with_save(found.as_ref());
            if merged.is_none() {
                warnings.extend(rescue(project, path, entry.real.as_ref(), "earlier")?);
            }
            merged.or(found.clone())
        };
        if kept != found {
            put(&place, kept.as_ref())?;
            if matches!(kept, Some(Content::File { .. })) {
                let synced = File::open(&place).and_then(|file| file.sync_all());
                synced.at("write", &place)?;
            }
        }
    }
    if record.secret {
        warnings.extend(traces::remove(project, &record, before)?);
    }
    for folder in record.folders.iter().rev() {
        let _ = fs::remove_dir(root.join(name::path(folder)));
    }
    let path = record::path(project);
    fs::remove_file(&path).at("remove", &path)?;
    Ok(warnings)
}

impl Entry {
    /// The real file with the change that someone saved while the other was laid, if both fit.
    fn with_save(&self, saved: Option<&Content>) -> Option<Content> {
        let (real, laid, saved) = (self.real.as_ref()?, self.laid.as_ref()?, saved?);
        let text = saved.text()?;
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let likeness = |other: &Content| Some(TextDiff::from_lines(other.text()?, text).ratio());
        if let Some(merged) = real.merged(laid, saved) {
            Some(merged)
        } else if letters(text) == letters(laid.text()?) {
            // The check ran a formatter.
            Some(real.clone())
        } else {
            // An editor's buffer from before the overlay has the real file's changes already.
            (likeness(real) > likeness(laid)).then(|| saved.clone())
        }
    }
}

/// Writes the file afresh, so that build tools find it newer than anything that they made.
fn put(place: &Path, content: Option<&Content>) -> Result<()> {
    forget_bytecode(place);
    match content {
        Some(content) => content.write(place),
        None if fs::symlink_metadata(place).is_ok() => fs::remove_file(place).at("remove", place),
        None => Ok(()),
    }
}

/// What Python compiled from a file would outlast it, and holds its text.
fn forget_bytecode(place: &Path) {
    let name = name::of(place.file_name().unwrap_or_default());
    let Some(stem) = name.strip_suffix("py").filter(|it| it.ends_with('.')) else {
        return;
    };
    let cache = place.with_file_name("__pycache__");
    for compiled in file::entries(&cache).filter(|it| name::under(&cache, it).starts_with(stem)) {
        let _ = fs::remove_file(compiled);
    }
    let _ = fs::remove_dir(cache);
}

/// Keeps a version that cannot stay in the project, and says where.
fn rescue(
    project: &Project,
    path: &str,
    content: Option<&Content>,
    which: &str,
) -> Result<Option<String>> {
    let Some(content) = content else {
        return Ok(None);
    };
    Ok(Some(format!(
        "{path} was written while another version was laid over it; the {which} version is in {}",
        keep_copy(project, path, content)?.display()
    )))
}

fn keep_copy(project: &Project, path: &str, content: &Content) -> Result<PathBuf> {
    let moment = jiff::Timestamp::now().strftime("overlay-%y%m%d-%H%M%S%.3f");
    let copy = (project.rescue().join(moment.to_string())).join(name::path(path));
    file::private_folder(&project.rescue())?;
    put(&copy, Some(content))?;
    Ok(copy)
}
