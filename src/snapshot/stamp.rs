//! Tells from a file's metadata that it has not changed, without reading it.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: u64,
    size: u64,
    /// The change time, which no program can set, in nanoseconds.
    changed: i64,
    modified: i64,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        let nanos = |seconds: i64, rest| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self {
            inode: file.ino(),
            size: file.size(),
            changed: nanos(file.ctime(), file.ctime_nsec()),
            modified: nanos(file.mtime(), file.mtime_nsec()),
        }
    }

    /// `None` for a file written so shortly before `now` that a second write could bear the same
    /// stamp: a file system's clock moves in steps.
    pub fn settled(file: &Metadata, now: SystemTime) -> Option<Self> {
        let step = match file.ctime_nsec() {
            0 => Duration::from_secs(2),
            _ => Duration::from_millis(20),
        };
        let stamp = Self::of(file);
        let changed = UNIX_EPOCH + Duration::from_nanos(stamp.changed.unsigned_abs());
        (changed + step < now).then_some(stamp)
    }
}

/// For a file whose stamp has not settled: a hash of that and of its content.
pub fn digest(path: &Path) -> Option<u64> {
    let file = fs::symlink_metadata(path).ok().filter(Metadata::is_file)?;
    let mut hasher = DefaultHasher::new();
    (Stamp::of(&file), fs::read(path).ok()?).hash(&mut hasher);
    Some(hasher.finish())
}
