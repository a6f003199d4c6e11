//! The start and the end of an output, whatever its length.

use itertools::Itertools;

use crate::base::limits::LOG_BYTES;
use crate::base::text;

const HALF: usize = LOG_BYTES / 2;
const LATEST_BYTES: usize = 4096;
const LATEST_LINES: usize = 20;

#[derive(Default)]
pub struct Log {
    /// The start, then what has come since the last cut.
    bytes: Vec<u8>,
    left_out: usize,
}

impl Log {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 4 * LOG_BYTES {
            self.cut();
        }
    }

    pub fn latest(&self) -> String {
        let end = readable(&self.bytes[self.bytes.len().saturating_sub(LATEST_BYTES)..]);
        let lines: Vec<_> = end.lines().collect();
        lines[lines.len().saturating_sub(LATEST_LINES)..].join("\n")
    }

    pub fn text(mut self) -> String {
        if self.bytes.len() > LOG_BYTES {
            self.cut();
        }
        let whole = match self.left_out {
            0 => readable(&self.bytes),
            gap => {
                let (head, tail) = self.bytes.split_at(HALF);
                format!(
                    "{}\n[… {gap} bytes left out …]\n{}",
                    readable(head),
                    readable(tail)
                )
            }
        };
        // Bytes that are not text take more room once they are replaced.
        text::ends(&whole, LOG_BYTES)
    }

    /// Leaves a little room for the line that marks the gap.
    fn cut(&mut self) {
        let gap = HALF..self.bytes.len() - (HALF - 64);
        self.left_out += gap.len();
        self.bytes.drain(gap);
    }
}

/// Adds as much of `bytes` as keeps `kept` within `most`.
pub fn fill(kept: &mut Vec<u8>, bytes: &[u8], most: usize) {
    let room = most.saturating_sub(kept.len());
    kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
}

/// Output as a terminal would leave it: no escapes, and of a redrawn line only the last state.
pub fn readable(bytes: &[u8]) -> String {
    let raw = String::from_utf8_lossy(bytes);
    match raw.contains('\r') {
        true => text::plain(&raw.split('\n').map(last_state).join("\n")),
        false => text::plain(&raw),
    }
}

fn last_state(line: &str) -> &str {
    line.rsplit('\r')
        .find(|state| !state.is_empty())
        .unwrap_or("")
}
