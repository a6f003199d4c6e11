//! The table of tools that checks run, and of the settings that steer them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// The fields are explained at the head of the table.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub calls: Vec<String>,
    pub tests: bool,
    pub files: Vec<String>,
    pub keys: BTreeMap<String, Vec<String>>,
    pub lines: BTreeMap<String, String>,
    pub starts: bool,
    pub within: Vec<String>,
    pub signs: Vec<String>,
}

pub static TOOLS: LazyLock<BTreeMap<String, Tool>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/doubts/tools.toml")).expect("the table is valid")
});

impl Tool {
    /// The names of the files that hold its settings, whole or in part.
    pub fn settings(&self) -> impl Iterator<Item = &String> {
        let parts = self.keys.keys().chain(self.lines.keys());
        self.files.iter().chain(parts)
    }
}

/// Whether the path has this name, in any folder.
pub fn is_named(path: &str, name: &str) -> bool {
    let mut slashes = path.rmatch_indices('/');
    let start = slashes.nth(name.matches('/').count());
    let tail = start.map_or(path, |(at, _)| &path[at + 1..]);
    match name.split_once('*') {
        Some((head, end)) => tail.strip_prefix(head).is_some_and(|it| it.ends_with(end)),
        None => tail == name,
    }
}
