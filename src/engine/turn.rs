//! The start and the end of a turn, whatever its role.

use super::guard::Suspect;
use super::obstacle::Obstacle;
use super::{Fact, Job, Phase, Reach, State, Step, Stop, Turn, TurnRecord, Work};
use crate::base::{limits, text};
use crate::contract::WallKind;
use crate::snapshot::Survey;
use crate::turn::{Ending, Outcome, Role, Usage, reply};

const CHANGES_NAMED: usize = 12;

impl State {
    /// The task that this work is about.
    pub fn subject<'a>(&'a self, work: &'a Work) -> Option<&'a str> {
        match work {
            Work::Build(slug) | Work::AskVerify(slug) | Work::Consult(slug) => Some(slug),
            Work::Plan | Work::Reflect => self.failed_task().map(|task| task.slug.as_str()),
            Work::Review(_) | Work::Refute(_) => None,
        }
    }

    /// What the builder last said, which may be a question that nobody answered.
    pub(super) fn last_account(&self) -> String {
        let last = self
            .turns
            .values()
            .rev()
            .find(|turn| turn.role == Role::Build);
        let summary = last
            .map(|turn| turn.summary.as_str())
            .filter(|summary| !summary.is_empty());
        summary
            .map(|summary| format!("The builder last said: {summary}"))
            .unwrap_or_default()
    }
}

impl Step<'_> {
    /// Starts the turn, unless a pause, the budget or a usage limit comes first.
    pub(super) fn begin(&mut self, work: Work) {
        let drive = &self.state.drive;
        let enough = drive.pausing || (drive.rules.reach == Reach::Once && drive.judged_a_build);
        if enough && !matches!(work, Work::Reflect | Work::AskVerify(_)) {
            return self.stop(Stop::Paused);
        }
        let problem = drive
            .rules
            .problem
            .as_ref()
            .map(|problem| Obstacle::new(WallKind::BlockedHealth, problem));
        if let Some(obstacle) = problem.or_else(|| self.state.over_budget(Usage::default())) {
            return self.raise(obstacle);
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
        let before = state.tree.clone().unwrap_or_default();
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
        state.first_tree.get_or_insert_with(|| before.clone());
        state.guard.suspect = Some(Suspect::turn(number, before));
        state.patience.notes_given = state.notes.len();
        state.meter.spent.turns = state.meter.spent.turns.saturating_add(1);
        let timeout = state.time_left().min(state.drive.rules.turn_timeout);
        self.log(Fact::TurnStarted {
            turn: number,
            role,
            task,
            fallback,
        });
        let turn = Turn {
            number,
            work,
            fallback,
        };
        self.run(Phase::Turn(turn.clone()), Job::Turn { turn, timeout });
    }

    pub(super) fn may_reflect(&mut self) -> bool {
        let state = &*self.state;
        let has_subject = state.failed_task().is_some() || !state.failing().is_empty();
        has_subject && state.over_budget(Usage::default()).is_none() && self.free_agent().is_some()
    }

    pub(super) fn turn_ended(&mut self, turn: &Turn, outcome: &Outcome, survey: &Survey) {
        let cut_short = self.state.drive.stopping.is_some();
        let ending = if cut_short {
            &Ending::Cancelled
        } else {
            &outcome.ending
        };
        self.close_record(turn.number, ending, outcome, survey);
        self.charge(ending, outcome.usage);
        self.note_limits(turn, ending, outcome);
        if let Some(suspect) = &mut self.state.guard.suspect {
            suspect.should_not_write = turn.work.role().is_read_only() && !outcome.confined;
        }

        let words = &outcome.last_words;
        let obstacle = match ending {
            Ending::Cancelled | Ending::Limited(_) => None,
            // A reflection is optional, so nothing about it stands in for the wall that is due.
            _ if turn.work == Work::Reflect => {
                self.take_reflections(&outcome.read().unwrap_or_default());
                None
            }
            Ending::Unusable(why) => {
                Some(Obstacle::new(WallKind::BlockedHealth, why).because(words))
            }
            Ending::Insisted(danger) => Some(Obstacle::safety(
                danger.clone(),
                "After a veto, the agent still",
            )),
            Ending::Tampered(path) => {
                let account =
                    "The agent tried to write to it again after a veto. The file is unchanged.";
                Some(Obstacle::new(WallKind::Tamper, path).because(account))
            }
            Ending::Failed if survey.changes.is_empty() && !says_enough(&turn.work, outcome) => {
                self.strike(words)
            }
            Ending::Finished | Ending::TimedOut | Ending::Failed => self.take_reply(turn, outcome),
        };
        if obstacle.is_some() {
            self.state.due = obstacle;
        }
    }

    fn take_reply(&mut self, turn: &Turn, outcome: &Outcome) -> Option<Obstacle> {
        self.state.patience.strikes = 0;
        let taken = match &turn.work {
            Work::Build(slug) | Work::AskVerify(slug) => Ok(self.take_build(turn, slug, outcome)),
            Work::Plan => outcome.read().and_then(|plans| self.take_plans(&plans)),
            Work::Consult(_) => {
                self.take_advice(&outcome.read().unwrap_or_default());
                Ok(None)
            }
            Work::Review(lens) => outcome
                .read()
                .map(|review| self.take_review(lens, review))
                .map(|()| None),
            Work::Refute(index) => outcome
                .read()
                .map(|reply| self.take_refutation(*index, &reply))
                .map(|()| None),
            Work::Reflect => Ok(None),
        };
        match taken {
            Ok(obstacle) => {
                self.state.patience.complaint = None;
                obstacle
            }
            Err(fault) => self.complain(turn.work.role(), &fault, &outcome.last_words),
        }
    }

    fn close_record(&mut self, number: u32, ending: &Ending, outcome: &Outcome, survey: &Survey) {
        let Some(record) = self.state.turns.get_mut(&number) else {
            return;
        };
        let said = outcome.read::<reply::Build>().map(|reply| reply.summary);
        let said = said.ok().filter(|summary| !summary.is_empty());
        record.summary = text::line(said.as_ref().unwrap_or(&outcome.last_words), 500);
        record.usage = outcome.usage;
        record.close(self.now.timestamp(), ending_name(ending), survey);
        let seconds = self
            .now
            .timestamp()
            .duration_since(record.started)
            .as_secs()
            .max(0)
            .unsigned_abs();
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
    pub(super) fn close(&mut self, at: jiff::Timestamp, ending: &str, survey: &Survey) {
        self.ended = Some(at);
        ending.clone_into(&mut self.ending);
        self.saw(survey);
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
        // The ladder goes on without advice.
        Role::Consult => true,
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
