//! The start and the end of a turn, whatever its role.

use super::cause::Cause;
use super::job::{Action, TurnJob};
use super::state::{Judged, Suspect, Work};
use super::{Fact, Phase, Reach, State, Step, Stop, Turn, TurnRecord, prompt};
use crate::base::{limits, text};
use crate::doubt::Baseline;
use crate::snapshot::Survey;
use crate::turn::{Ending, Outcome, Role, Usage, reply};

const CHANGES_NAMED: usize = 12;
/// Snapshots are pruned once in this many turns.
const PRUNE_EVERY: u32 = 50;

impl State {
    /// The task that this work is about.
    pub fn subject<'a>(&'a self, work: &'a Work) -> Option<&'a str> {
        match work {
            Work::Build(slug) | Work::AskVerify(slug) | Work::Consult(slug) => Some(slug),
            Work::Plan | Work::Reflect => self.failed_task().map(|task| task.slug.as_str()),
            Work::Refute(_) => self.doubt_under(work)?.task.as_deref(),
            Work::Review(_) => None,
        }
    }

    /// What the builder last said, which may be a question that nobody answered.
    pub(super) fn last_account(&self) -> String {
        let last = self.builds().next_back().into_iter();
        let said = last.flat_map(|it| {
            [
                ("The builder last said", &it.summary),
                ("It says this is left", &it.left),
            ]
        });
        let said = said.filter(|(_, words)| !words.is_empty());
        Vec::from_iter(said.map(|(lead, words)| format!("{lead}: {words}"))).join("\n")
    }
}

impl Step<'_> {
    /// Starts the turn, unless a pause, the budget or a usage limit comes first.
    pub(super) fn begin(&mut self, work: Work) {
        let drive = &self.state.drive;
        let is_once = drive.rules.reach == Reach::Once && !self.state.has_doubts_in_hand();
        let enough = drive.pausing || (is_once && drive.judged > Judged::Nothing);
        if enough && !matches!(work, Work::Reflect | Work::AskVerify(_)) {
            return self.stop(Stop::Paused);
        }
        let over_budget = self.state.over_budget(Usage::default());
        if over_budget.is_some() && self.state.open_experiment().is_some() {
            self.take_experiment_back("the budget ran out");
            return self.proceed();
        }
        if let Some(cause) = (drive.rules.problem.clone().map(Cause::Broken)).or(over_budget) {
            return self.raise(cause);
        }
        let Some(fallback) = self.free_agent() else {
            return self.wait();
        };
        if let Work::Build(slug) = &work {
            self.promote(slug);
        }

        let state = &mut *self.state;
        let number = state.turns.keys().next_back().map_or(1, |last| last + 1);
        let (role, task) = (work.role(), state.subject(&work).map(String::from));
        let before = state.tree();
        let attempt = state
            .active()
            .filter(|_| role == Role::Build)
            .and_then(|task| state.attempt(task));
        let record = TurnRecord {
            number,
            role,
            task: task.clone(),
            attempt: attempt.map(|attempt| attempt.label),
            started: self.now.timestamp(),
            ended: None,
            ending: String::new(),
            summary: String::new(),
            left: String::new(),
            caveats: String::new(),
            judgement: None,
            before: before.clone(),
            after: None,
            files_changed: 0,
            changes: Vec::new(),
            green: None,
            usage: Usage::default(),
        };
        state.turns.insert(number, record);
        if state.turns.len() > limits::TURNS_KEPT {
            state.turns.pop_first();
        }
        if let Work::Build(slug) | Work::AskVerify(slug) = &work {
            state.note_build(slug, number);
        }
        state.trees.first.get_or_insert_with(|| before.clone());
        state.guard.suspect = Some(Suspect {
            before,
            turn: Some(number),
            should_not_write: false,
        });
        state.meter.spent.turns = state.meter.spent.turns.saturating_add(1);
        let held_out = state.pin.checks.iter().filter(|it| it.is_held_out());
        let lists = state.doubts.baselines.values().flat_map(Baseline::lists);
        let job = TurnJob {
            task: task.clone(),
            prompt: prompt::compose(state, &work),
            diff: prompt::trees_to_show(state, &work),
            timeout: state.time_left().min(state.drive.rules.turn_timeout),
            safety: state.pin.scope.safety.clone(),
            protected: state.protected_files(),
            held_out: held_out.cloned().collect(),
            keep: (number % PRUNE_EVERY == 1)
                .then(|| (state.snapshots_in_use(), state.guard.baseline.clone())),
            lists: lists.cloned().collect(),
            turn: Turn {
                number,
                work,
                fallback,
                notes: state.notes.len(),
            },
        };
        self.log(Fact::TurnStarted {
            turn: number,
            role,
            task,
            fallback,
        });
        self.run(Phase::Turn(job.turn.clone()), Action::Turn(Box::new(job)));
    }

    /// `survey` is `None` if it failed.
    pub(super) fn turn_ended(&mut self, turn: &Turn, outcome: &Outcome, survey: Option<&Survey>) {
        let drive = &self.state.drive;
        let asks = turn.work.role() == Role::Build
            && says_enough(&turn.work, outcome)
            && !drive.turn_withdrawn;
        let ending = match drive.stopping.is_some() || drive.turn_withdrawn {
            true => &Ending::Cancelled,
            false => &outcome.ending,
        };
        self.close_record(turn, ending, outcome, survey);
        self.charge(ending, outcome.usage);
        self.note_limits(turn, ending, outcome);
        if let Some(suspect) = &mut self.state.guard.suspect {
            suspect.should_not_write = turn.work.role().is_read_only() && !outcome.confined;
        }

        let (words, walls) = (&outcome.last_words, &mut self.state.walls);
        // What a turn asked for, or tried, stands even if it was cut short or failed.
        match &outcome.ending {
            Ending::Insisted(danger) => {
                let account = format!("After a veto, the agent still needs `{}`.", danger.action);
                walls.queue(Cause::Danger(danger.clone()).because(&account));
            }
            Ending::Tampered(path) => walls.queue(Cause::VetoIgnored(path.clone())),
            // A reflection is optional.
            Ending::Unusable(why) if turn.work != Work::Reflect => {
                walls.queue(Cause::Broken(why.clone()).because(words));
            }
            _ => {}
        }
        let changed_nothing = survey.is_some_and(|survey| survey.changes.is_empty());
        let needs_reply = self.state.doubt_under(&turn.work).is_none();
        match ending {
            Ending::Failed
                if needs_reply && changed_nothing && !says_enough(&turn.work, outcome) =>
            {
                self.failed_idle(words)
            }
            Ending::Finished | Ending::TimedOut | Ending::Failed => self.take_reply(turn, outcome),
            _ if asks => self.take_reply(turn, outcome),
            _ => {}
        }
    }

    fn take_reply(&mut self, turn: &Turn, outcome: &Outcome) {
        let retries = &mut self.state.drive.retries;
        let complained = retries.complaint.take().is_some();
        retries.failures = 0;
        let mut taken = Ok(());
        match &turn.work {
            Work::Build(slug) | Work::AskVerify(slug) => self.take_build(turn, slug, outcome),
            Work::Plan => taken = outcome.read().and_then(|plans| self.take_plans(&plans)),
            Work::Reflect => self.take_reflections(&outcome.read().unwrap_or_default()),
            Work::Consult(_) => self.take_advice(&outcome.read().unwrap_or_default()),
            Work::Review(lens) => taken = outcome.read().map(|it| self.take_review(lens, it)),
            Work::Refute(at) if self.state.doubt_under(&turn.work).is_some() => {
                self.take_excuse(*at, outcome)
            }
            Work::Refute(at) => taken = outcome.read().map(|it| self.take_refutation(*at, &it)),
        }
        if let Err(fault) = taken {
            self.complain(turn.work.role(), &fault, complained, &outcome.last_words);
        }
    }

    fn close_record(
        &mut self,
        turn: &Turn,
        ending: &Ending,
        outcome: &Outcome,
        survey: Option<&Survey>,
    ) {
        let number = turn.number;
        let Some(record) = self.state.turns.get_mut(&number) else {
            return;
        };
        let said = outcome
            .gist(turn.work.role())
            .filter(|it| !it.trim().is_empty());
        record.summary = text::line(said.as_ref().unwrap_or(&outcome.last_words), 1000);
        if let (Role::Build, Ok(reply)) = (record.role, outcome.read::<reply::Build>()) {
            record.left = text::line(&reply.unfinished.unwrap_or_default(), 600);
            record.caveats = text::line(&reply.caveats, 600);
        }
        record.usage = outcome.usage;
        record.close(self.now.timestamp(), ending_name(ending));
        survey.into_iter().for_each(|survey| record.saw(survey));
        let lasted = self.now.timestamp().duration_since(record.started);
        let seconds = lasted.as_secs().try_into().unwrap_or(0);
        let (ending, files_changed) = (record.ending.clone(), record.files_changed);
        self.log(Fact::TurnEnded {
            turn: number,
            ending,
            seconds,
            files_changed,
        });
    }
}

impl TurnRecord {
    pub(super) fn close(&mut self, at: jiff::Timestamp, ending: &str) {
        self.ended = Some(at);
        ending.clone_into(&mut self.ending);
    }

    pub(super) fn saw(&mut self, survey: &Survey) {
        self.after = Some(survey.tree.clone());
        self.files_changed = survey.changes.len();
        self.changes = survey.changes.iter().take(CHANGES_NAMED).cloned().collect();
    }
}

/// Whether a turn that failed and changed nothing still gave a reply to act on.
fn says_enough(work: &Work, outcome: &Outcome) -> bool {
    match work.role() {
        Role::Build => outcome
            .read::<reply::Build>()
            .is_ok_and(|reply| reply.blocked.is_some()),
        // The loop goes on without advice.
        Role::Consult | Role::Reflect => true,
        _ => outcome.reply.is_some(),
    }
}

fn ending_name(ending: &Ending) -> &'static str {
    match ending {
        Ending::Finished => "finished",
        Ending::TimedOut => "timed out",
        Ending::Failed | Ending::Unusable(_) => "failed",
        Ending::Limited(_) => "hit a limit",
        Ending::Insisted(_) | Ending::Tampered(_) => "vetoed",
        Ending::Cancelled => "cut short",
    }
}
