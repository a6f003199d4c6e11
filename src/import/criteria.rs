//! loop-eng's `.loop/criteria.tsv`: an id, a description and a command on each line.

use std::path::Path;

use super::parsed::Import;
use super::source::{named_text, title};
use crate::base::markdown::{self, Document};
use crate::base::{Error, Result, limits};
use crate::contract::is_check_id;
use crate::project::Project;

/// loop-eng's own number of rounds.
const ROUNDS: u32 = 5;

pub fn is_criteria(text: &str) -> bool {
    let rows = rows(text);
    let whole = rows.iter().filter(|row| columns(row.1).is_some()).count();
    whole > 0 && whole * 2 >= rows.len()
}

pub fn read(project: &Project, name: &str, text: &str) -> Result<Import> {
    let contract = Path::new(name).with_file_name("contract.md");
    let contract = named_text(project, &contract.to_string_lossy()).unwrap_or_default();
    let task = contract
        .lines()
        .filter_map(markdown::field)
        .find(|field| field.0 == "task" && !field.1.is_empty());
    let task = task.filter(|_| title(&contract).eq_ignore_ascii_case("Loop Contract"));
    let mut import = Import::new(task.as_ref().map_or("Meet the criteria", |task| task.1));
    if task.is_some() {
        import.leave_out("contract.md beyond its Task: put its scope in --paths and --protect");
    }
    import.terms.cap = ROUNDS;
    let rows = rows(text);
    let is_wide = |row: &str| columns(row).is_some_and(|[.., command]| command.contains('\t'));
    let all_wide = rows.len() > 1 && rows.iter().all(|row| is_wide(row.1));
    for (line, row) in rows {
        let fault = |message: &str, hint: &str| {
            Error::usage(format!("{name}:{line}: {message}")).hint(hint)
        };
        let [id, description, command] = columns(row).ok_or_else(|| {
            fault(
                "this line lacks an id or a command",
                "give it three columns with tabs between them, or begin it with #",
            )
        })?;
        let is_header = id.eq_ignore_ascii_case("id") && !command.contains(['/', '-']);
        let ends_in_id = is_check_id(&command) && command.starts_with(char::is_uppercase);
        let misplaced = match is_header {
            true => is_wide(row) || description.eq_ignore_ascii_case("command"),
            false => ends_in_id && !is_check_id(&id),
        };
        if all_wide || misplaced {
            return Err(fault(
                "the command is not alone in the third and last column",
                "keep three columns: id, description, command",
            ));
        }
        if is_header {
            continue;
        }
        if import.terms.checks.len() == limits::CHECKS {
            return Err(fault(
                &format!("there are more than {} criteria", limits::CHECKS),
                "let one script run several of them",
            ));
        }
        let usable = is_check_id(&id) && import.terms.check(&id).is_none();
        let label = if description.is_empty() {
            &id
        } else {
            &description
        };
        let id = if usable {
            id.clone()
        } else {
            import.terms.free_id()
        };
        import.add_command(&id, label, &command);
    }
    Ok(import)
}

/// The lines that are neither blank nor comments, with their numbers.
fn rows(text: &str) -> Vec<(usize, &str)> {
    let lines = (1..)
        .zip(Document::new(text, 0).lines)
        .map(|(number, line)| (number, line.text));
    lines
        .filter(|(_, line)| {
            !line.trim().is_empty() && !line.trim_start_matches([' ', '"']).starts_with('#')
        })
        .collect()
}

/// Further tabs belong to the command.
fn columns(row: &str) -> Option<[String; 3]> {
    let mut cells = row.splitn(3, '\t').map(str::trim);
    let cells = [cells.next()?, cells.next()?, cells.next()?];
    // A spreadsheet quotes every cell, or those that hold a quote, which it then doubles.
    let all_quoted = cells[0].starts_with('"');
    let [id, description, command] = cells.map(|cell| {
        let inside = cell
            .strip_prefix('"')
            .and_then(|cell| cell.strip_suffix('"'));
        let inside = inside.filter(|inside| {
            (all_quoted || inside.contains('"')) && !inside.replace("\"\"", "").contains('"')
        });
        inside.map_or(cell.to_owned(), |inside| inside.replace("\"\"", "\""))
    });
    (!id.is_empty() && !command.is_empty()).then_some([id, description, command])
}
