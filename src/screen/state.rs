//! What the screen remembers between frames. The loop's own state is in the scene.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Position;

use super::look::Context;
use super::overlay::{Dialog, Reader};
use super::overview::Overview;
use super::review::Review;
use super::scene::{FirstStep, Mode, Origin, Request};
use crate::base::Result;
use crate::contract::Standing;
use crate::engine::{Question, TurnRecord};
use crate::inquiry::Form;
use crate::keys::{Action, View};
use crate::paint::Targets;
use crate::settings::{AgentChoice, ListedCommand};
use crate::status::{CheckRow, Held};
use crate::task::{Place, Task};

const TOAST: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
pub struct State {
    pub view: View,
    pub zoomed: bool,
    cursors: [Cursor; View::ALL.len()],
    /// The task that was last acted on. The cursor stays with it when the order changes.
    pub followed_task: Option<String>,
    /// How far the view's details are scrolled.
    pub detail_top: usize,
    pub pane: PaneMode,
    /// Where a mouse button went down in the pane, and whether it has moved since.
    pub press: Option<(Position, bool)>,
    pub last_typed: Option<Timestamp>,
    /// Keys until then were meant for an agent that has just ended.
    pub muted_until: Option<Timestamp>,
    /// What was last searched for.
    pub search_text: String,

    pub origin: Origin,
    /// What the person came to do, until that is begun.
    pub first_step: Option<FirstStep>,
    /// They came only for the review, so leaving it leaves the screen.
    pub came_to_review: bool,
    pub overview: Overview,

    /// From here to `toast`, each is drawn over those before it.
    pub review: Option<Review>,
    pub inquiry: Option<Inquiry>,
    pub reader: Option<Reader>,
    pub dialog: Option<Dialog>,
    /// A refusal or a long answer. It leaves a half-typed dialog as it was.
    pub message: Option<Dialog>,
    pub toast: Option<(String, Timestamp)>,

    /// The decisions that the person is still to be asked for.
    pub steps: VecDeque<Step>,
    /// The person asked to resume, so the drive starts after the last step.
    pub resuming: bool,
    /// The remedies taken since then. The status may not show them yet.
    pub taken: Vec<Action>,

    /// These three are as they were last seen, to notice a change.
    pub situation: Option<Situation>,
    pub needs_you: bool,
    pub held: Held,

    /// `None` until the answer comes.
    pub report: Option<Result<String>>,
    pub held_diff: Option<Result<String>>,

    pub targets: Targets,
    pub requests: Vec<Request>,

    /// What the project's own settings run.
    pub project_commands: Vec<ListedCommand>,
    pub shown_commands: Vec<ListedCommand>,
    /// The agents that can be picked; the one in use comes first.
    pub agents: Vec<AgentChoice>,
}

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// `None` follows whatever is current.
    pub chosen: Option<usize>,
    /// The first row that shows.
    pub top: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PaneMode {
    #[default]
    Watching,
    /// It gets the keys as soon as it hosts a command.
    Expecting,
    Typing,
    History {
        cursor: Position,
        selecting: bool,
    },
}

pub struct Inquiry {
    pub form: Form,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    NewLoop,
    /// A contract has appeared, so the form is hidden. It stays to report if it wrote that contract.
    Hidden,
    Check,
}

pub enum Step {
    Bind(String),
    SignOff(String),
    /// With its number among the wall's questions, and how many those are.
    Answer(Question, (usize, usize)),
}

/// What the person should be looking at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Situation {
    NoContract,
    Fault,
    /// With the wall's id.
    Wall(String),
    Idle,
    Driving,
    Done,
}

impl State {
    pub fn new(mode: Mode, project_commands: Vec<ListedCommand>) -> Self {
        let pane = match mode {
            Mode::Drive | Mode::Overview => PaneMode::Watching,
            Mode::Watch => PaneMode::Expecting,
        };
        Self {
            pane,
            project_commands,
            ..Self::default()
        }
    }

    pub fn ask(&mut self, request: Request) {
        self.requests.push(request);
    }

    pub fn open_dialog(&mut self, dialog: impl Into<Dialog>) {
        self.dialog = Some(dialog.into());
    }

    /// Says something in the footer, for a few seconds or until the next key.
    pub fn say(&mut self, words: impl Into<String>, cx: Context<'_>) {
        self.toast = Some((words.into(), cx.now + TOAST));
    }

    /// The form, if it shows.
    pub fn form(&self) -> Option<&Form> {
        let inquiry = self.inquiry.as_ref()?;
        (inquiry.purpose != Purpose::Hidden).then_some(&inquiry.form)
    }

    pub fn cursor(&mut self, view: View) -> &mut Cursor {
        &mut self.cursors[view as usize]
    }

    /// The row under a list's cursor; `None` where there is no list, or it is empty.
    pub fn selected(&self, view: View, cx: Context<'_>) -> Option<usize> {
        let last = rows(view, cx).checked_sub(1)?;
        let slug = self.followed_task.as_ref().filter(|_| view == View::Tasks);
        let followed = slug.and_then(|slug| cx.status.tasks.iter().position(|it| it.slug == *slug));
        let chosen = followed.or(self.cursors[view as usize].chosen);
        Some(chosen.unwrap_or_else(|| current(view, cx)).min(last))
    }

    /// The row under the cursor, if `view` is the one that shows.
    fn selected_in(&self, view: View, cx: Context<'_>) -> Option<usize> {
        self.selected(view, cx).filter(|_| self.view == view)
    }

    pub fn selected_check<'a>(&self, cx: Context<'a>) -> Option<&'a CheckRow> {
        cx.status.checks.get(self.selected_in(View::Checks, cx)?)
    }

    pub fn selected_task<'a>(&self, cx: Context<'a>) -> Option<&'a Task> {
        cx.status.tasks.get(self.selected_in(View::Tasks, cx)?)
    }

    /// The open task that is selected, else the tasks and checks that wait for a person's word.
    pub fn to_sign_off(&self, cx: Context<'_>) -> Vec<String> {
        match self
            .selected_task(cx)
            .filter(|task| task.is_open() && !self.resuming)
        {
            Some(task) => vec![task.slug.clone()],
            None if cx.status.for_person.is_empty() => cx.status.unsigned(),
            None => cx.status.for_person.clone(),
        }
    }

    pub fn selected_turn<'a>(&self, cx: Context<'a>) -> Option<&'a TurnRecord> {
        cx.status.turns.get(self.selected_in(View::Timeline, cx)?)
    }

    /// The first turn that an undo would take back.
    pub fn undo_from(&self, cx: Context<'_>) -> Option<u32> {
        let mut changed = cx.status.turns.iter().filter(|turn| turn.files_changed > 0);
        let turn = match self.selected_turn(cx) {
            Some(selected) => changed.find(|turn| turn.number >= selected.number),
            None => changed.next_back(),
        };
        turn.map(|turn| turn.number)
    }
}

/// How many rows a view's list has.
pub fn rows(view: View, cx: Context<'_>) -> usize {
    match view {
        View::Checks => cx.status.checks.len(),
        View::Tasks => cx.status.tasks.len() + cx.status.other_plans.len(),
        View::Timeline => cx.status.turns.len(),
        View::Log => cx.log.len(),
        View::Findings => cx.status.findings.len(),
        View::Agent | View::Ledger | View::Tension | View::Wall | View::Report => 0,
    }
}

/// The row that matters most just now.
fn current(view: View, cx: Context<'_>) -> usize {
    let (checks, tasks) = (&cx.status.checks, &cx.status.tasks);
    let first_in = |place: Place| tasks.iter().position(|task| task.place == place);
    let found = match (view, &cx.live.check) {
        (View::Checks, Some(live)) => checks.iter().position(|row| row.check.id == live.id),
        (View::Checks, None) => checks
            .iter()
            .position(|row| row.entry.standing == Standing::Fail)
            .or_else(|| checks.iter().position(|row| row.check.is_measure())),
        (View::Tasks, _) => first_in(Place::Active)
            .or_else(|| first_in(Place::Backlog))
            .or(tasks.len().checked_sub(1)),
        (View::Timeline | View::Log, _) => Some(usize::MAX),
        _ => None,
    };
    found.unwrap_or(0)
}
