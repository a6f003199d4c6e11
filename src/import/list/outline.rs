//! A Markdown list as a tree of headings, labels and boxes, each with the lines that belong to it.

use std::sync::LazyLock;

use regex::Regex;

use super::item::Mark;
use super::words::{self, IdKind};
use crate::base::markdown::{self, Document};
use crate::base::text::pattern;
use crate::base::{Error, Result};

/// The level of a line such as `**Task 2: Parse**`, which stands in for a heading.
const BOLD_HEADING: usize = 7;
/// A here-document that does not end within this many lines is taken for none.
const HEREDOC_LINES: usize = 200;

pub struct Outline<'a> {
    pub document: Document<'a>,
    /// In the file's order, so a parent comes before its children.
    pub nodes: Vec<Node<'a>>,
}

pub struct Node<'a> {
    pub shape: Shape,
    pub title: &'a str,
    /// `2.` in `2. [ ] Bake`.
    pub ordinal: Option<&'a str>,
    pub mark: Option<Mark>,
    /// It is marked `[ ]*`.
    pub starred: bool,
    pub parent: Option<usize>,
    /// Its first line, and the end of its last descendant.
    pub line: usize,
    pub end: usize,
    /// The lines under it that are no descendant's.
    pub body: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Heading {
        level: usize,
    },
    /// A line such as `**Backend:**` straight above boxes.
    Label {
        indent: usize,
    },
    /// A list item: one with a box, or a plain one with boxes under it.
    Bullet {
        indent: usize,
    },
}

impl Shape {
    fn holds(self, inner: Self) -> bool {
        match (self, inner) {
            (Self::Heading { level }, Self::Heading { level: inner }) => inner > level,
            (Self::Heading { .. }, _) => true,
            (_, Self::Heading { .. }) => false,
            (Self::Label { indent }, Self::Bullet { indent: inner }) => inner >= indent,
            (
                Self::Label { indent } | Self::Bullet { indent },
                Self::Label { indent: inner } | Self::Bullet { indent: inner },
            ) => inner > indent,
        }
    }
}

impl<'a> Outline<'a> {
    pub fn read(name: &str, text: &'a str) -> Result<Self> {
        let mut document = Document::new(text, usize::MAX);
        refuse_unclosed(name, &document, |line| boxed(text, line).is_some())?;
        mark_other_code(&mut document);
        let mut nodes: Vec<Node<'a>> = Vec::new();
        // The nodes that may still take a child, the outermost first.
        let mut open: Vec<usize> = Vec::new();
        // The node that a line of text goes to, unless its indent says otherwise.
        let mut owner = None;
        for (at, line) in document.lines.iter().enumerate() {
            let words = unquoted(line.text);
            if let Some(mut node) = node_at(text, &document, at) {
                let held = open
                    .iter()
                    .rposition(|&it| nodes[it].shape.holds(node.shape));
                open.truncate(held.map_or(0, |last| last + 1));
                (node.parent, node.line, node.end) = (open.last().copied(), at, at + 1);
                owner = Some(nodes.len());
                open.extend(owner);
                nodes.push(node);
                continue;
            }
            let within_code = line.literal && at > 0 && document.lines[at - 1].literal;
            if !within_code && !words.trim().is_empty() {
                let indent = markdown::indent(words);
                let under = |&it: &usize| matches!(nodes[it].shape, Shape::Bullet { indent: own } if own < indent);
                if is_rule(words) {
                    open.retain(|&it| matches!(nodes[it].shape, Shape::Heading { .. }));
                    owner = open.last().copied();
                    continue;
                } else if let Some(last) = open.iter().rposition(under) {
                    open.truncate(last + 1);
                    owner = open.last().copied();
                } else if markdown::bullet(words).is_none() && !line.literal {
                    // A paragraph ends the run of boxes that a label speaks of.
                    let label = open
                        .iter()
                        .position(|&it| matches!(nodes[it].shape, Shape::Label { .. }));
                    open.truncate(label.unwrap_or(open.len()));
                }
            }
            if let Some(owner) = owner {
                nodes[owner].body.push(at);
                nodes[owner].end = at + 1;
            }
        }
        for at in (0..nodes.len()).rev() {
            if let Some(parent) = nodes[at].parent {
                nodes[parent].end = nodes[parent].end.max(nodes[at].end);
            }
        }
        Ok(Self { document, nodes })
    }
}

pub fn refuse_unclosed(
    name: &str,
    document: &Document<'_>,
    is_task: impl Fn(&str) -> bool,
) -> Result<()> {
    let hides = |at: &usize| document.lines[*at..].iter().any(|line| is_task(line.text));
    match document.unclosed.filter(hides) {
        None => Ok(()),
        Some(at) => Err(Error::usage(format!(
            "{name}:{}: this code fence or comment is never closed, so it hides tasks",
            at + 1
        ))
        .hint("close it or delete it")),
    }
}

/// Fences inside a quotation, and here-documents, such as the body of a pull request.
fn mark_other_code(document: &mut Document<'_>) {
    static HEREDOC: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<<-?\s*['"]?([A-Z_]+)['"]?\s*$"#));
    let lines = &mut document.lines;
    let mut quoted_fence = false;
    for at in 0..lines.len() {
        let text = lines[at].text;
        if lines[at].literal {
            continue;
        }
        let quoted = text.trim_start().starts_with('>');
        let fence = quoted && unquoted(text).trim_start().starts_with("```");
        lines[at].literal = quoted && (quoted_fence || fence);
        quoted_fence = quoted && quoted_fence != fence;
        if let Some(opener) = HEREDOC.captures(text) {
            let below = &mut lines[at + 1..];
            let mut near = below.iter().take(HEREDOC_LINES);
            let end = near.position(|line| line.text.trim() == &opener[1]);
            for line in &mut below[..end.map_or(0, |end| end + 1)] {
                line.literal = true;
            }
        }
    }
}

fn node_at<'a>(text: &'a str, document: &Document<'a>, at: usize) -> Option<Node<'a>> {
    let line = document.lines[at];
    let words = unquoted(line.text);
    let (bare, indent) = (words.trim(), markdown::indent(words));
    if line.literal || bare.is_empty() || is_rule(words) {
        return None;
    }
    let heading = line
        .heading()
        .or_else(|| Some((underlined(document, at)?, bare)));
    if let Some((level, title)) = heading {
        let shape = Shape::Heading { level };
        let node = boxed(text, title).or_else(|| box_after(text, title));
        return Some(node.map_or(Node::new(shape, title), |node| Node { shape, ..node }));
    }
    if let Some(node) = boxed(text, words) {
        return Some(node);
    }
    let bullet = markdown::bullet(words);
    let bold = bare.starts_with("**") && bare.trim_end_matches(':').ends_with("**");
    if bold && indent == 0 && words::id(bare).is_some_and(|id| id.kind == IdKind::Task) {
        let level = BOLD_HEADING;
        return Some(Node::new(
            Shape::Heading { level },
            bare.trim_matches(['*', ':']),
        ));
    }
    let next = document.lines[at + 1..]
        .iter()
        .find(|line| !line.text.trim().is_empty())?;
    let below = boxed(text, unquoted(next.text)).filter(|_| !next.literal)?;
    let node = match bullet {
        Some(title) => Node::new(Shape::Bullet { indent }, title.trim_end()),
        None if bold || bare.ends_with(':') => Node::new(Shape::Label { indent }, bare),
        None => return None,
    };
    node.shape.holds(below.shape).then_some(node)
}

/// The level of a heading that is written with `===` or `---` under it.
fn underlined(document: &Document<'_>, at: usize) -> Option<usize> {
    let (title, under) = (
        document.lines[at].text,
        document.lines.get(at + 1)?.text.trim_end(),
    );
    let alone = at == 0 || document.lines[at - 1].text.trim().is_empty();
    let is_line = |mark| under.len() >= 3 && under.chars().all(|c| c == mark);
    let level = ['=', '-'].into_iter().position(is_line)? + 1;
    (alone && title.starts_with(char::is_alphanumeric) && markdown::bullet(title).is_none())
        .then_some(level)
}

/// A line that opens with a box, after any list marker and emphasis. `line` is a part of `text`.
fn boxed<'a>(text: &str, line: &'a str) -> Option<Node<'a>> {
    const EMPHASIS: [&str; 4] = ["**", "__", "~~", ""];
    let bare = line.trim();
    let item = markdown::bullet(bare).or_else(|| markdown::bullet(bare.strip_prefix("**")?));
    let item = item.unwrap_or(bare);
    let emphasis = EMPHASIS.into_iter().find(|mark| item.starts_with(mark))?;
    let (mark, rest) = leading_box(text, &item[emphasis.len()..])?;
    let starred = rest.starts_with("* ") || rest.starts_with("\\* ");
    let title = match emphasis {
        // The strike is kept, since it says something.
        "~~" => item,
        _ if starred => rest.trim_start_matches(['\\', '*']),
        "" if !bare.starts_with("**") => rest,
        _ => rest.trim_matches(['*', '_']),
    };
    let indent = markdown::indent(line);
    let ordinal = bare[..bare.len() - item.len()].trim();
    Some(Node {
        ordinal: Some(ordinal).filter(|it| it.starts_with(|c: char| c.is_ascii_digit())),
        mark: Some(mark),
        starred,
        ..Node::new(Shape::Bullet { indent }, title.trim())
    })
    .filter(|node| !node.title.is_empty())
}

/// A heading such as `Task 2: Parse [ ]`.
fn box_after<'a>(text: &str, title: &'a str) -> Option<Node<'a>> {
    let at = title.rfind(" [")?;
    let (mark, _) = leading_box(text, &title[at + 1..]).filter(|found| found.1.is_empty())?;
    Some(Node {
        mark: Some(mark),
        ..Node::new(Shape::Bullet { indent: 0 }, title[..at].trim_end())
    })
}

/// Any sign in a box but a tick, such as `[-]` or `[!]`, leaves it open. A letter makes it a tag.
fn leading_box<'a>(text: &str, words: &'a str) -> Option<(Mark, &'a str)> {
    let after = words.strip_prefix('[')?;
    let (end, _) = after.char_indices().take(4).find(|&(_, c)| c == ']')?;
    let (inside, rest) = (&after[..end], &after[end + 1..]);
    let done = matches!(
        inside.trim().trim_end_matches('\u{fe0f}'),
        "x" | "X" | "✓" | "✔" | "✅"
    );
    let is_sign = !inside.contains(|c: char| c.is_alphanumeric() || c == '[');
    let is_link = rest.starts_with(['(', ':']);
    let start = inside.as_ptr().addr() - text.as_ptr().addr();
    let mark = Mark {
        bytes: start..start + end,
        done,
        opposite: if done { " " } else { "x" },
    };
    ((done || is_sign) && !is_link).then_some((mark, rest))
}

/// The line without the `>` of a quotation.
pub fn unquoted(mut line: &str) -> &str {
    while let Some(rest) = line.trim_start().strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3
        && ['-', '*', '_', '=']
            .into_iter()
            .any(|mark| line.chars().all(|c| c == mark))
}

impl<'a> Node<'a> {
    fn new(shape: Shape, title: &'a str) -> Self {
        Self {
            shape,
            title,
            ordinal: None,
            mark: None,
            starred: false,
            parent: None,
            line: 0,
            end: 0,
            body: Vec::new(),
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.shape, Shape::Heading { .. })
    }
}
