//! The stated limits. Each is far above real use, and input past one is refused.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

pub const CONTRACT_BYTES: usize = MIB;
pub const PLAN_BYTES: usize = 256 * KIB;
/// A task list, a charter or another file to import.
pub const LIST_BYTES: usize = 4 * MIB;
pub const CHECKS: usize = 500;
pub const TASKS: usize = 5_000;
pub const REPLY_BYTES: usize = 256 * KIB;
pub const NOTE_BYTES: usize = 8 * KIB;
/// Of one command's output this much is kept: half from its start and half from its end.
pub const LOG_BYTES: usize = 256 * KIB;
/// A larger file is left out of snapshots.
pub const SNAPSHOT_FILE_BYTES: usize = 20 * MIB;
/// Older turns lose their record, snapshot, prompt and last screen.
pub const TURNS_KEPT: usize = 200;
/// The audit trail keeps two files of this size.
pub const TRAIL_BYTES: usize = 4 * MIB;
