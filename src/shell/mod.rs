//! Reads shell commands without running them.

pub mod safety;
