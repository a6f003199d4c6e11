//! Takes in a command's output as it comes, in flat memory, and says what it showed.

mod counts;
mod digest;
mod log;
mod noise;
mod search;

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

pub use counts::Counts;
use digest::FirstFault;
use log::Log;
use noise::Signature;
use search::Search;

use super::Expect;

/// Output is examined in batches of whole lines. A longer line is cut.
const BATCH_BYTES: usize = 256 * 1024;
/// Standard output that is longer than this is no number.
const VALUE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stdout,
    Stderr,
}

pub struct Scan {
    streams: [Stream; 2],
    log: Log,
    counts: Counts,
    fault: FirstFault,
}

struct Stream {
    pending: Vec<u8>,
    start: Vec<u8>,
    searches: Vec<Search>,
    signature: Signature,
}

/// What is known of the output once it has ended.
pub struct Evidence {
    /// Both streams as plain text, without the middle if they are long.
    pub log: String,
    /// The start of standard output, as plain text.
    pub stdout: String,
    pub stdout_bytes: usize,
    pub stderr_empty: bool,
    pub counts: Counts,
    /// The `contains` and `matches` expectations that the output met.
    pub found: Vec<Expect>,
    fault: String,
    signatures: [Signature; 2],
}

impl Scan {
    pub fn new(expects: &[&Expect], root: &Path) -> Self {
        let stream = || Stream {
            pending: Vec::new(),
            start: Vec::new(),
            searches: expects.iter().copied().filter_map(Search::new).collect(),
            signature: Signature::new(root),
        };
        Self {
            streams: [stream(), stream()],
            log: Log::default(),
            counts: Counts::default(),
            fault: FirstFault::default(),
        }
    }

    pub fn feed(&mut self, source: Source, bytes: &[u8]) {
        self.log.push(bytes);
        let stream = &mut self.streams[source as usize];
        log::fill(&mut stream.start, bytes, VALUE_BYTES + 1);
        stream.pending.extend_from_slice(bytes);
        while let Some(full) = self.streams[source as usize].pending.get(..BATCH_BYTES) {
            let end = memchr::memrchr(b'\n', full).map_or(BATCH_BYTES, |at| at + 1);
            self.examine(source, end, false);
        }
    }

    /// The last lines so far.
    pub fn latest(&self) -> String {
        self.log.latest()
    }

    pub fn finish(mut self) -> Evidence {
        for source in [Source::Stderr, Source::Stdout] {
            self.examine(source, self.streams[source as usize].pending.len(), true);
        }
        let [out, err] = self.streams;
        let searches = out.searches.into_iter().chain(err.searches);
        Evidence {
            log: self.log.text(),
            stdout: log::readable(&out.start),
            stdout_bytes: out.start.len(),
            stderr_empty: err.start.is_empty(),
            counts: self.counts,
            found: searches.filter_map(Search::met).collect(),
            fault: self.fault.text(),
            signatures: [out.signature, err.signature],
        }
    }

    fn examine(&mut self, source: Source, end: usize, last: bool) {
        let stream = &mut self.streams[source as usize];
        let batch = without_escapes(&stream.pending[..end]);
        for search in &mut stream.searches {
            search.feed(&batch, last);
        }
        if !batch.is_empty() {
            self.counts.feed(&batch);
            stream.signature.feed(&batch);
        }
        if !last {
            self.fault.feed(&batch);
        }
        stream.pending.drain(..end);
    }
}

impl Evidence {
    /// Standard output, if it is short enough to be one value.
    pub fn value(&self) -> Option<&str> {
        (self.stdout_bytes <= VALUE_BYTES).then(|| self.stdout.trim())
    }

    /// Equal for outputs that differ only in noise.
    pub fn signature(&self) -> u64 {
        self.signatures
            .iter()
            .map(Signature::value)
            .fold(0, u64::wrapping_add)
    }
}

/// Compiles a pattern that is written in the source, for lines of bytes, ignoring its own spaces.
fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?mxR-u){source}")).expect("a pattern in the source is valid")
}

fn without_escapes(bytes: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?: \x1b (?: \[ [0-?]* [\x20-/]* [@-~] | \] [^\x07\x1b\n]* (?: \x07 | \x1b\\ )? | \( B ) )+",
        )
    });
    match memchr::memchr(0x1b, bytes) {
        Some(_) => ESCAPE.replace_all(bytes, regex::bytes::NoExpand(b"")),
        None => Cow::Borrowed(bytes),
    }
}

#[cfg(test)]
mod tests;
