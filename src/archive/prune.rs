//! The rule that bounds `archive/` and `rescued/`.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::base::{file, limits};

/// Removes what has outlived the limits. What cannot be removed now is tried again next time.
pub fn old(archive: &Path, rescued: &Path, now: SystemTime) {
    for folder in [archive, rescued] {
        let mut entries = Vec::from_iter(file::entries(folder).map(|it| (written(&it), it)));
        entries.sort();
        for (written, entry) in entries.iter().rev().skip(limits::PAST_KEPT) {
            if now.duration_since(*written).unwrap_or_default() > limits::PAST_AGE {
                let _ = fs::remove_dir_all(entry).or_else(|_| fs::remove_file(entry));
            }
        }
    }
}

/// When anything in it was last written.
fn written(entry: &Path) -> SystemTime {
    let files = WalkDir::new(entry).follow_root_links(false).into_iter();
    let times = files.filter_map(|file| file.ok()?.metadata().ok()?.modified().ok());
    times.max().unwrap_or(SystemTime::UNIX_EPOCH)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn an_entry_goes_only_if_it_is_old_and_not_among_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        let [archive, rescued] = ["archive", "rescued"].map(|name| folder.path().join(name));
        let (now, day) = (SystemTime::now(), Duration::from_hours(24));
        let write = |folder: &Path, days: u32| {
            let path = folder.join(days.to_string());
            file::write(&path, "").unwrap();
            let file = fs::File::open(path).unwrap();
            file.set_modified(now - day * days).unwrap();
        };
        (0..40).for_each(|days| write(&archive, days));
        (100..125).for_each(|days| write(&rescued, days));
        old(&archive, &rescued, now);
        assert_eq!(file::entries(&archive).count(), 31);
        assert_eq!(file::entries(&rescued).count(), 20);
        assert!(archive.join("30").exists() && rescued.join("119").exists());
    }
}
