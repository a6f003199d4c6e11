//! The loop's rules. No I/O and no clock: events and the time go in, effects come out.
//!
//! One job is in hand at a time, and each ends with a survey of the project's files. When it comes
//! back the guards look at that survey, and `decide` picks the next job from the state alone, so a
//! start after a crash takes the same path as any other step.

mod budget;
mod build;
mod checks;
mod commit;
mod control;
mod count;
mod decide;
mod edit;
mod fact;
mod guard;
mod held;
mod judge;
mod ladder;
mod merge;
mod obstacle;
mod patience;
mod polish;
mod record;
mod replan;
mod request;
mod review;
mod scope;
mod state;
#[cfg(test)]
mod tests;
mod turn;

use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};

pub use fact::{Fact, Logged};
pub use obstacle::Hitch;
pub use record::{Finding, FindingState, Question, Regression, TurnRecord};
pub use request::{Amendment, Order, Reach, Resume, Rules, Settle, Stop};
pub use review::GATE;
pub use state::{Phase, State, Turn, Work};

use crate::base::{Error, Result};
use crate::check::{Check, Verdict};
use crate::contract::Fault;
use crate::snapshot::{Survey, Tree};
use crate::task::{Draft, Shelf};
use crate::turn::{Outcome, Usage};

#[derive(Clone, Debug)]
pub enum Event {
    /// A person asks for something.
    Order(Order),
    /// `loop.md` holds a text that loopui has not seen, or is gone.
    Edited(Option<String>),
    /// `loop.md` cannot be read as text.
    Unreadable(Fault),
    /// The files agree with the state, and `loop.md` holds this text.
    Projected(String),
    /// The task files, as they stand.
    Shelved(Shelf),
    /// What the task list has gained.
    Listed(Vec<Draft>),
    /// What the turn in hand has used so far.
    Used(Usage),
    Finished(Result<Finish>),
    /// The last supervisor died during a drive, and all that it started has ended.
    Recovered,
}

#[derive(Clone, Debug)]
pub struct Finish {
    pub product: Product,
    pub survey: Survey,
}

#[derive(Clone, Debug)]
pub enum Product {
    Nothing,
    /// The snapshot to survey against is gone, so the survey shows no changes.
    Forgotten,
    Turn(Outcome),
    Verdicts(Vec<(String, Verdict)>),
    /// Where the versions that were replaced are saved.
    PutBack(Vec<String>),
    Restored,
    /// The error is git's refusal, in its words.
    Committed(Result<(), String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Do the job, survey the project against `since`, and answer with [`Event::Finished`].
    Run {
        job: Job,
        since: Option<Tree>,
        protect: Vec<String>,
    },
    /// Cut the job in hand short. It still finishes.
    Cancel,
    Log(Fact),
    Stop(Stop),
    /// The order is not carried out, and the state is as it was.
    Refuse(Error),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Survey,
    Turn {
        turn: Turn,
        timeout: Duration,
    },
    Checks(Vec<Check>),
    Wait(Timestamp),
    /// Protected files, each with the fingerprint that it should have.
    PutBack(Vec<(String, Option<String>)>),
    /// Gives `paths` their content in `tree`, and puts back `protected`.
    Restore {
        tree: Tree,
        paths: Vec<String>,
        protected: Vec<(String, Option<String>)>,
    },
    Commit {
        paths: Vec<String>,
        message: String,
    },
}

pub fn step(state: &mut State, now: &ZonedDateTime, event: Event) -> Vec<Effect> {
    let mut step = Step {
        state,
        now,
        effects: Vec::new(),
    };
    match event {
        Event::Order(order) => {
            if let Err(error) = step.obey(order) {
                step.effects.push(Effect::Refuse(error));
            }
        }
        Event::Edited(text) => step.edited(text),
        Event::Unreadable(fault) => step.faulted(fault),
        Event::Projected(text) => step.projected(text),
        Event::Shelved(shelf) => step.shelved(shelf),
        Event::Listed(items) => step.listed(items),
        Event::Used(usage) => step.used(usage),
        Event::Finished(finish) => step.finished(finish),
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

    fn run(&mut self, phase: Phase, job: Job) {
        let state = &mut *self.state;
        let since = match &state.guard.suspect {
            Some(suspect) => Some(suspect.before.clone()),
            None => state.tree.clone().filter(|_| phase != Phase::Starting),
        };
        // A guard compares like with like, so new patterns wait until nothing is under suspicion.
        if state.guard.suspect.is_none() && !matches!(phase, Phase::Checks(_)) {
            let patterns = state.protected_patterns();
            state.guard.watch(patterns);
        }
        let protect = state.guard.patterns.clone();
        state.file.exposed = matches!(phase, Phase::Turn(_) | Phase::Checks(_));
        state.phase = phase;
        self.effects.push(Effect::Run {
            job,
            since,
            protect,
        });
    }
}
