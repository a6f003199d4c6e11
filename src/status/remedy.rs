//! The ways out of a wall: the same on the screen, in the report, in `loop-blocked.md` and in JSON.

use itertools::Itertools;

use super::{Act, Limit, Status};
use crate::base::Globs;
use crate::base::text::{count, listed};
use crate::check::Binding;
use crate::contract::{Standing, Terms};
use crate::engine::{Cause, Need};

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub act: Act,
    pub label: String,
    /// Without this or another such remedy, a drive would only come back to the wall.
    pub is_needed: bool,
}

impl Status {
    /// Those that are needed come first, and resuming last.
    pub fn remedies(&self) -> Vec<Remedy> {
        let mut offers = Vec::new();
        if !self.held.is_empty() {
            let (discard, accept) = match self.doubts.iter().any(|it| it.is_held) {
                true => (
                    "take the work back, to be built again",
                    "keep the work, and verify it again",
                ),
                false => ("take back what is held", "keep what is held"),
            };
            offers.extend([need(Act::Discard, discard), need(Act::Accept, accept)]);
        }
        if let ids @ [_, ..] = &self.unbound()[..] {
            let label = format!("give {} a command", listed(ids));
            offers.push(need(Act::Check(ids.to_vec()), label));
        }
        if let Some(wall) = &self.wall {
            offers.extend(self.for_cause(&wall.cause, wall.answer.is_some()));
            offers.extend(self.go_back());
            if self.held.is_empty() && self.unbound().is_empty() {
                offers.push(offer(Act::Resume, resuming(&wall.cause)));
            }
        }
        offers.sort_by_key(|it| !it.is_needed);
        offers.into_iter().unique_by(|it| it.act.id()).collect()
    }

    fn for_cause(&self, cause: &Cause, answered: bool) -> Vec<Remedy> {
        let hint = || Some(offer(Act::Note, "give the agent a hint"));
        let instead = || Some(offer(Act::Answer, "tell the agent what to do instead"));
        let mut ids = Vec::from_iter(self.concerned().into_iter().map(|it| it.id.clone()));
        ids.retain(|id| self.checks.iter().any(|row| row.check.id == *id));
        let label = format!("change {}", listed(&ids));
        let check = (!ids.is_empty()).then(|| offer(Act::Check(ids), label));
        let raise = |limit: Limit| {
            let label = format!("raise the {} to {}", limit.name(), limit.proposal(self));
            (limit.is_spent(self)).then(|| need(Act::Raise(limit), label))
        };
        let cap = raise(Limit::Rounds);
        let offers = match cause {
            Cause::NoProgress(_) => vec![cap, hint(), check, self.widen(&[])],
            Cause::NothingKept(_) => vec![cap, Limit::spent_budget(self).and_then(raise), hint()],
            Cause::RoundsSpent(_) => vec![cap, hint(), check],
            Cause::Tension(..) => vec![
                cap,
                Some(offer(Act::Answer, "say how both can hold")),
                check,
            ],
            Cause::Blocked(asks, _) => {
                let label = match asks {
                    Need::Decision | Need::OtherCheck => "answer the agent",
                    Need::Permission => "tell the agent what to do instead",
                    Need::Verification => "say how to verify it",
                };
                let check = check.filter(|_| *asks == Need::OtherCheck);
                let is_needed = !answered && self.notes.is_empty() && check.is_none();
                let answer = Remedy {
                    is_needed,
                    ..offer(Act::Answer, label)
                };
                vec![check, Some(answer)]
            }
            Cause::Parked(_) | Cause::ForPerson(_) => {
                let (asked, theirs) = (self.questions.len(), &self.for_person);
                let sign_off = need(
                    Act::SignOff(theirs.clone()),
                    format!("sign off {}", listed(theirs)),
                );
                let answer = match asked > theirs.len() {
                    true => need(Act::Answer, format!("answer {}", count(asked, "question"))),
                    false => offer(Act::Answer, "say how the agent can do or verify it"),
                };
                vec![
                    (asked > 0).then_some(answer),
                    (!theirs.is_empty()).then_some(sign_off),
                ]
            }
            Cause::PlanRefused(_, paths) => vec![self.widen(paths), instead()],
            Cause::OutsidePaths(paths) => vec![self.widen(paths), hint()],
            Cause::WhichPlans => vec![
                self.lacks_members()
                    .then(|| offer(Act::Plans, "choose the loop's plans")),
            ],
            Cause::Danger(danger) => {
                let allowed = |terms: &Terms| terms.scope.safety.allowed.contains(&danger.action);
                let allow = need(Act::Allow(danger.action.clone()), "allow this one action");
                vec![
                    (!self.terms.iter().any(allowed)).then_some(allow),
                    instead(),
                ]
            }
            Cause::NoVerify(_) => vec![Some(offer(Act::Answer, "say how to verify it"))],
            Cause::Unsigned(_) => {
                let ids = self.unsigned();
                let label = format!("sign off {}", listed(&ids));
                vec![
                    (!ids.is_empty()).then(|| need(Act::SignOff(ids), label)),
                    check,
                ]
            }
            Cause::BudgetSpent(_) => vec![Limit::spent_budget(self).and_then(raise)],
            Cause::Unbound(_) | Cause::MissingProgram(..) | Cause::Flaky(_) => vec![check],
            Cause::ProtectedChanged(_)
            | Cause::ReadOnlyTurnWrote(_)
            | Cause::VetoIgnored(_)
            | Cause::TestCountFell(_)
            | Cause::Doubted(_)
            | Cause::NoWork(_)
            | Cause::Halted(_) => vec![hint()],
            Cause::Written(_) => vec![Some(offer(Act::Answer, "record a decision"))],
            Cause::CommitMixed(_) if self.held.is_empty() => [
                (true, "commit these files, with your changes"),
                (false, "commit the rest, and leave these uncommitted"),
            ]
            .map(|(commit, label)| Some(offer(Act::MixedFiles { commit }, label)))
            .into(),
            Cause::NewItems(_)
            | Cause::Cycle(_)
            | Cause::CommitMixed(_)
            | Cause::BranchSwitched(..)
            | Cause::CommitRejected(_)
            | Cause::UsageLimit(_)
            | Cause::Broken(_) => Vec::new(),
        };
        offers.into_iter().flatten().collect()
    }

    /// What it takes for the scope to allow `paths`, if it does not yet.
    fn widen(&self, paths: &[String]) -> Option<Remedy> {
        let scope = &self.terms.as_ref()?.scope;
        let covers =
            |pattern: &&String| paths.iter().any(|path| Globs::new([pattern]).matches(path));
        let protecting: Vec<_> = scope.protect.iter().filter(covers).cloned().collect();
        let is_limited = !scope.paths.is_empty();
        let allowed = Globs::new(&scope.paths);
        if !protecting.is_empty() {
            let label = format!("stop protecting {}", listed(&protecting));
            Some(need(Act::Widen(protecting), label))
        } else if is_limited && paths.iter().any(|path| !allowed.matches(path)) {
            Some(need(
                Act::Widen(paths.to_vec()),
                format!("widen the scope to {}", listed(paths)),
            ))
        } else {
            (is_limited && paths.is_empty())
                .then(|| offer(Act::Widen(Vec::new()), "widen the scope"))
        }
    }

    /// To the latest turn with more checks green than now, else to a check's best score.
    fn go_back(&self) -> Option<Remedy> {
        let greenest = self
            .turns
            .iter()
            .max_by_key(|turn| turn.green)
            .and_then(|turn| {
                let green = turn.green.filter(|&green| green > self.passing())?;
                Some((turn.number, format!("{green}/{} green", self.checks.len())))
            });
        let best = self.checks.iter().find_map(|row| {
            let best = row
                .best
                .as_ref()
                .filter(|best| Some(best.score) < row.score)?;
            Some((best.turn, format!("{}: {}", row.check.id, best.score)))
        });
        let (turn, then) = greenest.or(best)?;
        let mut later = self.turns.iter().filter(|it| it.number > turn);
        let next = later.find(|it| it.files_changed > 0)?.number;
        let place = if turn == 0 {
            "the start".to_owned()
        } else {
            format!("turn {turn}")
        };
        Some(offer(
            Act::Back(next),
            format!("go back to {place} ({then})"),
        ))
    }

    pub fn unbound(&self) -> Vec<String> {
        let rows = self.checks.iter().map(|row| &row.check);
        let unbound = rows.filter(|check| matches!(check.binding, Binding::Unbound(_)));
        unbound.map(|check| check.id.clone()).collect()
    }

    /// The checks that wait for a person's judgement.
    pub fn unsigned(&self) -> Vec<String> {
        let open = self.checks.iter().filter(|row| {
            row.check.binding == Binding::External
                && row.entry.standing != Standing::Pass
                && !self.signing.contains(&row.check.id)
        });
        open.map(|row| row.check.id.clone()).collect()
    }

    /// Whether the person has yet to say which plans in the backlog are this loop's.
    pub fn lacks_members(&self) -> bool {
        self.terms.as_ref().is_some_and(|it| it.tasks.is_none()) && !self.other_plans.is_empty()
    }
}

fn resuming(cause: &Cause) -> String {
    match cause {
        Cause::BranchSwitched(from, _) => format!("switch back to {from}, then resume"),
        Cause::CommitRejected(_) => "mend what git objects to, then resume".into(),
        Cause::CommitMixed(_) => "commit or remove your part, then resume".into(),
        Cause::UsageLimit(_) => "resume once the limit has reset".into(),
        Cause::MissingProgram(..) | Cause::Broken(_) | Cause::Flaky(_) => {
            "mend it, then resume".into()
        }
        _ => "resume".into(),
    }
}

fn offer(act: Act, label: impl Into<String>) -> Remedy {
    Remedy {
        act,
        label: label.into(),
        is_needed: false,
    }
}

fn need(act: Act, label: impl Into<String>) -> Remedy {
    Remedy {
        is_needed: true,
        ..offer(act, label)
    }
}
