//! Reads shell commands without running them.

mod call;
mod files;
mod needs;
mod parser;
pub mod safety;
mod status;
mod syntax;
mod word;
mod wrapper;

pub use call::{Call, Calls};
pub use files::{join, named_files, written_files};
pub use status::{Ends, FILTERS};
pub use syntax::{Joint, Pipeline, Script, Stage};

/// One of the words of a list that is written with spaces.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests;
