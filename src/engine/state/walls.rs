//! The wall that stands, those that wait behind it, and the questions that may become one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::engine::cause::{Cause, Question, Wall};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Walls {
    pub standing: Option<Wall>,
    /// Most serious first. Each stops the loop in its turn, before any more work is done.
    pub pending: Vec<Wall>,
    /// How many have stood.
    pub raised: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ladder {
    /// The question that the next turn is consulted on.
    pub consulting: Option<Question>,
    pub consulted: BTreeSet<String>,
    pub parked: Vec<Question>,
    /// The tasks that were last parked as work that only a person can do or verify.
    pub for_person: BTreeSet<String>,
}

impl Walls {
    pub fn queue(&mut self, wall: impl Into<Wall>) {
        let wall = wall.into();
        if self
            .pending
            .iter()
            .all(|old| (&old.line, &old.cause) != (&wall.line, &wall.cause))
        {
            self.pending.push(wall);
            self.pending.sort_by_key(Wall::gravity);
        }
    }

    pub fn awaits(&self, wanted: impl Fn(&Cause) -> bool) -> bool {
        self.pending.iter().any(|wall| wanted(&wall.cause))
    }

    /// Takes out the pending walls that no longer hold.
    pub fn withdraw(&mut self, is_moot: impl Fn(&Cause) -> bool) -> Vec<Wall> {
        let moot = self.pending.extract_if(.., |wall| is_moot(&wall.cause));
        moot.collect()
    }
}
