//! Tells by its content which tool's contract a file is, and reads it.

use std::path::Path;

use super::parsed::Import;
use super::source::{json, named_text, title};
use super::{charter, criteria, list, oracle};
use crate::base::{Env, Error, Result, text};
use crate::contract::Contract;
use crate::project::Project;

/// Reads the file `name`, which is a path from the project's root.
pub fn read(project: &Project, env: &Env, name: &str) -> Result<Import> {
    let text = named_text(project, name)?;
    let parsed = json(name, &text).filter(|parsed| parsed.is_ok() || !list::is_list(&text));
    match parsed.transpose()? {
        Some(config) if oracle::is_oracle(name, &config) => {
            oracle::read(project, env, name, &config)
        }
        None if charter::is_charter(&text) => Ok(charter::read(name, &text)),
        None if criteria::is_criteria(&text) => criteria::read(project, name, &text),
        _ => Err(refusal(name, &text)),
    }
}

/// Whether [`read`] knows the file's format, though it may yet find a fault in it.
pub fn is_contract(project: &Project, name: &str) -> bool {
    named_text(project, name).is_ok_and(|text| match json(name, &text) {
        Some(config) => config.is_ok_and(|config| oracle::is_oracle(name, &config)),
        None => charter::is_charter(&text) || criteria::is_criteria(&text),
    })
}

/// Another tool's contract, in the place where that tool keeps it.
pub fn find_contract(project: &Project) -> Option<String> {
    let mut places = ["LOOP.md", ".claude/loop.json", ".loop/criteria.tsv"].into_iter();
    places
        .find(|name| is_contract(project, name))
        .map(String::from)
}

fn refusal(name: &str, content: &str) -> Error {
    const TAKES: &str =
        "--from takes goal-loop's loop.json, loop-brief's LOOP.md or loop-eng's criteria.tsv";
    let is = |what: &str, hint: &str| Error::usage(format!("{name} is {what}")).hint(hint);
    let title = title(content);
    let file = Path::new(name).file_name().unwrap_or_default();
    let named_like = match file.to_string_lossy().to_lowercase().as_str() {
        "loop.json" => Some("goal-loop's settings"),
        "goal.md" => Some("goal-loop's goal"),
        "loop.md" => Some("a loop-brief charter"),
        "contract.md" => Some("loop-eng's contract"),
        "criteria.tsv" => Some("loop-eng's criteria"),
        _ => None,
    };
    if Contract::parse(content).is_ok() {
        is(
            "already a contract that loopui reads",
            "copy it to .forge/loop.md",
        )
    } else if title.eq_ignore_ascii_case("Loop Contract") {
        is(
            "loop-eng's contract for people; its checks are in criteria.tsv",
            "use --from .loop/criteria.tsv",
        )
    } else if oracle::outcome(content).is_some() {
        is(
            "goal-loop's goal for people; its checks are in loop.json",
            "use --from .claude/loop.json",
        )
    } else if named_like == Some("loop-eng's criteria") {
        is(
            "not in three columns with tabs between them",
            "save it with tabs: id, description, command",
        )
    } else if let Some(named_like) = named_like {
        let titled = Some(title).filter(|title| !title.is_empty());
        let titled = titled.map(|title| format!(", titled \"{}\"", text::line(title, 60)));
        is(
            &format!(
                "named like {named_like}, but is another tool's file{}",
                titled.unwrap_or_default()
            ),
            TAKES,
        )
    } else if list::is_list(content) {
        is("a task list, not a contract", "give it to --tasks")
    } else {
        is("no contract that loopui recognises", TAKES)
    }
}
