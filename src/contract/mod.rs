//! `loop.md`: read forgivingly, and edited in place with every other byte kept.

mod progress;
mod terms;
mod wall;

pub use progress::{Entry, Progress, Spent, Standing};
pub use terms::{Budget, CapPer, OnBlock, Polish, Scope, Severity, Terms};
pub use wall::{Wall, WallKind};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Contract {
    terms: Terms,
    progress: Progress,
}

/// Why a text is no contract.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub line: usize,
    pub message: String,
    pub hint: String,
}

impl Fault {
    pub fn in_file(&self, path: &std::path::Path) -> crate::base::Error {
        let message = format!("{}:{}: {}", path.display(), self.line, self.message);
        crate::base::Error::usage(message).hint(&self.hint)
    }
}

impl Contract {
    /// A contract with no check does not parse.
    pub fn parse(_text: &str) -> Result<Self, Fault> {
        todo!()
    }

    /// The text of a new contract.
    pub fn compose(_terms: &Terms) -> String {
        todo!()
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The text, changed only where `terms` and `progress` differ from its own.
    pub fn rewritten(&self, _terms: &Terms, _progress: &Progress) -> String {
        todo!()
    }
}
