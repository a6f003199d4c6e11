//! The output as whole lines of plain text, for the readers of tests and diagnostics.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{Source, log, without_escapes};
use crate::base::text;

/// Of a longer output, only this much of the start is read for names and diagnostics.
const MOST_BYTES: usize = 8 * 1024 * 1024;
const LINE_BYTES: usize = 4096;

/// Lines stand in the order that they ended, so one stream never breaks into a line of the other.
#[derive(Default)]
pub struct Transcript {
    lines: Vec<u8>,
    unended: [Vec<u8>; 2],
}

impl Transcript {
    pub fn feed(&mut self, source: Source, bytes: &[u8]) {
        let unended = &mut self.unended[source as usize];
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.lines.len() >= MOST_BYTES {
                return;
            }
            let ended = part.strip_suffix(b"\n");
            log::fill(unended, ended.unwrap_or(part), LINE_BYTES);
            if ended.is_some() {
                self.lines.extend_from_slice(&without_escapes(unended));
                self.lines.push(b'\n');
                unended.clear();
            }
        }
    }

    pub fn is_cut(&self) -> bool {
        self.lines.len() >= MOST_BYTES
    }

    pub fn text(mut self) -> String {
        for source in [Source::Stderr, Source::Stdout] {
            self.feed(source, b"\n");
        }
        let text = log::readable(&self.lines);
        by_task(&text).unwrap_or(text)
    }
}

/// Turborepo and pnpm interleave their tasks, and put the task's name before each line. This
/// gives each task's lines together, as the task printed them.
fn by_task(text: &str) -> Option<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r"(?m)^(?:([!-~]+): cache (?:miss|hit|bypass)|([!-~]+ [!-~]+)\$ )")
    });
    if !text.contains(": cache ") && !text.contains("\nScope: ") && !text.starts_with("Scope: ") {
        return None;
    }
    let starts = START.captures_iter(text);
    let tasks: HashSet<_> = starts
        .filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()))
        .collect();
    let mut outputs = BTreeMap::<_, String>::new();
    for line in text.lines() {
        let prefixed = line
            .split_once(": ")
            .or(line.strip_suffix(':').zip(Some("")));
        let (task, line) = prefixed
            .filter(|(task, _)| tasks.contains(task))
            .unwrap_or(("", line));
        outputs.entry(task).or_default().extend([line, "\n"]);
    }
    Some(outputs.into_values().collect())
}
