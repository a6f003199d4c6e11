//! Looks for a text or a pattern in a stream, through a window that slides along it.

use regex::bytes::{Regex, RegexBuilder};

use crate::check::Expect;

/// A match that lies across two batches is found if it is no longer than this.
const OVERLAP_BYTES: usize = 64 * 1024;

pub struct Search {
    expect: Expect,
    regex: Regex,
    window: Vec<u8>,
    /// The window no longer holds the stream's start.
    slid: bool,
    found: bool,
}

impl Search {
    /// `None` for the other expectations, and for a pattern too large to compile.
    pub fn new(expect: &Expect) -> Option<Self> {
        let source = match expect {
            Expect::Contains(text) => &regex::escape(text),
            Expect::Matches(pattern) => pattern,
            _ => return None,
        };
        Some(Self {
            expect: expect.clone(),
            regex: RegexBuilder::new(source)
                .multi_line(true)
                .crlf(true)
                .build()
                .ok()?,
            window: Vec::new(),
            slid: false,
            found: false,
        })
    }

    pub fn feed(&mut self, batch: &[u8], last: bool) {
        // A stream with nothing in it has no line for `^$` to match.
        if self.found || (self.window.is_empty() && batch.is_empty()) {
            return;
        }
        self.window.extend_from_slice(batch);
        // The window's edges are not the stream's, so `^` and `$` must not match there.
        let end = self
            .regex
            .shortest_match_at(&self.window, usize::from(self.slid));
        self.found = end.is_some_and(|end| last || end < self.window.len());
        let passed = self.window.len().saturating_sub(OVERLAP_BYTES);
        self.slid |= passed > 0;
        self.window.drain(..passed);
    }

    pub fn met(self) -> Option<Expect> {
        self.found.then_some(self.expect)
    }
}
