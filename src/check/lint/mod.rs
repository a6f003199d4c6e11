//! Finds the mechanical weaknesses of a set of checks.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Check, Verdict};

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub root: &'a Path,
    /// What the checks showed before any work; empty if they have not run.
    pub verdicts: &'a [(String, Verdict)],
    /// The project's own test command, to offer where no check guards against regressions.
    pub guard: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// `None` where it is about the whole set; the rewrite is then a check to add.
    pub id: Option<String>,
    pub lens: Lens,
    pub message: String,
    /// A better check, for [`Check::typed`].
    pub rewrite: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Lens {
    Gameable,
    Incomplete,
    Proxy,
    OutOfReach,
}

impl fmt::Display for Lens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gameable => "gameable",
            Self::Incomplete => "incomplete",
            Self::Proxy => "proxy",
            Self::OutOfReach => "out of reach",
        })
    }
}

pub fn lint(_checks: &[Check], _context: &Context<'_>) -> Vec<Finding> {
    todo!()
}
