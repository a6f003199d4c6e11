//! The part of someone else's Markdown file that is loopui's to rewrite.

use std::ops::Range;

use crate::base::markdown::{self, Document, Edits};
use crate::base::text;

const BEGIN: &str = "<!-- loopui: begin (rewritten as the loop goes on) -->";
const END: &str = "<!-- loopui: end -->";

/// Its lines, with both markers.
pub fn find(document: &Document<'_>) -> Option<Range<usize>> {
    let lines = &document.lines;
    let end = lines.iter().rposition(|line| line.text == END)?;
    let start = lines[..end].iter().rposition(|line| line.text == BEGIN)?;
    Some(start..end + 1)
}

/// Puts `body` in the block. Where there is none yet, it goes before the line `place`.
pub fn set(document: &Document<'_>, place: usize, body: &str, edits: &mut Edits) {
    let block = format!("{BEGIN}\n{body}\n{END}");
    match find(document) {
        Some(lines) => edits.replace(lines, block),
        None if place == 0 => edits.insert(place, block),
        None => edits.insert(place, format!("\n{block}")),
    }
}

/// Text from a check or an agent as one line that can neither end the block nor hide what follows.
pub fn inline(untrusted: &str) -> String {
    markdown::inert(&text::line(untrusted, 1000))
}
