//! The real agent CLIs, at pinned versions, against a scripted model server. `.ci/agents`
//! installs them and runs these tests, which plain `cargo test` ignores.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod dialogs;
mod guards;
mod habits;
mod inquiry;
mod isolation;
mod lab;
mod limits;
mod recipes;
mod red_to_green;
mod sandbox;
#[path = "../cli/support/mod.rs"]
#[allow(dead_code, reason = "shared with the other test binary")]
mod support;
