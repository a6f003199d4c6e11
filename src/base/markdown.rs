//! Just enough Markdown to read a file by its lines, and to edit some and keep the others' bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::text;

const BOM: char = '\u{feff}';

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    /// As in the file; empty on a last line that has none.
    ending: &'a str,
    /// Part of a code fence or of an HTML comment, and so neither heading nor bullet.
    pub literal: bool,
}

pub struct Document<'a> {
    bom: bool,
    pub lines: Vec<Line<'a>>,
    /// The line of a fence or comment that is never closed.
    pub unclosed: Option<usize>,
}

impl<'a> Document<'a> {
    /// Fences and comments count where they are indented by at most `depth` columns.
    pub fn new(text: &'a str, depth: usize) -> Self {
        let mut rest = text.strip_prefix(BOM).unwrap_or(text);
        let mut lines = Vec::new();
        let mut open: Option<(usize, &str)> = None;
        while !rest.is_empty() {
            let end = rest.bytes().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (text, tail) = rest.split_at(end.unwrap_or(rest.len()));
            let width = if tail.starts_with("\r\n") { 2 } else { 1 };
            let (ending, tail) = tail.split_at(width.min(tail.len()));
            let literal = match open {
                Some((_, closer)) => {
                    open = open.filter(|_| !closes(text, closer));
                    true
                }
                None if indent(text) <= depth => {
                    open = closer(text).map(|closer| (lines.len(), closer));
                    open.is_some() || text.trim_start().starts_with("<!--")
                }
                None => false,
            };
            lines.push(Line {
                text,
                ending,
                literal,
            });
            rest = tail;
        }
        Self {
            bom: text.starts_with(BOM),
            lines,
            unclosed: open.map(|(line, _)| line),
        }
    }

    /// The text after `edits`. New lines end as the first line does.
    pub fn edited(&self, edits: &Edits) -> String {
        let first = self.lines.first().map(|line| line.ending);
        let usual = first.filter(|ending| !ending.is_empty()).unwrap_or("\n");
        let mut out = String::from_iter(self.bom.then_some(BOM));
        let mut last = "";
        let mut put = |text: &str, ending: &'a str| {
            last = if ending.is_empty() { usual } else { ending };
            for line in text.split('\n') {
                out.extend([line, last]);
            }
        };
        for at in 0..=self.lines.len() {
            for text in edits.before.get(&at).into_iter().flatten() {
                put(text, usual);
            }
            match (self.lines.get(at), edits.instead.get(&at)) {
                (Some(line), None) => put(line.text, line.ending),
                (Some(line), Some(Some(text))) => put(text, line.ending),
                _ => {}
            }
        }
        if self.lines.last().is_some_and(|line| line.ending.is_empty()) {
            out.truncate(out.len() - last.len());
        }
        out
    }

    /// These lines as they stand, with `\n` between them.
    pub fn text(&self, lines: Range<usize>) -> String {
        self.lines[lines].iter().map(|line| line.text).join("\n")
    }

    /// The lines under the first subheading whose [`keyword`] is `wanted`.
    pub fn section(&self, wanted: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let lines = self.lines.iter().enumerate();
        let mut headings = lines.filter_map(|(at, line)| Some((at, line.heading()?)));
        let (start, (level, _)) =
            headings.find(|(_, (level, title))| *level > 1 && wanted(&keyword(title)))?;
        let next = headings.find(|(_, heading)| heading.0 <= level);
        Some(start + 1..next.map_or(self.lines.len(), |(at, _)| at))
    }

    /// The end of the last of these lines that is not blank.
    pub fn content_end(&self, lines: Range<usize>) -> usize {
        let last = lines
            .clone()
            .rfind(|&at| !self.lines[at].text.trim().is_empty());
        last.map_or(lines.start, |at| at + 1)
    }
}

/// The text that closes the fence or comment that this line leaves open.
fn closer(line: &str) -> Option<&str> {
    let line = line.trim_start();
    if line.starts_with("<!--") {
        return (!line.contains("-->")).then_some("-->");
    }
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let fence = &line[..line.len() - info.len()];
    (fence.len() >= 3 && !info.contains(mark)).then_some(fence)
}

fn closes(line: &str, closer: &str) -> bool {
    match closer {
        "-->" => line.contains(closer),
        fence => line.trim().starts_with(fence) && line.trim().chars().all(|c| fence.contains(c)),
    }
}

/// Changes to a document, by its own line numbers. A text may hold several lines.
#[derive(Default)]
pub struct Edits {
    before: BTreeMap<usize, Vec<String>>,
    instead: BTreeMap<usize, Option<String>>,
}

impl Edits {
    /// Texts inserted before the same line keep their order.
    pub fn insert(&mut self, before: usize, text: String) {
        self.before.entry(before).or_default().push(text);
    }

    pub fn remove(&mut self, lines: Range<usize>) {
        self.instead.extend(lines.map(|at| (at, None)));
    }

    pub fn replace(&mut self, lines: Range<usize>, text: String) {
        self.remove(lines.clone());
        self.instead.insert(lines.start, Some(text));
    }
}

impl<'a> Line<'a> {
    /// Its level and title.
    pub fn heading(&self) -> Option<(usize, &'a str)> {
        let text = self.text.trim();
        let title = text.trim_start_matches('#');
        let level = text.len() - title.len();
        let marked = (1..=6).contains(&level) && !title.starts_with(|c: char| c.is_ascii_digit());
        (marked && !self.literal && indent(self.text) < 2).then(|| (level, title.trim()))
    }

    /// What follows its list marker.
    pub fn bullet(&self) -> Option<&'a str> {
        bullet(self.text).filter(|_| !self.literal)
    }
}

/// The width of a line's leading space.
pub fn indent(line: &str) -> usize {
    let spaces = line.chars().take_while(|c| c.is_whitespace());
    spaces.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

/// What follows a list marker such as `-`, `*` or `1.`.
pub fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if digits.len() < line.len() {
        digits.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•', '–', '—'])?
    };
    let spaced = rest.is_empty() || rest.starts_with(char::is_whitespace);
    (spaced || checkbox(rest).is_some()).then(|| rest.trim_start())
}

/// Whether the box that opens `text` is ticked, and what follows it.
pub fn checkbox(text: &str) -> Option<(bool, &str)> {
    let inside = text.strip_prefix('[')?;
    let (end, _) = inside.char_indices().take(4).find(|&(_, c)| c == ']')?;
    let ticked = match inside[..end].trim() {
        "" => false,
        "x" | "X" | "✓" | "✔" => true,
        _ => return None,
    };
    let rest = &inside[end + 1..];
    // `[x](url)` is a link.
    (!rest.starts_with('(')).then(|| (ticked, rest.trim_start()))
}

/// `line` with a box, ticked or not, at the start of its tail `body`, in place of any there.
pub fn with_box(line: &str, body: &str, ticked: bool) -> String {
    let head = &line[..line.len() - body.len()];
    let mark = if ticked { "[x]" } else { "[ ]" };
    match checkbox(body).and(body.split_once(']')) {
        Some((_, rest)) => format!("{head}{mark}{rest}"),
        None => format!("{head}{mark} {body}"),
    }
}

/// One line of text as a code span, whatever backticks it holds.
pub fn span(code: &str) -> String {
    let fence = "`".repeat(most_backticks(code) + 1);
    let edged = code.starts_with(['`', ' ']) || code.ends_with(['`', ' ']);
    let pad = if edged { " " } else { "" };
    format!("{fence}{pad}{code}{pad}{fence}")
}

/// Lines of text as a code block, inside a fence that nothing in them can close.
pub fn block(language: &str, code: &str) -> String {
    let fence = "`".repeat(most_backticks(code).max(2) + 1);
    format!("{fence}{language}\n{code}\n{fence}")
}

fn most_backticks(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// The code span that opens `text`, and what follows it.
pub fn leading_span(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('`')?.trim_start_matches('`');
    let fence = text.len() - inside.len();
    let mut rest = inside;
    loop {
        let start = &rest[rest.find('`')?..];
        rest = start.trim_start_matches('`');
        if start.len() - rest.len() == fence {
            let code = &inside[..inside.len() - start.len()];
            let bare = code
                .strip_prefix(' ')
                .and_then(|code| code.strip_suffix(' '));
            return Some((bare.unwrap_or(code), rest));
        }
    }
}

/// Text that cannot open a comment, and so neither hides what follows nor passes for a marker.
pub fn inert(text: &str) -> String {
    text.replace("<!--", "<\\!--")
}

/// Wrapped lines as the one line that they stand for.
pub fn unwrapped(text: &str) -> String {
    let lines = text.split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty()).join(" ")
}

/// A name in lower case with `-` between its words, however it was spaced or emphasised.
pub fn keyword(name: &str) -> String {
    text::words(name).join("-").to_lowercase()
}

/// Reads `key: value`, also as `**key:** value`. The key is a [`keyword`], less any `(remark)`.
pub fn field(text: &str) -> Option<(String, &str)> {
    let (key, value) = text.split_once([':', '：'])?;
    let value = match key.matches("**").count() {
        1 => value.strip_prefix("**").unwrap_or(value),
        _ => value,
    };
    let name = key.split('(').next().unwrap_or(key);
    (name.len() <= 60).then(|| (keyword(name), value.trim()))
}
