//! What both forms keep: I/O under way, the results of trials, and a notice for the person.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Output;
use super::io::{FormAgent, IoRequest, IoResponse, IoResult, Operation, ProjectInfo, RequestId};
use super::prompt::{Stage, StagePrompt};
use super::trial::{self, Trial, TrialStatus};
use crate::base::{Error, text};
use crate::check::Check;
use crate::keys::{Action, FormAction, Keymap};
use crate::shell::safety::Policy;

#[derive(Default)]
pub struct FormState {
    pub keymap: Keymap,
    pub outputs: Vec<Output>,
    pub info: Option<ProjectInfo>,
    pub agent: FormAgent,
    /// The request that must end before the form takes keys again.
    pub awaited: Option<RequestId>,
    /// Shown until the next key.
    notice: Option<String>,
    /// The notice also goes once nothing is running.
    notice_is_about_waiting: bool,
    /// The text of a dialog that waits for the person in the agent's pane.
    pub dialog: Option<String>,
    /// The running check's last line.
    pub output: String,
    turn: Option<(RequestId, Stage)>,
    /// The keys of the checks that are being tried.
    trying: Vec<(RequestId, String)>,
    trials: HashMap<String, Trial>,
    /// The name of the last key, and the warning that it brought.
    last_key: String,
    warning: Option<String>,
}

/// An action that a page offers, and what it means there.
#[derive(Clone, Copy)]
pub struct PageKey {
    pub action: Action,
    pub meaning: &'static str,
    pub in_footer: bool,
}

impl PageKey {
    pub fn new(action: impl Into<Action>, meaning: &'static str) -> Self {
        Self {
            action: action.into(),
            meaning,
            in_footer: true,
        }
    }

    /// One that only the help lists.
    pub fn quiet(action: impl Into<Action>, meaning: &'static str) -> Self {
        Self {
            in_footer: false,
            ..Self::new(action, meaning)
        }
    }
}

impl FormState {
    pub fn new(keymap: &Keymap) -> Self {
        Self {
            keymap: keymap.clone(),
            ..Self::default()
        }
    }

    /// The key to name in a message.
    pub fn key(&self, action: FormAction) -> String {
        self.keymap.name(action.into())
    }

    pub fn close(&mut self, output: Output) {
        self.cancel();
        self.outputs.push(output);
    }

    pub fn send(&mut self, operation: Operation) -> RequestId {
        // Unique across forms: a response can arrive after the next form has opened.
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        let agent = self.agent.clone();
        self.outputs.push(Output::Io(IoRequest {
            id,
            operation,
            agent,
        }));
        id
    }

    /// The form takes no keys until this has been answered.
    pub fn send_and_wait(&mut self, operation: Operation) {
        self.awaited = Some(self.send(operation));
    }

    pub fn say(&mut self, notice: impl Into<String>) {
        (self.notice, self.notice_is_about_waiting) = (Some(notice.into()), false);
    }

    /// Says that something is still going on, and how to skip it.
    pub fn ask_to_wait(&mut self, why: &str) {
        let skip = self.key(FormAction::Skip);
        self.say(format!("{why} Wait, or press {skip} to go on without it."));
        self.notice_is_about_waiting = true;
    }

    pub fn notice(&self) -> Option<&str> {
        self.notice
            .as_deref()
            .filter(|_| !self.notice_is_about_waiting || self.is_busy())
    }

    /// Whether the agent could be asked just now.
    pub fn can_ask(&self) -> bool {
        self.has_agent() && !self.is_busy()
    }

    pub fn has_agent(&self) -> bool {
        self.info.as_ref().is_some_and(|info| info.inquirer.is_ok())
    }

    /// Begins a turn in place of any other, if there is an agent.
    pub fn ask(&mut self, prompt: StagePrompt, policy: &Policy) {
        if self.turn.is_some() {
            self.cancel();
        }
        if self.has_agent() {
            let stage = prompt.stage;
            self.turn = Some((self.send(Operation::Ask(prompt, policy.clone())), stage));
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

    pub fn trial_status(&self, check: &Check, policy: &Policy) -> TrialStatus {
        let key = trial::key(check);
        if self
            .trying
            .iter()
            .any(|(_, trying)| Some(trying) == key.as_ref())
        {
            return TrialStatus::Running;
        }
        TrialStatus::of(check, self.trial(check), policy)
    }

    /// Runs those of `checks` that have not run yet and are not flagged.
    pub fn try_untried<'a>(&mut self, checks: impl Iterator<Item = &'a Check>, policy: &Policy) {
        let untried =
            checks.filter(|check| self.trial_status(check, policy) == TrialStatus::Untried);
        self.run(untried.cloned().collect(), true);
    }

    /// Runs a check at the person's request. A flagged one takes two requests.
    pub fn try_now(&mut self, check: &Check, policy: &Policy, often: bool) {
        match self.trial_status(check, policy) {
            TrialStatus::Running => {}
            TrialStatus::External => self.say("You judge this check: there is nothing to run."),
            TrialStatus::Broken(why) if check.probe().is_none() => {
                self.say(format!("It cannot run: {why}"))
            }
            _ if self.may_run(check, policy) => self.run(vec![check.clone()], often),
            _ => {}
        }
    }

    /// True if the check is not flagged, or if the same key has been pressed for it twice in a row.
    pub fn may_run(&mut self, check: &Check, policy: &Policy) -> bool {
        trial::danger(check, policy).is_none_or(|danger| self.confirms(&trial::warning(&danger)))
    }

    /// True if the same key has been pressed twice in a row; the first press shows the warning.
    pub fn confirms(&mut self, warning: &str) -> bool {
        if self.warning.take().as_deref() == Some(warning) {
            return true;
        }
        self.warning = Some(warning.to_owned());
        self.say(format!(
            "{warning} Press {} again if you mean it.",
            self.last_key
        ));
        false
    }

    /// To be called with each key's name, before it acts.
    pub fn pressed(&mut self, key: String) {
        self.warning.take_if(|_| key != self.last_key);
        (self.notice, self.last_key) = (None, key);
    }

    fn run(&mut self, checks: Vec<Check>, often: bool) {
        if checks.is_empty() {
            return;
        }
        let keys: Vec<String> = checks.iter().filter_map(trial::key).collect();
        let id = self.send(Operation::Try { checks, often });
        self.trying.extend(keys.into_iter().map(|key| (id, key)));
        self.output.clear();
    }

    /// Begins a trial that belongs to no single check, such as the sandbox's.
    pub fn begin_trial(&mut self, operation: Operation) {
        let id = self.send(operation);
        self.trying.push((id, String::new()));
        self.output.clear();
    }

    /// Records a response, and returns its result if the form has to act on it: a reply that it
    /// still waits for, the last of the trials, a failure, or something that was read.
    pub fn receive(&mut self, IoResponse { id, result }: IoResponse) -> Option<IoResult> {
        let is_turn = self.turn.is_some_and(|turn| turn.0 == id);
        let tries = self.trying.iter().any(|trying| trying.0 == id);
        if is_turn && matches!(*result, IoResult::Replied(..) | IoResult::Ended(_)) {
            (self.turn, self.dialog) = (None, None);
        }
        let matters = match &*result {
            IoResult::NeedsYou(dialog) if is_turn => {
                self.dialog.clone_from(dialog);
                false
            }
            IoResult::Replied(..) => is_turn,
            IoResult::Output(output) if tries => {
                let last = output.lines().rfind(|line| !line.trim().is_empty());
                self.output = text::line(last.unwrap_or_default(), 200);
                false
            }
            IoResult::Tried(check, trial) if tries => {
                let key = trial::key(check)?;
                self.trying.retain(|trying| trying.1 != key);
                self.trials.insert(key, trial.clone());
                self.output.clear();
                !self.is_trying()
            }
            IoResult::TriedSandbox(_) => tries,
            IoResult::Ended(result) => {
                self.trying.retain(|trying| trying.0 != id);
                let error = describe(result.as_ref().err()?);
                self.awaited.take_if(|awaited| *awaited == id);
                self.say(if is_turn {
                    error + ". You can go on by hand."
                } else {
                    error
                });
                true
            }
            IoResult::NeedsYou(_) | IoResult::Output(_) | IoResult::Tried(..) => false,
            _ => true,
        };
        matters.then_some(*result)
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
