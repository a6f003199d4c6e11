//! Which of a Markdown list's headings and boxes are work, which are steps of it, and which neither.

use std::collections::{HashMap, HashSet};

use super::outline::{Node, Shape};
use super::words::{self, IdKind, Section};

/// What a node of the outline is to the loop.
#[derive(Clone, PartialEq)]
pub enum Use {
    /// A heading or a label that only gives its items their context.
    Section,
    /// `whole`: all that is under it is a step of it.
    Item {
        whole: bool,
    },
    /// A part of the text of the item at this node.
    Step(usize),
    LeftOut(String),
}

pub fn of(nodes: &[Node<'_>]) -> Vec<Use> {
    Survey::of(nodes).uses()
}

/// What is known of each node from those above and below it.
struct Survey<'a> {
    nodes: &'a [Node<'a>],
    ids: Vec<Option<IdKind>>,
    sections: Vec<Section>,
    /// Why nothing at or under it is required.
    excluded: Vec<Option<String>>,
    /// The heading above it that says most of whether its boxes are the work.
    within: Vec<Option<usize>>,
    below: Vec<Below>,
}

/// The required boxes somewhere under a node.
#[derive(Clone, Copy, Default)]
struct Below {
    a_box: bool,
    /// One that is in no closing checklist.
    a_work_box: bool,
    /// One with an id such as `T012`.
    a_coded_box: bool,
}

impl<'a> Survey<'a> {
    fn of(nodes: &'a [Node<'a>]) -> Self {
        let ids: Vec<_> = nodes
            .iter()
            .map(|node| Some(words::id(node.title)?.kind))
            .collect();
        let (mut sections, mut excluded, mut within) = (Vec::new(), Vec::new(), Vec::new());
        for (at, node) in nodes.iter().enumerate() {
            let is_title = at == 0 && node.shape == Shape::Heading { level: 1 };
            let section = match node.mark {
                None if !is_title => words::section(node.title),
                _ => Section::Other,
            };
            let title = node.title.trim_matches(['*', ':']);
            let own = match section {
                Section::NotNow => Some(format!("under \"{title}\", which is no required work")),
                Section::Criteria if ids[at] != Some(IdKind::Task) => Some(format!(
                    "under \"{title}\", which judges the work and is none"
                )),
                _ if node.mark.is_none() => None,
                _ if words::is_struck(node.title) => Some("struck out".to_owned()),
                _ if node.starred || words::is_optional(node.title) => {
                    Some("marked as optional".to_owned())
                }
                _ => None,
            };
            let inherited = node
                .parent
                .and_then(|parent| Option::clone(&excluded[parent]));
            excluded.push(inherited.or(own));
            let telling = matches!(section, Section::Closing | Section::Work | Section::Done);
            within.push(telling.then_some(at).or_else(|| within[node.parent?]));
            sections.push(section);
        }
        let mut survey = Self {
            nodes,
            ids,
            sections,
            excluded,
            within,
            below: vec![Below::default(); nodes.len()],
        };
        for (at, node) in nodes.iter().enumerate().rev() {
            let (own, is_box) = (survey.below[at], survey.is_required_box(at));
            let (closing, coded) = (
                survey.is_in(at, Section::Closing),
                survey.ids[at] == Some(IdKind::Code),
            );
            if let Some(parent) = node.parent.map(|parent| &mut survey.below[parent]) {
                parent.a_box |= own.a_box || is_box;
                parent.a_work_box |= own.a_work_box || (is_box && !closing);
                parent.a_coded_box |= own.a_coded_box || (is_box && coded);
            }
        }
        survey
    }

    fn is_required_box(&self, at: usize) -> bool {
        self.nodes[at].mark.is_some() && self.excluded[at].is_none()
    }

    fn is_in(&self, at: usize, section: Section) -> bool {
        self.within[at].is_some_and(|heading| self.sections[heading] == section)
    }

    fn headings(&self, kind: IdKind) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&at| {
            self.nodes[at].is_heading() && self.ids[at] == Some(kind) && self.excluded[at].is_none()
        })
    }

    /// The headings that are tasks, or gather such headings. `Task 3` always is one. `Phase 3` or
    /// `3.` is one only in a plan that does not give its work as boxes.
    fn work_headings(&self) -> Vec<usize> {
        let tasks = self.headings(IdKind::Task);
        // Spec Kit's `T012` is a task wherever it stands.
        let tasks: Vec<_> = tasks.filter(|&at| !self.below[at].a_coded_box).collect();
        if !tasks.is_empty() {
            return tasks;
        }
        let boxes = || (0..self.nodes.len()).filter(|&at| self.is_required_box(at));
        let only_closing = boxes().all(|at| self.is_in(at, Section::Closing));
        let stages: Vec<_> = self.headings(IdKind::Stage).collect();
        if let Some(&first) = stages.first() {
            let listed = |at| at < first || self.is_in(at, Section::Work) || self.ids[at].is_some();
            let boxed = stages.iter().any(|&at| self.below[at].a_work_box);
            let are_work = stages.iter().any(|&at| !self.below[at].a_box)
                && (only_closing || !(boxed || boxes().any(listed)));
            return if are_work { stages } else { Vec::new() };
        }
        let numbered =
            [IdKind::Code, IdKind::Number].map(|kind| Vec::from_iter(self.headings(kind)));
        let unboxed = |headings: &Vec<usize>| {
            !headings.is_empty() && !headings.iter().any(|&at| self.below[at].a_box)
        };
        let numbered = numbered.into_iter().find(unboxed);
        numbered.filter(|_| only_closing).unwrap_or_default()
    }

    fn uses(&self) -> Vec<Use> {
        let nodes = self.nodes;
        let work = self.work_headings();
        // A heading that holds other work headings only gathers them.
        let mut whole = HashMap::<usize, bool>::new();
        for &at in &work {
            whole.insert(at, true);
            for above in std::iter::successors(nodes[at].parent, |&it| nodes[it].parent) {
                whole.entry(above).and_modify(|whole| *whole = false);
            }
        }
        let stage_level = self
            .headings(IdKind::Stage)
            .next()
            .map(|at| nodes[at].shape);
        let mut uses: Vec<Use> = Vec::new();
        for (at, node) in nodes.iter().enumerate() {
            let step_of = node.parent.and_then(|parent| match uses[parent] {
                Use::Item { whole: true } => Some(parent),
                Use::Step(of) => Some(of),
                // An item's own criteria are a part of it.
                Use::Item { .. } if self.sections[at] == Section::Criteria => Some(parent),
                _ => None,
            });
            let is_task = self.ids[at] == Some(IdKind::Task);
            let criteria = self.sections[at] == Section::Criteria
                || node.parent.is_some_and(|it| {
                    matches!(uses[it], Use::Step(_)) && self.excluded[it] == self.excluded[at]
                });
            let closes =
                self.within[at].filter(|_| !work.is_empty() && self.is_in(at, Section::Closing));
            let is_empty_stage = Some(node.shape) == stage_level
                && self.ids[at] == Some(IdKind::Stage)
                && !self.below[at].a_box
                && !work
                    .iter()
                    .any(|&it| (node.line..node.end).contains(&nodes[it].line));
            uses.push(match (step_of, &self.excluded[at]) {
                (Some(of), None) => Use::Step(of),
                (Some(of), _) if criteria => Use::Step(of),
                (_, Some(why)) if node.mark.is_some() || is_task => Use::LeftOut(why.clone()),
                (_, Some(_)) => Use::Section,
                _ if whole.get(&at) == Some(&true) => Use::Item { whole: true },
                _ if node.mark.is_some() => match closes {
                    Some(heading) if !is_task => Use::LeftOut(format!(
                        "under \"{}\", a checklist in a plan whose work is its headings",
                        nodes[heading].title
                    )),
                    _ => Use::Item {
                        whole: is_task && !whole.contains_key(&at),
                    },
                },
                _ if is_empty_stage => {
                    Use::LeftOut("with no box, in a list whose work is its boxes".to_owned())
                }
                _ => Use::Section,
            });
        }
        self.join_summaries(&mut uses);
        uses
    }

    /// `- [ ] Task 2` in a summary, and the section `## Task 2`, are one task.
    fn join_summaries(&self, uses: &mut [Use]) {
        let (mut first, mut joined) = (HashMap::new(), HashMap::new());
        let mut paired = HashSet::new();
        for (at, node) in self.nodes.iter().enumerate() {
            if let (Use::Item { .. }, Some(id)) = (&uses[at], words::id(node.title))
                && matches!(id.kind, IdKind::Task | IdKind::Stage)
                && (self.nodes[at].is_heading() || !self.below[at].a_box)
            {
                let earlier = *first.entry(id.name).or_insert(at);
                if self.nodes[earlier].is_heading() != node.is_heading() && paired.insert(earlier) {
                    joined.insert(at, earlier);
                }
            }
        }
        for (at, used) in uses.iter_mut().enumerate() {
            let owner = match *used {
                Use::Step(of) => of,
                _ => at,
            };
            if let Some(&into) = joined.get(&owner) {
                *used = Use::Step(into);
            }
        }
    }
}
