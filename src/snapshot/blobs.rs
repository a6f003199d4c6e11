//! Reads versions of files out of the snapshots.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::{Content, Store, Version};
use crate::base::{Error, Result};

const VERSIONS_A_CALL: usize = 200;

impl Store {
    /// The content of each version, in order.
    pub fn read(&self, versions: &[&Version]) -> Result<Vec<Content>> {
        let mut contents = Vec::new();
        for batch in versions.chunks(VERSIONS_A_CALL) {
            match self.read_batch(batch) {
                Ok(read) => contents.extend(read),
                // Together they may be more than git is allowed to print.
                Err(_) => {
                    for version in batch.chunks(1) {
                        contents.extend(self.read_batch(version)?);
                    }
                }
            }
        }
        Ok(contents)
    }

    fn read_batch(&self, versions: &[&Version]) -> Result<Vec<Content>> {
        let ids: String = versions.iter().map(|it| format!("{}\n", it.id)).collect();
        let args = ["cat-file", "--batch=%(objectsize)"];
        let output = self.git.feed(&args, ids.as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = |version: &Version| {
            let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)?);
            let size: usize = str::from_utf8(size).ok()?.parse().ok()?;
            let bytes = after.get(1..=size)?.to_vec();
            rest = after.get(size + 2..)?;
            Some(match version.mode.as_str() {
                "120000" => Content::Link(OsString::from_vec(bytes).into()),
                "100755" => Content::File { bytes, mode: 0o755 },
                _ => Content::File { bytes, mode: 0o644 },
            })
        };
        let lost = |it: &Version| Error::failure(format!("the snapshots have lost file {}", it.id));
        let read = versions.iter().map(|it| next(it).ok_or_else(|| lost(it)));
        read.collect()
    }
}
