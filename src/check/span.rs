//! Markdown code spans, which is how a check holds its command.

use crate::base::markdown;

/// Reads the span that `text` starts with. Returns its content, trimmed, and what follows it.
pub fn take(text: &str) -> Option<(&str, &str)> {
    markdown::leading_span(text).map(|(code, rest)| (code.trim(), rest))
}

#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// All the text before the span, and all after it.
    pub before: &'a str,
    pub after: &'a str,
    pub code: &'a str,
}

/// The spans of a text, up to the first backtick that is never closed.
pub fn all(text: &str) -> impl Iterator<Item = Span<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].find('`')?;
        let (code, after) = take(&text[start..])?;
        at = text.len() - after.len();
        let before = &text[..start];
        Some(Span {
            before,
            after,
            code,
        })
    })
}
