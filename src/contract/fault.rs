//! Why a text is no contract.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::Error;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub line: usize,
    pub message: String,
    pub hint: String,
}

impl Fault {
    /// `at` counts lines from 0.
    pub(super) fn new(at: usize, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            line: at + 1,
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub fn in_file(&self, path: &Path) -> Error {
        let message = format!("{}:{}: {}", path.display(), self.line, self.message);
        Error::usage(message).hint(&self.hint)
    }
}
