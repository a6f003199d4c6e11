//! Other tools' task lists and contracts, as inputs of the one engine.

mod audit;
mod block;
mod charter;
mod checklist;
mod create;
mod criteria;
mod feature;
mod foreign;

mod list;
mod oracle;
mod prd;
#[cfg(test)]
mod tests;
mod write_back;

pub use create::{USUAL_SCOPE, create, create_with, refuse_overwrite};
pub use feature::{find_list, quickstart_checks};
pub use foreign::{Import, read};
pub use list::{for_list, growth, list_items};

use std::path::Path;

use crate::base::{At, Error, Result, file, limits, text};
use crate::contract::{self, Terms};
use crate::project::Project;
use crate::status::Status;

/// Brings the other tools' files in line with the loop: the list's boxes, its audit rows and
/// `loop-blocked.md`, the charter's State and Decisions. It writes only what differs.
pub fn mirror(project: &Project, status: &Status) -> Result<()> {
    let Some(terms) = &status.terms else {
        return Ok(());
    };
    // A list or a charter that is gone stays gone.
    let present = |name: &Option<String>| {
        Some(project.root.join(name.as_ref()?)).filter(|path| path.is_file())
    };
    let update =
        |path: &Path, change: &dyn Fn(&str) -> String| update(project.writable(path)?, change);
    if let Some(path) = present(&terms.task_list) {
        update(&path, &|text| list::ticked(text, &status.tasks))?;
        update(&path.with_file_name(Terms::AUDIT_FILE), &|text| {
            audit::with_rows(text, status)
        })?;
        update(&path.with_file_name(Terms::BLOCKED_FILE), &|text| {
            audit::with_blocker(text, status)
        })?;
    }
    if let Some(path) = present(&terms.charter) {
        update(&path, &|text| write_back::written_back(text, terms, status))?;
    }
    Ok(())
}

/// Applies `change` to a file, and again to an edit that raced with it. No text is no file.
fn update(path: &Path, change: impl Fn(&str) -> String) -> Result<()> {
    let mut on_disk = file::read_text(path, limits::LIST_BYTES)?.unwrap_or_default();
    let mut new = change(&on_disk);
    while new != on_disk {
        if new.is_empty() {
            return std::fs::remove_file(path).at("remove", path);
        }
        let Some(raced) = contract::replace(path, &on_disk, &new)? else {
            break;
        };
        (new, on_disk) = (change(&raced), raced);
    }
    Ok(())
}

/// The text of a file that a person named, from the project's root.
fn named_text(project: &Project, name: &str) -> Result<String> {
    let refuse = |message: String, hint: &str| Error::usage(message).hint(hint);
    let text = file::read_text(&project.root.join(name), limits::LIST_BYTES)?
        .ok_or_else(|| refuse(format!("{name} does not exist"), "check the path"))?;
    if text::without_bom(&text).trim().is_empty() {
        return Err(refuse(
            format!("{name} is empty"),
            "check that it was saved",
        ));
    }
    match text.lines().position(|line| line.starts_with('\x1b')) {
        Some(at) => Err(refuse(
            format!(
                "{name}:{}: this line begins with a terminal's colour code",
                at + 1
            ),
            "delete the code",
        )),
        None => Ok(text),
    }
}

/// `None` for a text that does not open as JSON does.
fn json(name: &str, text: &str) -> Option<Result<serde_json::Value>> {
    let text = text::without_bom(text);
    let wrapping = |line: &&str| {
        line.is_empty()
            || ["//", "/*", "```"]
                .iter()
                .any(|mark| line.starts_with(mark))
    };
    let first = text.lines().map(str::trim).find(|line| !wrapping(line))?;
    first.starts_with('{').then(|| {
        serde_json::from_str(text).map_err(|fault| {
            Error::usage(format!("{name}:{}: {fault}", fault.line()))
                .hint("mend it: JSON has no comments, code fences, curly quotes or trailing commas")
        })
    })
}
