//! The loop's rules. No I/O and no clock: events and the time go in, effects come out.
//!
//! One job is in hand at a time, and each ends with a survey of the project's files. When it comes
//! back the guards look at that survey, and `decide` picks the next job from the state alone, so a
//! start after a crash takes the same path as any other step.
//!
//! The data is in `state/`, `cause`, `job`, `order` and `fact`. Every other file is rules.

mod budget;
mod build;
mod cause;
mod checks;
mod commit;
mod comparison;
mod control;
mod count;
mod decide;
mod doubt;
mod edit;
mod excuse;
mod fact;
mod finish;
mod guard;
mod held;
mod holdout;
mod improve;
mod job;
mod judge;
mod ladder;
mod list;
mod merge;
mod order;
mod polish;
mod progress;
mod prompt;
mod queue;
mod replan;
mod retry;
mod review;
mod scope;
mod search;
mod set_aside;
mod state;
pub mod stop_hook;
mod tasks;
#[cfg(test)]
mod tests;
mod turn;
mod verify;
mod wall;

use jiff::ZonedDateTime;

pub use cause::{Cause, Need, Question, Wall};
pub use comparison::{Comparison, Side};
pub use fact::{Fact, Logged};
pub use job::{Action, CheckRun, Checked, Done, Finish, Job, Measure, Purpose, Restore, TurnJob};
pub use order::{
    Amendment, Author, Note, Order, Reach, Resume, Rules, Settle, Spot, Start, Stop, TaskChange,
};
pub use prompt::{check_prompt_names, with_diff};
pub use state::{
    Best, BuildResult, Experiment, ExperimentResult, Experiments, Figure, Finding, FindingState,
    Judgement, Phase, Reading, Regression, ScoreChange, State, Turn, TurnRecord,
};

use crate::base::Error;
use crate::contract::Fault;
use crate::task::{Listing, TaskSet};
use crate::turn::Usage;
use state::Work;

#[derive(Clone, Debug)]
pub enum Event {
    Order(Order),
    /// `loop.md` holds a text that loopui has not seen, or is gone.
    Edited(Option<String>),
    /// `loop.md` cannot be read as text.
    Unreadable(Fault),
    /// `loop.md` or a task file says something else than the state.
    FilesDiffer,
    /// The files agree with the state, and `loop.md` holds this text.
    FilesWritten(String),
    TasksRead(TaskSet),
    /// The task list as it now reads, or why it cannot be read.
    Listed(Result<Listing, Error>),
    /// The same, just after loopui has brought its ticks up to date.
    ListWritten(Result<Listing, Error>),
    /// The job in hand has moved the task list to this path.
    ListMoved(String),
    /// What the turn in hand has used so far.
    Used(Usage),
    /// Another loop has met a usage limit of this drive's first agent, or of its fallback.
    Limited {
        fallback: bool,
        until: jiff::Timestamp,
        why: String,
    },
    Finished(Box<Finish>),
    /// The last supervisor died during a drive, and all that it started has ended.
    Recovered,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// To be answered with [`Event::Finished`].
    Run(Job),
    /// Cut the job in hand short. It still finishes.
    Cancel,
    Log(Fact),
    Stop(Stop),
    /// The order is not carried out, and the state is as it was.
    Refuse(Error),
}

pub fn step(state: &mut State, now: &ZonedDateTime, event: Event) -> Vec<Effect> {
    let mut step = Step {
        state,
        now,
        effects: Vec::new(),
    };
    match event {
        Event::Order(order) => {
            let before = step.state.clone();
            if let Err(error) = step.obey(order) {
                *step.state = before;
                return vec![Effect::Refuse(error)];
            }
        }
        Event::Edited(text) => step.edited(text),
        Event::Unreadable(fault) => step.faulted(fault),
        Event::FilesDiffer => step.state.file.fall_behind(),
        Event::FilesWritten(text) => step.state.file.written(text),
        Event::TasksRead(set) => step.tasks_read(set),
        Event::Listed(listing) => step.listed(listing),
        Event::ListWritten(listing) => step.list_written(listing),
        Event::ListMoved(path) => step.list_moved(path),
        Event::Used(usage) => step.used(usage),
        Event::Limited {
            fallback,
            until,
            why,
        } => step.limited(fallback, until, why),
        Event::Finished(finish) => step.finished(*finish),
        Event::Recovered => step.recovered(),
    }
    step.effects
}

/// One transition in the making. Its methods, spread over this folder, are the rules.
struct Step<'a> {
    state: &'a mut State,
    now: &'a ZonedDateTime,
    effects: Vec<Effect>,
}

/// The next move. The small machines at "blocked" and "green" return this too, so none of them
/// can say that the goal is met.
enum Move {
    Turn(Work),
    Wall(Wall),
}

impl Step<'_> {
    fn log(&mut self, fact: Fact) {
        self.effects.push(Effect::Log(fact));
    }

    fn warn(&mut self, text: String) {
        self.log(Fact::Warning { text });
    }

    fn today(&self) -> String {
        self.now.date().to_string()
    }

    fn run(&mut self, phase: Phase, action: Action) {
        let state = &mut *self.state;
        let is_start = phase == Phase::Starting;
        let since = match &state.guard.suspect {
            Some(suspect) => Some(suspect.before.clone()),
            None => state.trees.now.clone().filter(|_| !is_start),
        };
        // A guard compares like with like, so new patterns wait until nothing is under suspicion.
        if state.guard.suspect.is_none() && phase != Phase::Checks {
            let patterns = state.protected_patterns();
            state.guard.watch(patterns);
        }
        state.file.exposed = matches!(phase, Phase::Turn(_) | Phase::Checks);
        state.list_items.exposed |= state.file.exposed;
        state.drive.turn_withdrawn = false;
        state.phase = phase;
        self.effects.push(Effect::Run(Job {
            action,
            pinned: state.pinned_files(),
            since,
            is_start,
            protect: state.guard.patterns.clone(),
        }));
    }
}
