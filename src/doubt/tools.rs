//! The table of tools that checks run, and of the settings that steer them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::snapshot::Key;

/// What the `*` at the end of a name commonly stands for.
const ENDINGS: [&str; 5] = ["", ".kts", "js", "ts", "mjs"];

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
    /// The text of its settings at the project's root. Of a manifest that other tools share, only
    /// its own keys or sections.
    pub fn settings(&self, read: &dyn Fn(&str) -> Option<String>) -> String {
        let read = |name: &str| match name.strip_suffix('*') {
            Some(start) => ENDINGS.iter().find_map(|it| read(&format!("{start}{it}"))),
            None => read(name),
        };
        let mut texts: Vec<_> = self.files.iter().filter_map(|name| read(name)).collect();
        for (name, keys) in &self.keys {
            let text = read(name).unwrap_or_default();
            let value = |key| Key::parse(&format!("{name}#{key}"))?.read(&text).ok()?;
            texts.extend(keys.iter().filter_map(value).map(|it| it.to_string()));
        }
        for (name, pattern) in &self.lines {
            let text = format!("\n{}", read(name).unwrap_or_default());
            let heading = pattern.strip_prefix(r"^\[").unwrap_or_default();
            let sections = text.split("\n[").filter(|it| it.starts_with(heading));
            texts.extend(sections.map(String::from));
        }
        texts.join("\n")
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
