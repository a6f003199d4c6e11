//! A document that can be set as plain text or as Markdown. Text put into it stays text in both.

use crate::base::{markdown, text};

const LINE_CHARS: usize = 600;
/// A longer list is cut short, where it says how many it leaves out.
const LISTED: usize = 40;

#[derive(Default)]
pub struct Page {
    blocks: Vec<Block>,
    /// Headings are held back until something is written under them.
    pending: Vec<(usize, String)>,
}

enum Block {
    Heading(usize, String),
    Item(Line),
    /// Belongs to the item above it.
    Detail(Line),
    Verbatim {
        language: &'static str,
        text: String,
    },
}

#[derive(Default)]
pub struct Line(Vec<(Kind, String)>);

#[derive(Clone, Copy)]
enum Kind {
    Words,
    Code,
}

impl Line {
    /// A space goes between the parts of a line, and an empty part is left out.
    pub fn words(self, words: impl AsRef<str>) -> Self {
        self.with(Kind::Words, text::line(words.as_ref(), LINE_CHARS))
    }

    /// Never shortened, since someone may run it.
    pub fn code(self, code: impl AsRef<str>) -> Self {
        self.with(Kind::Code, text::plain(code.as_ref()).replace('\n', "⏎"))
    }

    fn with(mut self, kind: Kind, part: String) -> Self {
        self.0.extend((!part.is_empty()).then_some((kind, part)));
        self
    }

    fn text(&self) -> String {
        Vec::from_iter(self.0.iter().map(|part| part.1.as_str())).join(" ")
    }

    fn markdown(&self) -> String {
        let set = |(kind, part): &(Kind, String)| match kind {
            Kind::Words => escape(part),
            Kind::Code => markdown::span(part),
        };
        Vec::from_iter(self.0.iter().map(set)).join(" ")
    }
}

impl<S: AsRef<str>> From<S> for Line {
    fn from(words: S) -> Self {
        Self::default().words(words)
    }
}

impl Page {
    pub fn title(&mut self, title: &str) {
        self.push(Block::Heading(1, text::line(title, LINE_CHARS)));
    }

    pub fn part(&mut self, title: &str) {
        self.heading(2, title);
    }

    pub fn section(&mut self, title: &str) {
        self.heading(3, title);
    }

    pub fn item(&mut self, line: impl Into<Line>) {
        self.push(Block::Item(line.into()));
    }

    pub fn detail(&mut self, line: impl Into<Line>) {
        self.push(Block::Detail(line.into()));
    }

    pub fn verbatim(&mut self, language: &'static str, text: &str) {
        let text = text::plain(text).trim_end().to_owned();
        self.push(Block::Verbatim { language, text });
    }

    /// Calls `write` for each thing, up to `LISTED` of them.
    pub fn list<T>(
        &mut self,
        things: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let mut things = things.into_iter();
        for thing in things.by_ref().take(LISTED) {
            write(self, thing);
        }
        if let more @ 1.. = things.count() {
            self.item(format!("… and {more} more"));
        }
    }

    fn heading(&mut self, level: usize, title: &str) {
        self.pending.retain(|(above, _)| *above < level);
        self.pending.push((level, text::line(title, LINE_CHARS)));
    }

    fn push(&mut self, block: Block) {
        let headings = self.pending.drain(..);
        self.blocks
            .extend(headings.map(|(level, title)| Block::Heading(level, title)));
        self.blocks.push(block);
    }

    pub fn text(&self) -> String {
        let is_apart = |_: &Block, block: &Block| matches!(block, Block::Heading(..));
        self.set(is_apart, |block| match block {
            Block::Heading(1, title) => title.clone(),
            Block::Heading(2, title) => format!("── {title} ──"),
            Block::Heading(_, title) => format!("{title}:"),
            Block::Item(line) => format!("  {}", line.text()),
            Block::Detail(line) => format!("      {}", line.text()),
            Block::Verbatim { language, text } => match *language {
                "sh" => textwrap::indent(text, "  "),
                _ => textwrap::indent(text, "      │ "),
            },
        })
    }

    pub fn markdown(&self) -> String {
        let is_listed = |block: &Block| matches!(block, Block::Item(_) | Block::Detail(_));
        let is_apart = |before: &Block, block: &Block| !(is_listed(before) && is_listed(block));
        self.set(is_apart, |block| match block {
            Block::Heading(level, title) => format!("{} {}", "#".repeat(*level), escape(title)),
            Block::Item(line) => format!("- {}", line.markdown()),
            Block::Detail(line) => format!("  - {}", line.markdown()),
            Block::Verbatim { language, text } => markdown::block(language, text),
        })
    }

    fn set(
        &self,
        is_apart: impl Fn(&Block, &Block) -> bool,
        set: impl Fn(&Block) -> String,
    ) -> String {
        let (mut text, mut before) = (String::new(), None);
        for block in &self.blocks {
            if before.replace(block).is_some_and(|it| is_apart(it, block)) {
                text.push('\n');
            }
            text += &set(block);
            text.push('\n');
        }
        text
    }
}

/// No markup, no HTML, and no mention that would notify someone.
fn escape(words: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in words.char_indices() {
        if r"\`*_[]<>#|~&".contains(c) || (at == 0 && "-+".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '@' {
            escaped.push_str("&#8203;");
        }
    }
    escaped
}
