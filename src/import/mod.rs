//! Other tools' task lists and contracts, as inputs of the one engine.

mod audit;
mod block;
mod charter;
mod create;
mod criteria;
mod detect;
mod feature;
mod follow_up;
mod list;
mod oracle;
mod parsed;
mod source;
mod spec;
#[cfg(test)]
mod tests;
mod write_back;

pub use create::{USUAL_SCOPE, create, create_with, refuse_overwrite};
pub use detect::{find_contract, is_contract, read};
pub use feature::{find_list, quickstart_checks};
pub use follow_up::follow_up;
pub use list::{ListBefore, TaskList, for_list, listing, take_list};
pub use parsed::Import;
pub use spec::{issue, set_spec};

use std::path::Path;

use crate::base::{At, Result, file, limits};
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
        update(&path, &|text| {
            list::ticked(text, &terms.list_reading, &status.tasks, &status.list_items)
        })?;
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

/// Applies `change` to a file, and again to an edit that raced with it. An empty result removes the file.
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
