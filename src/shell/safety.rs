//! Tells which always-halt class a command falls in. Best effort: it is no sandbox.

use serde::{Deserialize, Serialize};

pub const CLASSES: [&str; 7] = [
    "prod-data",
    "deploy",
    "outbound",
    "destructive-vcs",
    "payment",
    "secrets",
    "privacy",
];

/// What a contract says must stop the loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// Names from [`CLASSES`], and any of the contract's own.
    pub classes: Vec<String>,
    /// The contract's own commands to halt on: `- always-halt: make reset-db`.
    pub patterns: Vec<String>,
    /// Actions that a person allowed at a wall, each exactly as [`Danger::action`] gave it.
    pub allowed: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            classes: CLASSES.map(String::from).to_vec(),
            patterns: vec![],
            allowed: vec![],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Danger {
    pub class: String,
    /// The one simple command at fault, or for a class that an agent declared, that class.
    pub action: String,
}

impl Policy {
    /// Classifies a command line.
    pub fn command(&self, _command: &str) -> Option<Danger> {
        todo!()
    }

    /// Classifies the commands that a step of a plan mentions, in code spans or bare.
    pub fn prose(&self, _text: &str) -> Option<Danger> {
        todo!()
    }

    /// Judges a class that an agent says it needs, in whatever spelling.
    pub fn declared(&self, _class: &str) -> Option<Danger> {
        todo!()
    }
}
