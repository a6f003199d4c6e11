//! Turns a section's bullets into other bullets, leaving alone those that stay.

use std::collections::{HashMap, VecDeque};

use super::outline::{Bullet, Outline, Part};
use crate::base::markdown::Edits;

/// A bullet as it should be.
pub enum Wanted<'a> {
    Same(&'a Bullet<'a>),
    /// An old bullet with another text after its marker.
    Changed(&'a Bullet<'a>, String),
    New(String),
}

/// Edits one section, and adds it if there is none.
pub struct ListEditor<'a> {
    outline: &'a Outline<'a>,
    part: Part,
    edits: &'a mut Edits,
    /// The line before which a bullet at the section's end goes.
    end: Option<usize>,
}

impl<'a> ListEditor<'a> {
    pub fn new(outline: &'a Outline<'a>, part: Part, edits: &'a mut Edits) -> Self {
        let section = outline.section(part);
        let end = match (section.bullets.last(), section.extents.first()) {
            (Some(last), _) => Some(last.lines.end),
            (None, extent) => extent.map(|lines| outline.document.content_end(lines.clone())),
        };
        Self {
            outline,
            part,
            edits,
            end,
        }
    }

    /// Makes sure that the section exists.
    pub fn open(&mut self) -> usize {
        let Self { outline, part, .. } = *self;
        *self.end.get_or_insert_with(|| {
            let mut earlier = Part::ALL[..part as usize].iter().rev();
            let above = earlier.find_map(|&part| outline.section(part).extents.last().cloned());
            let at = outline
                .document
                .content_end(above.unwrap_or(0..outline.header_end));
            self.edits.insert(
                at,
                format!("\n{} {}", "#".repeat(outline.level), part.heading()),
            );
            at
        })
    }

    /// Puts `wanted` in the place of `old`, which may be only some of the section's bullets.
    pub fn set(&mut self, old: &[&Bullet<'_>], wanted: Vec<Wanted<'_>>) {
        let mut stays = vec![false; old.len()];
        let mut place = old.first().map(|first| first.lines.start);
        for item in wanted {
            let (bullet, text) = match item {
                Wanted::Same(bullet) => (Some(bullet), None),
                Wanted::Changed(bullet, text) => (
                    Some(bullet),
                    Some(lead(bullet.marker(), bullet.margin(), &text)),
                ),
                Wanted::New(text) => (None, Some(self.fresh(&text))),
            };
            let at = place.unwrap_or_else(|| self.open());
            match bullet.filter(|bullet| bullet.lines.start >= at) {
                Some(bullet) => {
                    stays[old.partition_point(|other| other.lines.start < bullet.lines.start)] =
                        true;
                    place = Some(bullet.lines.end);
                    if let Some(text) = text {
                        self.edits.replace(bullet.lines.clone(), text);
                    }
                }
                None => {
                    let moved = || Some(self.outline.document.text(bullet?.lines.clone()));
                    self.edits
                        .insert(at, text.or_else(moved).unwrap_or_default());
                }
            }
        }
        for (bullet, _) in old.iter().zip(stays).filter(|(_, stays)| !stays) {
            self.edits.remove(bullet.lines.clone());
        }
    }

    /// For bullets that hold one value each.
    pub fn set_values(
        &mut self,
        old: &[(&Bullet<'_>, String)],
        new: &[String],
        write: impl Fn(&str) -> String,
    ) {
        let mut unused: HashMap<&str, VecDeque<&Bullet<'_>>> = HashMap::new();
        for (bullet, value) in old {
            unused.entry(value).or_default().push_back(bullet);
        }
        let wanted = new.iter().map(|value| {
            let bullet = unused.get_mut(value.as_str()).and_then(VecDeque::pop_front);
            bullet.map_or_else(|| Wanted::New(write(value)), Wanted::Same)
        });
        let wanted = wanted.collect();
        self.set(&old.iter().map(|row| row.0).collect::<Vec<_>>(), wanted);
    }

    /// A bullet in the style of the section's first.
    fn fresh(&self, text: &str) -> String {
        let first = self.outline.section(self.part).bullets.first();
        let margin = first.map_or("", Bullet::margin);
        let mark = first
            .map(|first| first.marker().trim())
            .filter(|mark| matches!(*mark, "*" | "+"));
        lead(&format!("{margin}{} ", mark.unwrap_or("-")), margin, text)
    }
}

fn lead(marker: &str, margin: &str, text: &str) -> String {
    format!("{marker}{}", text.replace('\n', &format!("\n{margin}")))
}
