//! The stated limits. Each is far above real use.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

// Input past one of these is refused.

pub const CONTRACT_BYTES: usize = MIB;
pub const PLAN_BYTES: usize = 256 * KIB;
/// A goal of many lines. Every turn is given all of it.
pub const SPEC_BYTES: usize = 256 * KIB;
/// A task list, a charter or another file to import.
pub const LIST_BYTES: usize = 4 * MIB;
/// A settings file, a prompt of the project's own, or forge's `config.json`.
pub const SETTINGS_BYTES: usize = 64 * KIB;
pub const CHECKS: usize = 500;
pub const TASKS: usize = 5_000;
/// A check's command. Linux passes no argument of more than twice this.
pub const COMMAND_BYTES: usize = 64 * KIB;
/// For one check.
pub const EXPECTATIONS: usize = 32;
pub const REPEATS: u32 = 1_000;
pub const REPLY_BYTES: usize = 256 * KIB;
pub const NOTE_BYTES: usize = 8 * KIB;
/// The notes of one author that no turn has read yet.
pub const NOTES_BYTES: usize = 32 * KIB;
/// A time limit in the settings or on the command line.
pub const TIME: Duration = Duration::from_hours(365 * 24);

// These bound what is kept.

/// Of one command's output this much is kept: half from its start and half from its end.
pub const LOG_BYTES: usize = 256 * KIB;
/// What git, or another command of loopui's own, may print.
pub const CHILD_OUTPUT_BYTES: usize = 64 * MIB;
/// A larger file is left out of snapshots.
pub const SNAPSHOT_FILE_BYTES: usize = 20 * MIB;
/// Older turns lose their record, snapshot, prompt and last screen.
pub const TURNS_KEPT: usize = 200;
/// A past loop or a rescued file goes once it is this old, unless it is among this many newest.
pub const PAST_AGE: Duration = Duration::from_hours(30 * 24);
pub const PAST_KEPT: usize = 20;
/// The audit trail keeps two files of this size.
pub const TRAIL_BYTES: usize = 4 * MIB;

/// "over the limit of 256 KiB".
pub fn over(bytes: usize) -> String {
    format!("over the limit of {} KiB", bytes / KIB)
}

/// Drops all but the last `most` items.
pub fn keep_last<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}
