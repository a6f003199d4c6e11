//! A task list as the engine sees it, whatever its format.

use serde::{Deserialize, Serialize};

use super::Draft;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// What the list says above its first item.
    pub opening: String,
    /// Those that have a task, and those that are open work, in the order to run.
    pub items: Vec<ListItem>,
}

#[derive(Clone, Debug)]
pub struct ListItem {
    pub seen: SeenItem,
    /// Its task, as the item now reads.
    pub draft: Draft,
}

/// Enough of an item to tell, at the next reading, how it was edited.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenItem {
    pub key: String,
    /// The slug of its task.
    pub task: Option<String>,
    pub tick: Tick,
    pub digest: Digest,
    /// The slugs of the tasks that it needs, and the keys of such items as have none.
    pub needs: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tick {
    #[default]
    Open,
    /// Its own box is open, and that of an item which it is a part of is ticked.
    Above,
    Done,
    /// It is struck out, optional, or the like.
    LeftOut,
}

/// Checksums of an item's text and of its Verify.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub u32, pub u32);

impl Digest {
    pub fn of(draft: &Draft) -> Self {
        let sum = |text: String| crc32fast::hash(text.as_bytes());
        let words = [&draft.title, &draft.goal].into_iter().chain(&draft.steps);
        // Wrapping a line anew is no edit.
        let words = words.flat_map(|text| text.split_whitespace());
        Self(
            sum(Vec::from_iter(words).join(" ")),
            sum(draft.verify.join("\n")),
        )
    }

    pub fn same_words(self, other: Self) -> bool {
        self.0 == other.0
    }

    pub fn same_verify(self, other: Self) -> bool {
        self.1 == other.1
    }
}
