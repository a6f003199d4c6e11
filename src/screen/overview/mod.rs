//! Every loop on one screen: their order, the selection, and what each can be asked to do.

mod draw;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use self::draw::next_tick;
use super::scene::{LoopRequest, Request};
use crate::base::text;
use crate::fleet::Loop;
use crate::keys::Action;
use crate::paint::scroll;
use crate::status::LoopState;

/// The overview's keys, with what each means here.
pub const KEYS: [(Action, &str); 11] = [
    (Action::Open, "open"),
    (Action::Answer, "answer"),
    (Action::Run, "start"),
    (Action::Diff, "review"),
    (Action::Land, "land"),
    (Action::Pause, "pause"),
    (Action::Halt, "halt"),
    (Action::NewLoop, "new loop"),
    (Action::RunQueue, "run the queue"),
    (Action::Abandon, "abandon"),
    (Action::Search, "filter"),
];

#[derive(Default)]
pub struct Overview {
    /// `None` until they have been read. Those that need the person come first.
    loops: Option<Vec<Loop>>,
    pub filter: String,
    /// The selected loop's forge root, so that the selection follows it when the order changes.
    pub selected: Option<PathBuf>,
    /// The selected row, which stands in if that loop goes away.
    place: usize,
    top: usize,
    pub height: u16,
    /// What is being done to a loop just now, by its forge root.
    pub busy: BTreeMap<PathBuf, &'static str>,
}

impl Overview {
    pub fn receive(&mut self, mut loops: Vec<Loop>) {
        loops.sort_by_key(|it| (urgency(it), it.record.made));
        self.loops = Some(loops);
        self.step(0);
    }

    /// Marks a loop as busy until the request has ended.
    pub fn note_request(&mut self, request: &Request) {
        let Request::Loop(project, request) = request else {
            return;
        };
        let doing = match request {
            LoopRequest::Open(_) => return,
            LoopRequest::Drive(_) | LoopRequest::RunQueue { .. } => "starting",
            LoopRequest::Pause => "pausing",
            LoopRequest::Halt => "halting",
            LoopRequest::Land(_) => LANDING,
            LoopRequest::Abandon => "abandoning",
        };
        self.busy.insert(project.forge.clone(), doing);
    }

    pub fn all(&self) -> &[Loop] {
        self.loops.as_deref().unwrap_or_default()
    }

    /// The loops that the filter lets through.
    pub fn listed(&self) -> Vec<&Loop> {
        let filter = self.filter.to_lowercase();
        let holds = |it: &&Loop| {
            let words = format!(
                "{} {} {} {}",
                it.project.root.display(),
                it.name,
                it.goal(),
                standing(it)
            );
            words.to_lowercase().contains(&filter)
        };
        self.all().iter().filter(holds).collect()
    }

    fn place(&self, listed: &[&Loop]) -> usize {
        let place = listed
            .iter()
            .position(|it| Some(&it.project.forge) == self.selected.as_ref());
        scroll::step(place.unwrap_or(self.place), 0, listed.len())
    }

    pub fn selected(&self) -> Option<&Loop> {
        let listed = self.listed();
        listed.get(self.place(&listed)).copied()
    }

    pub fn step(&mut self, by: isize) {
        let listed = self.listed();
        self.select(scroll::step(self.place(&listed), by, listed.len()));
    }

    /// Returns whether that row was selected already.
    pub fn select(&mut self, place: usize) -> bool {
        let forge = self.listed().get(place).map(|it| it.project.forge.clone());
        self.place = place;
        std::mem::replace(&mut self.selected, forge.clone()) == forge
    }

    /// The loops of the selected one's repository that a run of the queue would drive.
    pub fn queue(&self) -> Vec<&Loop> {
        let checkout = self.selected().map(|it| it.project.checkout());
        let is_open = |it: &&Loop| matches!(it.status.state, LoopState::Ready | LoopState::Paused);
        let mut queue = Vec::from_iter(self.all().iter().filter(is_open));
        queue.retain(|it| Some(it.project.checkout()) == checkout);
        queue.sort_by_key(|it| it.record.made);
        queue
    }

    /// Why an action can do nothing just now.
    pub fn obstacle(&self, action: Action) -> Option<&'static str> {
        let leaves = matches!(action, Action::Open | Action::Diff | Action::NewLoop);
        let selected = match self.selected() {
            _ if leaves && self.busy.values().any(|&it| it == LANDING) => {
                return Some("a loop is being landed");
            }
            _ if matches!(action, Action::NewLoop | Action::Search) => return None,
            _ if KEYS.iter().all(|key| key.0 != action) => return None,
            Some(it) if self.busy.contains_key(&it.project.forge) => return Some("it is busy"),
            Some(selected) => selected,
            None => return Some("there is no loop"),
        };
        let (status, is_driven) = (&selected.status, selected.is_driven());
        let (is_blocked, why) = match action {
            Action::Answer => (status.wall.is_none() || is_driven, "no wall stands"),
            Action::Run if selected.awaited().is_some() => (true, "it waits for another loop"),
            Action::Run if selected.is_met() => (true, "the goal is met"),
            Action::Run => (is_driven, "the loop is running"),
            Action::Pause | Action::Halt => (!is_driven, "the loop is not running"),
            Action::Diff => (status.first_tree.is_none(), "no turn has run"),
            Action::Land if selected.record.landed.is_some() => (true, "it has landed"),
            Action::Land => (!selected.is_met(), "the goal is not met"),
            Action::Abandon => (is_driven, "pause or halt the loop first"),
            Action::RunQueue => (self.queue().is_empty(), "no loop is ready here"),
            _ => (false, ""),
        };
        is_blocked.then_some(why)
    }
}

const LANDING: &str = "landing";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    NeedsYou,
    ToReview,
    Running,
    ToRun,
    Landed,
}

fn urgency(it: &Loop) -> Urgency {
    match it.status.state {
        LoopState::Done if it.record.landed.is_some() => Urgency::Landed,
        LoopState::Done => Urgency::ToReview,
        _ if it.is_driven() => Urgency::Running,
        _ if it.status.needs_a_person() => Urgency::NeedsYou,
        _ => Urgency::ToRun,
    }
}

/// The wall as written, or else the state.
fn standing(it: &Loop) -> String {
    match &it.status.wall {
        Some(wall) if !it.is_driven() => wall.line.to_string(),
        _ if it.status.doubts.is_empty() => it.state(),
        _ => format!(
            "{}, {}",
            it.state(),
            text::count(it.status.doubts.len(), "doubt")
        ),
    }
}
