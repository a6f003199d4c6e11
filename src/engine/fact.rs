//! What happened, one line at a time: the audit trail, and the progress lines of `run`.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::text::{count, span};
use crate::doubt::Kind;
use crate::turn::Role;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Logged {
    pub at: Timestamp,
    #[serde(flatten)]
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Fact {
    Started {
        goal: String,
        round: u32,
        cap: u32,
    },
    TurnStarted {
        turn: u32,
        role: Role,
        task: Option<String>,
        fallback: bool,
    },
    TurnEnded {
        turn: u32,
        ending: String,
        seconds: u64,
        files_changed: usize,
    },
    /// `failing` lists the first few.
    Checked {
        passed: usize,
        total: usize,
        failing: Vec<Failure>,
        tree: String,
    },
    Sealed {
        task: String,
        evidence: String,
    },
    Unverified {
        task: String,
        evidence: String,
    },
    Dropped {
        task: String,
        why: String,
    },
    Planned {
        round: u32,
        cap: u32,
        attempt: String,
        targets: Vec<String>,
        title: String,
    },
    /// The `nth` of `most` that may start the round afresh.
    Gained {
        task: String,
        scores: String,
        nth: u32,
        most: u32,
    },
    Unfinished {
        task: String,
        left: String,
    },
    Experiment {
        task: String,
        kept: bool,
        detail: String,
    },
    Regressed {
        attempt: String,
        target: String,
        broke: String,
    },
    Parked {
        task: String,
        question: String,
    },
    Decided {
        decision: String,
    },
    Finding {
        place: String,
        state: String,
        summary: String,
    },
    Doubt {
        kind: Kind,
        check: String,
        state: String,
        detail: String,
    },
    Committed {
        task: String,
    },
    Waiting {
        until: Timestamp,
        seconds: u64,
        why: String,
    },
    /// Something that a person did.
    Person {
        text: String,
    },
    /// A note from inside a turn or a check.
    AgentNote {
        text: String,
    },
    Warning {
        text: String,
    },
    Wall {
        wall: String,
    },
    Paused,
    Interrupted,
    GoalMet {
        tree: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub id: String,
    pub evidence: String,
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |seconds: &u64| match seconds {
            0..10 => format!("{seconds}s"),
            _ => span(Duration::from_secs(*seconds)),
        };
        match self {
            Self::Started { goal, round, cap } => {
                write!(f, "driving: {goal} (round {round}/{cap})")
            }
            Self::TurnStarted {
                turn,
                role,
                task,
                fallback,
            } => {
                write!(f, "turn {turn}: {role}")?;
                task.iter().try_for_each(|task| write!(f, " {task}"))?;
                f.write_str(if *fallback { " (fallback agent)" } else { "" })
            }
            Self::TurnEnded {
                turn,
                ending,
                seconds,
                files_changed,
            } => {
                write!(f, "turn {turn}: {ending} after {}", time(seconds))?;
                match files_changed {
                    0 => Ok(()),
                    _ => write!(f, ", {} changed", count(*files_changed, "file")),
                }
            }
            Self::Checked {
                passed,
                total,
                failing,
                ..
            } => {
                write!(f, "checks: {passed}/{total} pass")?;
                let mut shown = failing.iter().take(3);
                shown.try_for_each(|failure| write!(f, " · ✗ {}: {}", failure.id, failure.evidence))
            }
            Self::Sealed { task, evidence } => write!(f, "{task} is done: {evidence}"),
            Self::Unverified { task, evidence } => {
                write!(f, "{task} failed its Verify: {evidence}")
            }
            Self::Dropped { task, why } => write!(f, "dropped {task}: {why}"),
            Self::Planned {
                round,
                cap,
                attempt,
                targets,
                title,
            } => {
                write!(f, "round {round}/{cap}: {attempt}")?;
                match targets.as_slice() {
                    [] => write!(f, ": {title}"),
                    _ => write!(f, " aims at {}: {title}", targets.join(", ")),
                }
            }
            Self::Regressed {
                attempt,
                target,
                broke,
            } => {
                write!(f, "regression: {attempt}, aimed at {target}, broke {broke}")
            }
            Self::Gained {
                scores, nth, most, ..
            } => write!(f, "gain {nth}/{most}: {scores}"),
            Self::Unfinished { task, left } => write!(f, "{task} is unfinished: {left}"),
            Self::Experiment { task, detail, .. } => write!(f, "{task} is {detail}"),
            Self::Parked { task, question } => write!(f, "parked {task}: {question}"),
            Self::Decided { decision } => write!(f, "decision: {decision}"),
            Self::Finding {
                place,
                state,
                summary,
            } => write!(f, "finding {state}: {place}: {summary}"),
            Self::Doubt {
                kind,
                check,
                state,
                detail,
            } => {
                let colon = if detail.is_empty() { "" } else { ": " };
                write!(f, "doubt {state}: {kind} ({check}){colon}{detail}")
            }
            Self::Committed { task } => write!(f, "committed {task}"),
            Self::Waiting { seconds, why, .. } => write!(f, "waiting {}: {why}", time(seconds)),
            Self::Person { text } => write!(f, "you {text}"),
            Self::AgentNote { text } => write!(f, "the agent noted: {text}"),
            Self::Warning { text } => write!(f, "warning: {text}"),
            Self::Wall { wall } => write!(f, "wall: {wall}"),
            Self::Paused => f.write_str("paused, with work left"),
            Self::Interrupted => f.write_str("interrupted, with work left"),
            Self::GoalMet { .. } => f.write_str("goal met"),
        }
    }
}
