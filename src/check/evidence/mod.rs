//! Takes in a command's output as it comes, in bounded memory, and says what it showed.

mod counts;
mod diagnostics;
mod digest;
mod extent;
mod junit;
mod log;
mod names;
mod noise;
mod search;
mod transcript;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

pub use counts::Counts;
use diagnostics::Diagnostics;
use digest::FirstFault;
use log::Log;
pub use names::Reports;
use noise::Signature;
use search::Search;
use transcript::Transcript;

use super::{Expect, Extent, Tests, expect};
use crate::base::limits::LOG_BYTES;
use crate::base::{Secrets, text};

/// Output is examined in batches of whole lines. A longer line is cut.
const BATCH_BYTES: usize = 256 * 1024;
/// Standard output that is longer than this is no number.
const VALUE_BYTES: usize = 1024;
/// How the name of a temporary folder for [`Reports`] begins.
pub const REPORTS_PREFIX: &str = "loopui-reports-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stdout,
    Stderr,
}

/// Expectations see the output as it is. All that is kept of it has its secrets masked.
#[derive(Default)]
pub struct Scan {
    secrets: Secrets,
    root: PathBuf,
    transcript: Transcript,
    streams: [Stream; 2],
    log: Log,
    counts: Counts,
    fault: FirstFault,
}

#[derive(Default)]
struct Stream {
    pending: Vec<u8>,
    /// An end that may be the start of a secret, and is not yet in the log.
    unlogged: Vec<u8>,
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
    pub tests: Tests,
    pub diagnostics: Diagnostics,
    pub extent: Extent,
    /// How far the runner came, if it stopped early.
    reached: u64,
    fault: String,
    signatures: Vec<Signature>,
}

impl Scan {
    pub fn new(expects: &[&Expect], root: &Path) -> Self {
        let stream = || Stream {
            searches: expects.iter().copied().filter_map(Search::new).collect(),
            signature: Signature::new(root),
            ..Stream::default()
        };
        Self {
            root: root.to_owned(),
            streams: [stream(), stream()],
            ..Self::default()
        }
    }

    #[must_use]
    pub fn masking(self, secrets: Secrets) -> Self {
        Self { secrets, ..self }
    }

    pub fn feed(&mut self, source: Source, bytes: &[u8]) {
        self.transcript.feed(source, bytes);
        let stream = &mut self.streams[source as usize];
        stream.unlogged.extend_from_slice(bytes);
        (self.log).push(&self.secrets.take_masked(&mut stream.unlogged));
        log::fill(&mut stream.start, bytes, VALUE_BYTES + 1);
        stream.pending.extend_from_slice(bytes);
        while let Some(full) = self.streams[source as usize].pending.get(..BATCH_BYTES) {
            let end = memchr::memrchr(b'\n', full).map_or(BATCH_BYTES, |at| at + 1);
            self.examine(source, end, false);
        }
    }

    /// The last lines so far.
    pub fn latest(&self) -> String {
        self.secrets.mask(&self.log.latest())
    }

    /// `reports` is given the output, which may say which of them count.
    pub fn finish(mut self, command: &str, reports: impl FnOnce(&str) -> Reports) -> Evidence {
        for source in [Source::Stderr, Source::Stdout] {
            self.examine(source, self.streams[source as usize].pending.len(), true);
            self.log.push(&self.streams[source as usize].unlogged);
        }
        let [out, err] = self.streams;
        let searches = out.searches.into_iter().chain(err.searches);
        let (mut log, mut fault) = (without_report_notice(self.log.text()), self.fault.text());
        let mut signatures = vec![out.signature, err.signature];

        let (is_cut, root) = (self.transcript.is_cut(), &self.root);
        // Colours may have hidden a secret from the first masking.
        log = self.secrets.mask(&log);
        let output = self.secrets.mask(&self.transcript.text());
        let mut reports = reports(&output);
        for xml in [
            &mut reports.pytest,
            &mut reports.node,
            &mut reports.declared,
        ] {
            xml.iter_mut().for_each(|it| *it = self.secrets.mask(it));
        }
        let tests = names::read(&output, &reports, command, root, &mut self.counts);
        let end = log.rsplit("bytes left out …]").next().filter(|_| is_cut);
        let diagnostics = Diagnostics::read(&output, end.unwrap_or(""), command, root);
        let (extent, reached) = extent::of(&output, command, &self.counts, &diagnostics);
        // loopui asks go for -v, and what passing tests then print must not drown the failures.
        if let Some(failures) = names::go::without_passes(&output).filter(|_| !is_cut) {
            signatures = vec![Signature::new(root)];
            signatures[0].feed(failures.as_bytes());
            (log, fault) = (text::ends(&failures, LOG_BYTES), String::new());
        }
        Evidence {
            log,
            stdout: match log::readable(&out.start) {
                number if expect::is_number(number.trim()) => number,
                words => self.secrets.mask(&words),
            },
            stdout_bytes: out.start.len(),
            stderr_empty: err.start.is_empty(),
            counts: self.counts,
            found: searches.filter_map(Search::met).collect(),
            tests,
            diagnostics,
            extent,
            reached,
            fault,
            signatures,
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
            self.fault.feed(&self.secrets.mask_bytes(&batch));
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

/// pytest tells of the report that loopui asked for, which is gone by the time that anyone reads.
fn without_report_notice(log: String) -> String {
    let is_notice =
        |line: &str| line.contains(" generated xml file: ") && line.contains(REPORTS_PREFIX);
    match is_notice(&log) {
        true => log
            .split_inclusive('\n')
            .filter(|line| !is_notice(line))
            .collect(),
        false => log,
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
