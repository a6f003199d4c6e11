//! What either kind of form has in hand: errands sent, results of trials, and a word to the person.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Output;
use super::brief::{Brief, Stage};
use super::errand::{Answer, Errand, Job, News, Survey, Ticket};
use super::reply::Reply;
use super::trial::{self, Standing, Trial};
use crate::base::{Error, text};
use crate::check::Check;
use crate::shell::safety::Policy;

#[derive(Default)]
pub struct Desk {
    pub outputs: Vec<Output>,
    pub survey: Option<Survey>,
    /// Shown until the next key.
    pub notice: Option<String>,
    /// Like the notice, but it goes when the wait is over.
    plea: Option<&'static str>,
    /// The text of a dialog that waits for the person in the agent's pane.
    pub dialog: Option<String>,
    /// The running check's last line.
    pub output: String,
    turn: Option<(Ticket, Stage)>,
    /// The keys of the checks that are being tried.
    trying: Vec<(Ticket, String)>,
    trials: HashMap<String, Trial>,
    /// The last key, and the warning that it brought.
    warned: Option<(String, String)>,
}

/// An answer that the form has to act on.
pub enum Delivery {
    Reply(Stage, Reply),
    TrialsEnded,
    Failed(Ticket),
    News(Ticket, News),
}

impl Desk {
    pub fn send(&mut self, job: Job) -> Ticket {
        // Unique across forms: an errand's answer can arrive after the next form has opened.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let ticket = NEXT.fetch_add(1, Ordering::Relaxed);
        self.outputs.push(Output::Errand(Errand { ticket, job }));
        ticket
    }

    pub fn say(&mut self, notice: impl Into<String>) {
        self.notice = Some(notice.into());
    }

    pub fn say_while_busy(&mut self, plea: &'static str) {
        self.plea = Some(plea);
    }

    /// What the person is told just now.
    pub fn word(&self) -> Option<&str> {
        self.notice
            .as_deref()
            .or(self.plea.filter(|_| self.is_busy()))
    }

    pub fn has_agent(&self) -> bool {
        self.survey
            .as_ref()
            .is_some_and(|survey| survey.inquirer.is_ok())
    }

    /// Begins a turn in place of any other, if there is an agent.
    pub fn ask(&mut self, brief: Brief, policy: &Policy) {
        if self.turn.is_some() {
            self.cancel();
        }
        if self.has_agent() {
            let stage = brief.stage;
            self.turn = Some((self.send(Job::Ask(brief, policy.clone())), stage));
        }
    }

    pub fn stage(&self) -> Option<Stage> {
        self.turn.map(|(_, stage)| stage)
    }

    pub fn is_trying(&self) -> bool {
        !self.trying.is_empty()
    }

    /// The check waits for those before it.
    pub fn is_queued(&self, check: &Check) -> bool {
        self.trying
            .first()
            .is_some_and(|first| Some(&first.1) != trial::key(check).as_ref())
    }

    pub fn is_busy(&self) -> bool {
        self.turn.is_some() || self.is_trying()
    }

    pub fn cancel(&mut self) {
        if self.is_busy() {
            self.outputs.push(Output::Cancel);
        }
        self.turn = None;
        self.dialog = None;
        self.trying.clear();
    }

    pub fn trial(&self, check: &Check) -> Option<&Trial> {
        self.trials.get(&trial::key(check)?)
    }

    pub fn standing(&self, check: &Check, policy: &Policy) -> Standing {
        let key = trial::key(check);
        if self
            .trying
            .iter()
            .any(|(_, trying)| Some(trying) == key.as_ref())
        {
            return Standing::Running;
        }
        Standing::of(check, self.trial(check), policy)
    }

    /// Runs those of `checks` that have not run yet and are not flagged.
    pub fn red_check<'a>(&mut self, checks: impl Iterator<Item = &'a Check>, policy: &Policy) {
        let untried = checks.filter(|check| self.standing(check, policy) == Standing::Untried);
        self.run(untried.cloned().collect(), true);
    }

    /// Runs a check at the person's request. A flagged one takes two requests.
    pub fn try_now(&mut self, check: &Check, policy: &Policy, key: &str, often: bool) {
        match self.standing(check, policy) {
            Standing::Running => {}
            Standing::External => self.say("You judge this check: there is nothing to run."),
            Standing::Broken(why) if check.probe().is_none() => {
                self.say(format!("It cannot run: {why}"))
            }
            _ if self.insists(check, policy, key) => self.run(vec![check.clone()], often),
            _ => {}
        }
    }

    /// True if the check is not flagged, or if `key` has been pressed for it twice in a row.
    pub fn insists(&mut self, check: &Check, policy: &Policy, key: &str) -> bool {
        let Some(danger) = trial::danger(check, policy) else {
            return true;
        };
        let (action, class) = (danger.action, danger.class);
        self.confirms(
            key,
            &format!("`{action}` is an always-halt action ({class})."),
        )
    }

    /// True if `key` has been pressed twice in a row; the first press shows the warning.
    pub fn confirms(&mut self, key: &str, warning: &str) -> bool {
        let request = (key.to_owned(), warning.to_owned());
        if self.warned.take().as_ref() == Some(&request) {
            return true;
        }
        self.warned = Some(request);
        self.say(format!("{warning} Press {key} again if you mean it."));
        false
    }

    /// To be called with each key's name, before it acts.
    pub fn pressed(&mut self, key: &str) {
        (self.notice, self.plea) = (None, None);
        self.warned.take_if(|request| request.0 != key);
    }

    fn run(&mut self, checks: Vec<Check>, often: bool) {
        if checks.is_empty() {
            return;
        }
        let keys: Vec<String> = checks.iter().filter_map(trial::key).collect();
        let ticket = self.send(Job::Try { checks, often });
        self.trying
            .extend(keys.into_iter().map(|key| (ticket, key)));
        self.output.clear();
    }

    /// Files an answer away, and hands on what the form itself must know.
    pub fn receive(&mut self, Answer { ticket, news }: Answer) -> Option<Delivery> {
        let stage = self.turn.filter(|turn| turn.0 == ticket).map(|turn| turn.1);
        let tries = self.trying.iter().any(|trying| trying.0 == ticket);
        match *news {
            News::NeedsYou(dialog) if stage.is_some() => self.dialog = dialog,
            News::Replied(reply) => {
                let stage = stage?;
                (self.turn, self.dialog) = (None, None);
                return Some(Delivery::Reply(stage, reply));
            }
            News::Output(output) if tries => {
                let last = output.lines().rfind(|line| !line.trim().is_empty());
                self.output = text::line(last.unwrap_or_default(), 200);
            }
            News::Tried(check, trial) if tries => {
                let key = trial::key(&check)?;
                self.trying.retain(|trying| trying.1 != key);
                self.trials.insert(key, trial);
                self.output.clear();
                return (!self.is_trying()).then_some(Delivery::TrialsEnded);
            }
            News::Ended(result) => {
                self.trying.retain(|trying| trying.0 != ticket);
                if stage.is_some() {
                    (self.turn, self.dialog) = (None, None);
                }
                let error = result.err()?;
                match stage {
                    Some(_) => self.say(format!("{}. You can go on by hand.", describe(&error))),
                    None => self.say(describe(&error)),
                }
                return Some(Delivery::Failed(ticket));
            }
            News::NeedsYou(_) | News::Output(_) | News::Tried(..) => {}
            news => return Some(Delivery::News(ticket, news)),
        }
        None
    }
}

/// An error and its next step, in one sentence.
pub fn describe(error: &Error) -> String {
    let message = error.message.trim_end_matches('.');
    match &error.hint {
        Some(hint) => format!("{message}; {}", hint.trim_end_matches('.')),
        None => message.to_owned(),
    }
}
