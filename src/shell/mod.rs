//! Reads shell commands without running them.

pub mod safety;

/// The files under `root` that a command names, as paths from there.
pub fn named_files(_command: &str, _root: &std::path::Path) -> Vec<String> {
    todo!()
}

/// The paths that a command writes to, moves or removes, as far as its text shows.
pub fn written_files(_command: &str) -> Vec<String> {
    todo!()
}
