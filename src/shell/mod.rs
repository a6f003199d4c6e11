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
pub use files::{named_files, written_files};
pub use needs::among;
pub use status::{Ends, FILTERS};
pub use syntax::{Joint, Pipeline, Script, Stage};

#[cfg(test)]
mod tests;
