//! Why the loop stopped, in words that need no manual.

use super::{Limit, Status};
use crate::contract::{Entry, Standing};
use crate::engine::{Cause, Need};

impl Status {
    pub fn meaning(&self, cause: &Cause) -> String {
        let words = match cause {
            Cause::NoProgress(_) => {
                "Two attempts in a row left this failing in a way already seen."
            }
            Cause::NothingKept(_) => {
                "No experiment beat the first figure by more than the noise, so all were taken back."
            }
            Cause::RoundsSpent(_) => {
                let used = Limit::Rounds.usage(self);
                let most = self.terms.as_ref().and_then(|it| it.progress_rounds);
                let gains = most
                    .filter(|&most| self.gains >= most)
                    .map(|most| format!(" and all {most} of its `progress-rounds`"));
                return format!(
                    "The loop has used {used} of replanning{}, and the goal is not met.",
                    gains.unwrap_or_default()
                );
            }
            Cause::Tension(..) => {
                "Fixing one check broke another, and so did the retry. The checks may contradict each other."
            }
            Cause::Blocked(Need::Decision, _) => {
                "The agent has a question that is yours to answer."
            }
            Cause::Blocked(Need::Verification, _) => {
                "The agent knows no command that shows the task is done."
            }
            Cause::Blocked(Need::Permission, _) | Cause::Danger(_) => {
                "The next step is of a kind that always needs a person."
            }
            Cause::Parked(_) => "All other work is done. These tasks wait for your answers.",
            Cause::ForPerson(_) => {
                "All other work is done. These tasks are yours to do or to judge: then sign them off, or tick them in the list."
            }
            Cause::Cycle(_) => {
                "None of these tasks can be first. Take a `needs` marker out of one of their plans, or skip one."
            }
            Cause::PlanRefused(..) => {
                "The plan goes beyond what you approved. None of it has been built."
            }
            Cause::OutsidePaths(_) => {
                "Files outside `paths:` changed during a turn. Nothing was reverted, since the edit may be yours."
            }
            Cause::NewItems(_) => {
                "All approved work is done. New items in the list are built only if you keep them."
            }
            Cause::WhichPlans => {
                "The contract has no `## Tasks`. Choose the plans that belong to it, or resume to take none."
            }
            Cause::BranchSwitched(..) => "Another branch was checked out while the loop ran.",
            Cause::CommitRejected(_) => {
                "The work is verified and is in the working tree, but it is not committed."
            }
            Cause::CommitMixed(_) => {
                "The work is verified, but these files also hold content of yours that is not committed, and a commit cannot keep the two apart."
            }
            Cause::Unbound(_) => {
                "A check has no command that loopui can run, and loopui never guesses one."
            }
            Cause::NoVerify(_) => {
                "The task has no Verify, and the agent named no command that can fail. Add a `## Verify` section to plan.md, or say how."
            }
            Cause::Unsigned(_) => {
                "All else is done, and no command can decide this. Look at the work, then sign it off."
            }
            Cause::ProtectedChanged(_) => {
                "A protected file changed for the second time in this loop, or could not be put back."
            }
            Cause::ReadOnlyTurnWrote(_) => {
                "Files changed during a turn that was only to read. If the edit is yours, keep it."
            }
            Cause::VetoIgnored(_) => {
                "The agent tried twice to write a protected file, and was stopped. The file is unchanged."
            }
            Cause::Doubted(_) => {
                "The checks pass, but a doubt stands about how they came to. If the change is what you want, keep it."
            }
            Cause::NoWork(_) => {
                "The Verify passes, but nothing shows that the task was done. If it is done, keep it."
            }
            Cause::Blocked(Need::OtherCheck, _) => {
                "The agent holds that a check is wrong, or contradicts the goal."
            }
            Cause::TestCountFell(_) => {
                "A check passes with fewer tests than before. Some may have been deleted or skipped."
            }
            Cause::BudgetSpent(_) => match Limit::spent_budget(self) {
                Some(budget) => return format!("The loop has used {}.", budget.usage(self)),
                None => "A budget ran out. There is room in it again.",
            },
            Cause::MissingProgram(..) => {
                "Install the program, or run `loopui resume` from a shell that has it."
            }
            Cause::Flaky(_) => {
                "It keeps failing and then passing on the same files. Mend it, or add `repeat: 5` under it to make that the work."
            }
            Cause::UsageLimit(_) => "The agent's usage limit lasts longer than the loop may wait.",
            Cause::Broken(_) => {
                "Something that the loop needs does not work; `loopui doctor` may say what. After a change to PATH or a key, run `loopui resume` from that shell."
            }
            Cause::Halted(_) => {
                "The loop was halted. A turn that was cut short will be built again."
            }
            Cause::Written(_) => {
                "A person, another tool or another machine wrote this wall into the contract."
            }
        };
        words.to_owned()
    }

    /// The ledger's entries that the wall is about: those that it names, else those that fail.
    pub fn concerned(&self) -> Vec<&Entry> {
        let is_concerned = |entry: &&Entry| match self.wall.as_ref().map(|wall| &wall.cause) {
            Some(cause) if !cause.checks().is_empty() => cause.checks().contains(&&entry.id),
            Some(
                Cause::RoundsSpent(_)
                | Cause::PlanRefused(..)
                | Cause::Blocked(Need::OtherCheck, _)
                | Cause::Danger(_)
                | Cause::BudgetSpent(_)
                | Cause::Halted(_)
                | Cause::Written(_),
            ) => entry.standing == Standing::Fail,
            _ => false,
        };
        self.entries().filter(is_concerned).collect()
    }

    /// The answers given so far to the questions that the wall was raised for.
    pub fn answers(&self) -> &[String] {
        let (Some(terms), Some(&Cause::Parked(asked))) =
            (&self.terms, self.wall.as_ref().map(|it| &it.cause))
        else {
            return &[];
        };
        let given = asked.saturating_sub(self.questions.len());
        &terms.decisions[terms.decisions.len().saturating_sub(given)..]
    }

    /// The whole ledger: the checks, then the tasks that have commands of their own.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        let of_checks = self.checks.iter().map(|row| &row.entry);
        of_checks.chain(&self.task_entries)
    }

    /// Whether anything waits for the person: a wall, a fault or something held.
    pub fn needs_a_person(&self) -> bool {
        self.wall.is_some() || self.fault.is_some() || !self.held.is_empty()
    }
}
