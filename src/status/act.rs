//! Taking a remedy: the command that does it, and what that asks of the engine.

use super::{Limit, Status};
use crate::base::{Error, Result};
use crate::check::Binding;
use crate::contract::patterns;
use crate::engine::{Amendment, Cause, Resume, Settle, Wall};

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
        match status.held.is_empty() {
            true => command,
            false => command + " --discard",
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
                let is_parked =
                    |it: &Wall| matches!(it.cause, Cause::Parked(_) | Cause::ForPerson(_));
                let first =
                    (status.questions.first()).filter(|_| status.wall.iter().any(is_parked));
                let task = first.map(|it| it.task.clone());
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
