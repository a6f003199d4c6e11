//! The built binary, used from outside. One test binary keeps linking quick.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod answer;
mod architecture;
mod checks;
mod commit;
mod crash;
mod custom_agent;
mod doctor;
mod drive;
mod environment;
mod history;
mod holdout;
mod hook;
mod hook_stop;
mod import;
mod inquiry;
mod lanes;
mod manual;
mod new;
mod notice;
mod outside;
mod picture;
mod pitfalls;
mod processes;
mod release_1;
mod report;
mod runners;
mod secrets;
mod settings;
mod supervisor;
mod support;
mod terminal;
mod trust;
mod undo;
mod wall_keys;
mod worktree;
