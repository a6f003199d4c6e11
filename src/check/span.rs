//! Markdown code spans, which is how a check holds its command.

/// Reads the span that `text` starts with. Returns its content and what follows it.
pub fn take(text: &str) -> Option<(&str, &str)> {
    let fence = run_length(text);
    if fence == 0 {
        return None;
    }
    let mut at = fence;
    loop {
        at += text[at..].find('`')?;
        let run = run_length(&text[at..]);
        if run == fence {
            return Some((text[fence..at].trim(), &text[at + run..]));
        }
        at += run;
    }
}

/// The span that holds exactly this line, whatever backticks are in it.
pub fn quote(line: &str) -> String {
    let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest == 0 { "" } else { " " };
    format!("{fence}{pad}{line}{pad}{fence}")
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

fn run_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b'`').count()
}
