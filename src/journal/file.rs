//! A value on disk that survives a crash at any instant.
//!
//! Each line is a CRC-32, a space and JSON. The first holds the version and the whole value; each
//! later one is a JSON Patch against the value so far. A torn last line is a transition that never
//! happened, since effects wait for their record.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::diff::diff;
use super::migrate;
use crate::base::{At, Error, Result, file};

const VERSION: u32 = 2;
/// Patches may grow to the size of the value, or to this, before they are folded into it.
const SLACK: usize = 32 * 1024;

#[derive(Serialize, Deserialize)]
struct Head<T> {
    version: u32,
    state: T,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// On the disk before `record` returns.
    Synced,
    /// For a record whose loss only makes the next start redo something.
    Lazy,
}

pub struct Journal {
    path: PathBuf,
    /// `None` until the first record, and after a failed one, which may have left half a line.
    open: Option<Open>,
}

struct Open {
    file: File,
    value: Box<RawValue>,
    room: usize,
}

impl Journal {
    pub fn at(path: PathBuf) -> Self {
        Self { path, open: None }
    }

    pub fn record(&mut self, state: &impl Serialize, durability: Durability) -> Result<()> {
        let value = to_raw_value(state).map_err(unwritable)?;
        if let Some(mut open) = self.open.take() {
            let patch = diff(&open.value, &value);
            let line = if patch.is_empty() {
                Vec::new()
            } else {
                line(&patch)?
            };
            if let Some(room) = open.room.checked_sub(line.len()) {
                open.file.write_all(&line).at("write", &self.path)?;
                if durability == Durability::Synced && !line.is_empty() {
                    open.file.sync_data().at("sync", &self.path)?;
                }
                self.open = Some(Open {
                    value,
                    room,
                    ..open
                });
                return Ok(());
            }
        }
        self.open = Some(self.start_afresh(value)?);
        Ok(())
    }

    /// Makes the next record a whole value, which is the quickest to read.
    pub fn fold(&mut self) {
        self.open = None;
    }

    fn start_afresh(&self, value: Box<RawValue>) -> Result<Open> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        file::private_folder(folder)?;
        let head = line(&Head {
            version: VERSION,
            state: &value,
        })?;
        let staged = file::staged(&self.path, &head)?;
        staged.as_file().sync_data().at("sync", &self.path)?;
        let file = file::persist(staged, &self.path)?;
        File::open(folder)
            .and_then(|folder| folder.sync_all())
            .at("sync", folder)?;
        Ok(Open {
            file,
            value,
            room: head.len().max(SLACK),
        })
    }
}

/// The value as of the last whole record, or `None` if there is no journal.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.at("read", path)?,
    };
    let damaged = |why: &dyn std::fmt::Display| {
        Error::failure(format!("{} is damaged: {why}", path.display()))
            .hint("delete it, and the loop goes on from loop.md and the task files")
    };
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    // Only the last line can be torn. To pass over any other would roll the loop back.
    let mut records =
        (lines.filter(|line| line.ends_with(b"\n")).zip(1..)).map(|(line, number)| {
            verified(line)
                .ok_or_else(|| damaged(&format!("line {number} does not match its checksum")))
        });
    let head = records
        .next()
        .ok_or_else(|| damaged(&"its first line is not whole"))??;
    let Head { version, mut state } = serde_json::from_slice(head).map_err(|e| damaged(&e))?;
    if version > VERSION {
        let message = format!("{} was written by a newer loopui", path.display());
        return Err(Error::usage(message).hint("upgrade loopui"));
    }
    for record in records {
        let patch: json_patch::Patch = serde_json::from_slice(record?).map_err(|e| damaged(&e))?;
        json_patch::patch_unsafe(&mut state, &patch).map_err(|e| damaged(&e))?;
    }
    if version == 1 {
        state = migrate::from_1(state).map_err(|e| damaged(&e))?;
    }
    serde_json::from_value(state)
        .map(Some)
        .map_err(|e| damaged(&e))
}

fn line(record: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_string(record).map_err(unwritable)?;
    Ok(format!("{:08x} {json}\n", crc32fast::hash(json.as_bytes())).into_bytes())
}

fn verified(line: &[u8]) -> Option<&[u8]> {
    let (sum, json) = line.strip_suffix(b"\n")?.split_at_checked(9)?;
    (sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes()).then_some(json)
}

fn unwritable(fault: serde_json::Error) -> Error {
    Error::failure(format!("cannot write the journal: {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn journal_of(values: impl Iterator<Item = Vec<u32>>) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = Journal::at(path.clone());
        values.for_each(|value| journal.record(&value, Durability::Lazy).unwrap());
        (folder, path)
    }

    #[test]
    fn a_journal_cut_at_any_byte_gives_its_last_whole_record() {
        let (_folder, path) = journal_of((1..=4).map(|n| (0..n).collect()));
        let whole = fs::read(&path).unwrap();
        let head = whole.iter().position(|&byte| byte == b'\n').unwrap() + 1;
        for cut in head..=whole.len() {
            fs::write(&path, &whole[..cut]).unwrap();
            let records = whole[..cut].split(|&byte| byte == b'\n').count() - 1;
            assert_eq!(read::<Vec<u32>>(&path).unwrap().unwrap().len(), records);
        }
    }

    #[test]
    fn damage_to_any_whole_record_is_named_and_rolls_nothing_back() {
        let (_folder, path) = journal_of((1..=4).map(|n| (0..n).collect()));
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() - 1 {
            let mut damaged = whole.clone();
            damaged[at] ^= 0x40;
            fs::write(&path, damaged).unwrap();
            let error = read::<Vec<u32>>(&path).unwrap_err();
            assert!(
                error.message.contains("does not match its checksum"),
                "{at}"
            );
        }
    }

    #[test]
    fn its_size_stays_bounded() {
        let (_folder, path) = journal_of((0..3000).map(|n| vec![n]));
        assert!(fs::metadata(&path).unwrap().len() < 2 * SLACK as u64);
        assert_eq!(read(&path).unwrap(), Some(vec![2999]));
    }

    #[test]
    fn a_newer_version_and_a_damaged_head_are_named() {
        let (_folder, path) = journal_of(std::iter::empty());
        fs::write(
            &path,
            line(&Head {
                version: VERSION + 1,
                state: 0,
            })
            .unwrap(),
        )
        .unwrap();
        assert!(
            read::<u32>(&path)
                .unwrap_err()
                .message
                .contains("newer loopui")
        );
        fs::write(&path, "00000000 {}\n").unwrap();
        assert!(read::<u32>(&path).unwrap_err().message.contains("damaged"));
    }
}
