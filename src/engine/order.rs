//! What a person can ask of the engine, and how a drive ends.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::Secrets;
use crate::check::Check;
use crate::contract::{Budget, WallLine};
use crate::project::ForgeConfig;
use crate::settings::{Flags, Sources};
use crate::task::Draft;

#[derive(Clone, Debug)]
pub enum Order {
    Start(Box<Start>),
    /// Asks for a pause after this turn, or takes that back.
    Pause,
    Halt(String),
    /// Ends the drive and sets no wall.
    Interrupt,
    RetryNow,
    Note(Note),
    Amend(Amendment),
    /// The person has picked the agent that builds from the next turn on.
    Builder(String),
    Settle(Settle),
}

impl Order {
    /// Masks the words that would be written to the contract or the log.
    pub fn mask(&mut self, secrets: &Secrets) {
        let (note, amendment) = match self {
            Self::Halt(text) | Self::Note(Note { text, .. }) => (Some(text), None),
            Self::Amend(amendment) => (None, Some(amendment)),
            Self::Start(start) => match &mut start.resume {
                Some(resume) => (resume.note.as_mut(), resume.amendment.as_mut()),
                None => return,
            },
            _ => return,
        };
        let answer = match amendment {
            Some(Amendment::Decide { answer, .. }) => Some(answer),
            _ => None,
        };
        for text in note.into_iter().chain(answer) {
            *text = secrets.mask(text);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Start {
    pub rules: Rules,
    pub sources: Sources,
    /// Without it, a standing wall stops the drive at once.
    pub resume: Option<Resume>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub author: Author,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Author {
    Person,
    /// A turn or a check, or something that one of them started.
    Agent,
    Loopui,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let author = match self.author {
            Author::Person => "the person",
            Author::Agent => "an earlier turn, not the person",
            Author::Loopui => "loopui",
        };
        write!(f, "From {author}: {}", self.text)
    }
}

/// What the settings and the surroundings mean for one drive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rules {
    pub reach: Reach,
    #[serde(skip)]
    pub root: String,
    #[serde(skip)]
    pub charter: String,
    pub in_repository: bool,
    pub branch: Option<String>,
    pub forge: ForgeConfig,
    pub turn_timeout: Duration,
    pub max_wait: Duration,
    pub has_fallback: bool,
    pub reflect: bool,
    /// The name of the agent that builds, if this drive runs one.
    #[serde(skip)]
    pub builder: Option<String>,
    #[serde(skip)]
    pub flags: Flags,
    /// Why no turn can work, if the preflight found that.
    #[serde(skip)]
    pub problem: Option<String>,
}

/// How far a drive goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// To the goal or a wall.
    #[default]
    Goal,
    /// Through one task or attempt.
    Once,
    /// No further than running the checks.
    Checks,
    /// No further than tidying the files.
    Files,
}

impl Reach {
    /// False where it only runs the checks, or tidies files.
    pub fn takes_turns(self) -> bool {
        matches!(self, Self::Goal | Self::Once)
    }
}

/// What comes with clearing a wall.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resume {
    /// The id of the wall that the person means. If another stands, or none, nothing is done.
    pub wall: Option<String>,
    pub amendment: Option<Amendment>,
    pub note: Option<String>,
    pub settle: Option<Settle>,
    /// Tasks whose work is set aside, and is discarded while the rest is accepted.
    pub except: Vec<String>,
    pub sign_off: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Settle {
    Accept,
    Discard,
}

/// A change that is known to be the person's, and so is never held.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Amendment {
    Cap(u32),
    Budget(Budget),
    AddPaths(Vec<String>),
    /// Replaces the check with this id, or adds it.
    Check(Check),
    /// Allows one always-halt action.
    Allow(String),
    /// Records a decision; with a slug, the answer to that parked task's question.
    Decide {
        task: Option<String>,
        answer: String,
    },
    SignOff(String),
    /// Settles the files in which a commit cannot tell whose changes are whose: they go in as they
    /// are, or stay out.
    MixedFiles {
        commit: bool,
    },
    /// Says which plans in the backlog belong to a contract that lists none.
    Members(Vec<String>),
    Task(TaskChange),
    /// An edit of the contract that was made through loopui: the text that it began from, and its result.
    Contract {
        before: String,
        after: String,
    },
}

/// A task is named as `task::find` takes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TaskChange {
    Add(Box<Draft>),
    Skip(String),
    Retry(String),
    Move(String, Spot),
    /// With the plan's new text.
    Edit(String, String),
}

/// Where a task goes among those that are still to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spot {
    /// From 0. Any place past the end is the end.
    At(usize),
    By(isize),
    Before(String),
    After(String),
}

/// Why a drive ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stop {
    GoalMet,
    Wall(WallLine),
    /// `--once`, or a pause, with work left.
    Paused,
    /// A signal, or the supervisor is leaving.
    Interrupted,
    /// The person deleted the contract.
    Abandoned,
    Failed(crate::base::Error),
}
