//! The ways out of a wall: the same on the screen, in the report, in `loop-blocked.md` and in JSON.

use super::{Limit, Status};
use crate::base::text::{count, listed};
use crate::base::{Error, Globs, Result};
use crate::check::Binding;
use crate::contract::{Standing, Terms, patterns};
use crate::engine::{Amendment, Cause, Need, Resume, Settle};

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub act: Act,
    pub label: String,
    /// Without this or another such remedy, a drive would only come back to the wall.
    pub is_needed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Discard,
    Accept,
    Raise(Limit),
    /// With the patterns to allow.
    Widen(Vec<String>),
    Allow(String),
    Answer,
    Note,
    SignOff(Vec<String>),
    /// Gives one of these checks another command.
    Check(Vec<String>),
    Plans,
    /// Commits the files that hold both the task's changes and the person's, or leaves them out.
    MixedFiles {
        commit: bool,
    },
    /// Takes back this turn and those after it.
    Back(u32),
    Resume,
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
        let mut seen = std::collections::BTreeSet::new();
        offers.retain(|it| seen.insert(it.act.id()));
        offers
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
                let label = format!("sign off {}", listed(&self.unsigned()));
                vec![
                    (!self.unsigned().is_empty())
                        .then(|| need(Act::SignOff(self.unsigned()), label)),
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

impl Act {
    pub fn id(&self) -> &'static str {
        match self {
            Self::Discard => "discard",
            Self::Accept => "accept",
            Self::Raise(_) => "raise",
            Self::Widen(_) => "widen",
            Self::Allow(_) => "allow",
            Self::Answer => "answer",
            Self::Note => "note",
            Self::SignOff(_) => "sign-off",
            Self::Check(_) => "check",
            Self::Plans => "plans",
            Self::MixedFiles { commit: true } => "commit",
            Self::MixedFiles { commit: false } => "leave-out",
            Self::Back(_) => "back",
            Self::Resume => "resume",
        }
    }

    /// What follows `loopui` in the command that takes this remedy.
    pub fn arguments(&self, status: &Status) -> String {
        let answer = |text: &str| {
            let wall = status.wall.as_ref().map_or("", |wall| &wall.id);
            format!("answer {wall} {}{text}", self.id())
        };
        let command = match self {
            Self::Discard | Self::Accept => return format!("resume --{}", self.id()),
            Self::Resume => "resume".to_owned(),
            Self::SignOff(ids) => format!("resume --sign-off {}", ids.join(" --sign-off ")),
            Self::Answer if status.questions.is_empty() => "resume --note \"…\"".to_owned(),
            Self::Answer | Self::Note => answer(" \"…\""),
            Self::Check(ids) => answer(&format!(" \"{}: COMMAND\"", ids[0])),
            Self::MixedFiles { .. } => answer(""),
            Self::Plans => answer(" \"SLUG, …\""),
            Self::Widen(paths) if paths.is_empty() => answer(" \"PATH, …\""),
            Self::Widen(_) if status.held.edit.is_none() => return answer(""),
            Self::Raise(_) | Self::Widen(_) | Self::Allow(_) | Self::Back(_) => answer(""),
        };
        command
            + if status.held.is_empty() {
                ""
            } else {
                " --discard"
            }
    }

    /// What the engine is to do for it, given what the person typed. `Back` is the caller's to do.
    pub fn take(&self, typed: Option<&str>, status: &Status) -> Result<Resume> {
        let mut resume = Resume::default();
        let required = || {
            let hint = format!("as in `loopui {}`", self.arguments(status));
            typed.ok_or(Error::usage(format!("`{}` needs a text", self.id())).hint(hint))
        };
        match self {
            Self::Raise(limit) => {
                let proposal = limit.proposal(status);
                resume.amendment = Some(limit.raise(typed.unwrap_or(&proposal), status)?);
            }
            Self::Widen(paths) if typed.is_none() && !paths.is_empty() => {
                resume.amendment = Some(Amendment::AddPaths(paths.clone()));
            }
            Self::Widen(_) => resume.amendment = Some(Amendment::AddPaths(read_list(required()?)?)),
            Self::Plans => {
                let slugs = read_list(required()?)?;
                if let Some(slug) = slugs.iter().find(|it| !status.other_plans.contains(it)) {
                    let hint = format!("it holds {}", status.other_plans.join(", "));
                    return Err(Error::usage(format!("the backlog has no plan {slug}")).hint(hint));
                }
                resume.amendment = Some(Amendment::Members(slugs));
            }
            Self::Answer => {
                let parked = status
                    .wall
                    .iter()
                    .filter(|it| matches!(it.cause, Cause::Parked(_) | Cause::ForPerson(_)));
                let task = parked
                    .zip(&status.questions)
                    .next()
                    .map(|(_, it)| it.task.clone());
                let answer = required()?.to_owned();
                resume.amendment = Some(Amendment::Decide { task, answer });
            }
            Self::Check(ids) => {
                let named = required()?.split_once(':').and_then(|(id, command)| {
                    Some(status.terms.as_ref()?.check(id.trim())?.bound_to(command))
                });
                let check = named.filter(|it| !matches!(it.binding, Binding::Unbound(_)));
                let hint = format!("write it like \"{}: make test\"", ids[0]);
                let fault = Error::usage("that is no check's id with a command").hint(hint);
                resume.amendment = Some(Amendment::Check(check.ok_or(fault)?));
            }
            Self::Note => resume.note = Some(required()?.to_owned()),
            // With any other remedy, a text is a decision.
            _ => resume.note = typed.map(String::from),
        }
        match self {
            Self::Discard => resume.settle = Some(Settle::Discard),
            Self::Accept => resume.settle = Some(Settle::Accept),
            Self::Allow(action) => resume.amendment = Some(Amendment::Allow(action.clone())),
            &Self::MixedFiles { commit } => {
                resume.amendment = Some(Amendment::MixedFiles { commit });
            }
            Self::SignOff(ids) => resume.sign_off.clone_from(ids),
            _ => {}
        }
        Ok(resume)
    }
}

pub fn read_list(typed: &str) -> Result<Vec<String>> {
    match patterns::read(typed) {
        Ok(items) if items.is_empty() => Err(Error::usage("Name at least one.")),
        Ok(items) => Ok(items),
        Err(item) => Err(Error::usage(format!(
            "Put commas between them, or quotes around `{item}`."
        ))),
    }
}
