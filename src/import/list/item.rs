//! What the reader of each format makes of a list.

use std::ops::Range;

use crate::task::Draft;

#[derive(Default)]
pub struct List {
    /// In the file's order.
    pub items: Vec<Item>,
    /// What the list says before its first item.
    pub opening: String,
    /// What the person should know of how it was read.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Item {
    /// What a plan knows it by: its id in JSON, else its title. Unique in its list.
    pub key: String,
    /// What other items call it.
    pub id: Option<String>,
    /// From 1.
    pub line: usize,
    pub role: Role,
    pub done: bool,
    /// The index of the item that it is a part of.
    pub parent: Option<usize>,
    /// The ids of the items that it comes after.
    pub needs: Vec<String>,
    /// Of the items that are ready, the lowest goes first; the file's order breaks ties.
    pub rank: u64,
    /// For a group, `goal` is what its parts are told of it.
    pub draft: Draft,
    /// Empty where no one value in the file can safely be changed.
    pub marks: Vec<Mark>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Work,
    /// It only gathers its parts.
    Group,
    /// No required work, for this reason.
    LeftOut(String),
}

/// The bytes that say whether an item, or a step of one, is done.
#[derive(Clone)]
pub struct Mark {
    pub bytes: Range<usize>,
    pub done: bool,
    pub opposite: &'static str,
}

impl Item {
    pub fn is_open_work(&self) -> bool {
        self.role == Role::Work && !self.done
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.role, Role::LeftOut(_))
    }
}

impl List {
    /// The items that this one is a part of, the nearest first.
    pub fn above(&self, at: usize) -> impl Iterator<Item = usize> {
        // A tracker's export can make two issues each other's parent.
        const DEEPEST: usize = 32;
        std::iter::successors(self.items[at].parent, |&at| self.items[at].parent).take(DEEPEST)
    }
}
