//! A Markdown list as its author meant it, with its groups, steps and sections.

use std::sync::LazyLock;

use regex::Regex;

use super::fields::{Fields, split_verify};
use super::item::{Item, List, Role};
use super::outline::{Outline, Shape};
use super::uses::{self, Use};
use super::words::{self, Section};
use crate::base::{Result, markdown, text};
use crate::task::Draft;

pub fn read(name: &str, text: &str) -> Result<List> {
    let outline = Outline::read(name, text)?;
    let uses = uses::of(&outline.nodes);
    let mut reader = Reader {
        name,
        outline: &outline,
        list: List::default(),
        item_of: vec![None; uses.len()],
    };
    let mut steps = vec![Vec::new(); uses.len()];
    for (at, used) in uses.iter().enumerate() {
        if let Use::Step(of) = used {
            steps[*of].push(at);
        }
    }
    let mut has_parts = vec![false; uses.len()];
    for (at, node) in outline.nodes.iter().enumerate().rev() {
        if let Some(parent) = node.parent {
            has_parts[parent] |= has_parts[at] || matches!(uses[at], Use::Item { .. });
        }
    }
    for (at, used) in uses.iter().enumerate() {
        reader.add(at, used, &steps[at], has_parts[at]);
    }
    reader.list.opening = opening(&outline, &uses);
    reader.note_stray_boxes();
    Ok(reader.list)
}

struct Reader<'a> {
    name: &'a str,
    outline: &'a Outline<'a>,
    list: List,
    /// For each node, its item, else the nearest one above it.
    item_of: Vec<Option<usize>>,
}

impl Reader<'_> {
    fn add(&mut self, at: usize, used: &Use, steps: &[usize], has_parts: bool) {
        let (nodes, document) = (&self.outline.nodes, &self.outline.document);
        let node = &nodes[at];
        let parent = node.parent.and_then(|parent| self.item_of[parent]);
        self.item_of[at] = parent;
        let is_title = at == 0 && node.shape == Shape::Heading { level: 1 };
        if matches!(used, Use::Step(_)) || (*used == Use::Section && (!has_parts || is_title)) {
            return;
        }
        let mut body = node.body.clone();
        for step in steps.iter().map(|&step| &nodes[step]) {
            body.push(step.line);
            body.extend(&step.body);
        }
        body.sort_unstable();
        let (title, mut verify) = split_verify(node.title);
        let fields = Fields::read(title, &document.lines, &body);
        let id = words::id(title).or_else(|| words::id(node.ordinal?));
        let marks = [node]
            .into_iter()
            .chain(steps.iter().map(|&step| &nodes[step]));
        let marks: Vec<_> = marks.filter_map(|node| node.mark.clone()).collect();
        let done = match &node.mark {
            Some(own) => own.done,
            None if marks.is_empty() => {
                let mut above = std::iter::successors(node.parent, |&it| nodes[it].parent);
                fields.says_done
                    || words::says_done(title)
                    || above.any(|it| words::section(nodes[it].title) == Section::Done)
            }
            None => marks.iter().all(|mark| mark.done),
        };
        let role = match used {
            Use::LeftOut(why) => Role::LeftOut(why.clone()),
            Use::Section => Role::Group,
            // The text under a heading introduces its parts.
            _ if has_parts && (node.is_heading() || !fields.asks_for_work) && verify.is_empty() => {
                Role::Group
            }
            _ => Role::Work,
        };
        if let Some(line) = fields.prose_verify.filter(|_| role == Role::Work && !done) {
            let note = "its Verify is not wholly a command, so the agent reads it and loopui does not run it";
            self.list
                .notes
                .push(format!("{}:{}: {note}", self.name, line + 1));
        }
        verify.extend(fields.verify);
        let lines: Vec<_> = body.iter().map(|&at| document.lines[at].text).collect();
        let key = match node.ordinal {
            // No box is to be taken for a heading of the same words.
            _ if *used == Use::Section => format!("# {title}"),
            Some(ordinal) if words::id(title).is_none() => format!("{ordinal} {title}"),
            _ => title.to_owned(),
        };
        self.item_of[at] = Some(self.list.items.len());
        self.list.items.push(Item {
            key,
            id: id.map(|id| id.name),
            line: node.line + 1,
            role,
            done: done && *used != Use::Section,
            parent,
            needs: fields.needs,
            rank: 0,
            draft: Draft {
                title: title.to_owned(),
                goal: format!("{title}\n{}", lines.join("\n"))
                    .trim_end()
                    .to_owned(),
                verify,
                ..Draft::default()
            },
            marks,
        });
    }

    /// A box in a table, or in the middle of a line, is no item. Nobody should think that it was.
    fn note_stray_boxes(&mut self) {
        static STRAY: LazyLock<Regex> = LazyLock::new(|| {
            text::pattern(r"(?:^[^`]{0,12}|\|\s*)(?:\\?\[ \\?\]|☐|⬜)\s|\[ \]\s*$")
        });
        let outline = self.outline;
        let mut taken = outline
            .nodes
            .iter()
            .filter(|node| node.mark.is_some())
            .map(|node| node.line)
            .peekable();
        for (at, line) in outline.document.lines.iter().enumerate() {
            let is_stray =
                taken.next_if_eq(&at).is_none() && !line.literal && STRAY.is_match(line.text);
            let title = text::line(markdown::bullet(line.text).unwrap_or(line.text), 200);
            if is_stray && title.contains(char::is_alphanumeric) {
                self.list.items.push(Item {
                    key: title.clone(),
                    line: at + 1,
                    role: Role::LeftOut(
                        "with a box that is not written as `- [ ]` at the start of the line"
                            .to_owned(),
                    ),
                    draft: Draft {
                        title,
                        ..Draft::default()
                    },
                    ..Item::default()
                });
            }
        }
    }
}

/// The text above the first item, short of the numbered section that holds it.
fn opening(outline: &Outline<'_>, uses: &[Use]) -> String {
    let nodes = &outline.nodes;
    let first = uses
        .iter()
        .position(|used| matches!(used, Use::Item { .. }));
    let around = std::iter::successors(first, |&at| nodes[at].parent);
    let numbered =
        around.filter(|&at| Some(at) == first || (at > 0 && words::id(nodes[at].title).is_some()));
    let end = numbered.last().map_or(0, |at| nodes[at].line);
    let lines = &outline.document.lines[..end];
    let last = lines
        .iter()
        .rposition(|line| line.heading().is_none() && line.text.contains(char::is_alphanumeric));
    outline.document.text(0..last.map_or(0, |last| last + 1))
}
