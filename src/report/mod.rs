//! What a person reads afterwards: the report, and the texts behind the screen's rows.

mod changes;
mod claims;
mod doubts;
mod experiments;
mod facts;
mod history;
mod next;
mod page;
mod summary;
#[cfg(test)]
mod tests;
mod undo;

pub use changes::{Changes, FileDiff, changes};
pub use history::{FileStat, History};
pub use undo::Undo;

use std::fs;
use std::path::Path;

use self::history::stat;
use self::next::Shell;
use self::page::Page;
use crate::base::{Env, Error, Result, text};
use crate::check::{self, Run};
use crate::project::{Project, is_current_within};
use crate::settings::Flags;
use crate::status::{LoopState, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Report,
    /// A check's kept output.
    Evidence(String),
    /// How a check's output differs from the run before, as a unified diff.
    EvidenceChange(String),
    Prompt(u32),
    LastScreen(u32),
    /// One turn's changes, or the whole loop's, as a unified diff.
    Diff(Option<u32>),
    /// What is held, as a unified diff.
    Held,
    /// The files that undoing this turn, and those after it, would touch.
    UndoPreview(u32),
}

/// The most that the screen is given to show.
const SHOWN_BYTES: usize = 2 * 1024 * 1024;

/// The answer as plain text. It may run git, so it stays off the dispatcher.
pub fn lookup(project: &Project, env: &Env, status: &Status, query: &Query) -> Result<String> {
    let log = |id, run| kept(&check::log_path(&project.check_logs(), id, run));
    let of_turn = |turn: u32, name| {
        let text = kept(&project.turn_folder(turn).join(name));
        text.unwrap_or_else(|| format!("Nothing of this is kept for turn {turn}."))
    };
    let history = || History::open(project, env, status);
    let answer = match query {
        Query::Report => full(status, &stat(project, env, status), Shell::default()).text(),
        Query::Evidence(id) => match log(id, Run::Latest) {
            None => format!("{id} has not run here yet."),
            Some(output) => or(output, "It printed nothing."),
        },
        Query::EvidenceChange(id) => match log(id, Run::Previous).zip(log(id, Run::Latest)) {
            None => format!("{id} has not run twice here yet."),
            Some((old, new)) => {
                let change = unified(("the run before", &old), ("the latest run", &new));
                or(change, "Its output is the same as in the run before.")
            }
        },
        Query::Prompt(turn) => of_turn(*turn, "prompt.md"),
        Query::LastScreen(turn) => of_turn(*turn, "screen.txt"),
        Query::Diff(turn) => {
            let patch = history()?.patch(*turn, false)?;
            or(String::from_utf8_lossy(&patch).into(), "No file changed.")
        }
        Query::Held => or(held(project, env, status)?, "Nothing is held."),
        Query::UndoPreview(turn) => Undo::plan(history()?, Some(*turn))?.to_string(),
    };
    Ok(text::plain(&text::ends(&answer, SHOWN_BYTES)))
}

/// Takes back this turn and those after it, and says what it did.
pub fn undo(project: &Project, env: &Env, status: &Status, turn: u32) -> Result<String> {
    if matches!(status.state, LoopState::Running | LoopState::Waiting) {
        return Err(Error::usage("the loop is running").hint("pause or halt it first"));
    }
    Undo::plan(History::open(project, env, status)?, Some(turn))?.apply(project)
}

/// The report, for a terminal.
pub fn as_text(project: &Project, env: &Env, status: &Status) -> String {
    full(
        status,
        &stat(project, env, status),
        shell(project, Some(&status.flags)),
    )
    .text()
}

/// The report, for a pull request.
pub fn as_markdown(project: &Project, env: &Env, status: &Status) -> String {
    full(status, &stat(project, env, status), Shell::default()).markdown()
}

/// The short closing text of `run`.
pub fn outcome(project: &Project, env: &Env, flags: &Flags, status: &Status) -> String {
    let mut page = Page::default();
    doubts::list(&mut page, status);
    summary::outcome(&mut page, status);
    summary::since(&mut page, Some(project), status);
    summary::held(&mut page, status);
    claims::account(&mut page, status);
    claims::questions(&mut page, status);
    experiments::figures(&mut page, status);
    claims::caveats(&mut page, status);
    if status.terms.as_ref().is_some_and(|it| it.polish.is_some()) {
        claims::findings(&mut page, status);
    }
    if status.state == LoopState::Done {
        facts::files(&mut page, &stat(project, env, status));
    }
    next::steps(&mut page, status, shell(project, Some(flags)), true);
    page.text()
}

fn full(status: &Status, stat: &Result<Vec<FileStat>>, shell: Shell) -> Page {
    let mut page = Page::default();
    page.title(status.terms.as_ref().map_or("loopui", |terms| &terms.goal));
    doubts::list(&mut page, status);
    summary::held(&mut page, status);
    summary::outcome(&mut page, status);
    summary::since(&mut page, shell.project, status);
    claims::account(&mut page, status);
    claims::questions(&mut page, status);
    experiments::figures(&mut page, status);
    claims::caveats(&mut page, status);

    page.part("Measured by loopui");
    doubts::evidence(&mut page, status);
    facts::checks(&mut page, status);
    facts::tasks(&mut page, status);
    experiments::taken_back(&mut page, status);
    facts::turns(&mut page, status);
    facts::files(&mut page, stat);
    facts::judges(&mut page, stat);
    facts::skipped(&mut page, status);
    facts::rerun(&mut page, status);

    page.part("Said by the agent, not verified");
    claims::reflections(&mut page, status);
    claims::summaries(&mut page, status);
    claims::findings(&mut page, status);

    page.part("Where it stands");
    summary::decisions(&mut page, status);
    next::steps(&mut page, status, shell, false);
    summary::roadmap(&mut page, status);
    page
}

fn shell<'a>(project: &'a Project, flags: Option<&'a Flags>) -> Shell<'a> {
    let dir = (!is_current_within(&project.root)).then_some(project.root.as_path());
    Shell {
        dir,
        flags,
        project: Some(project),
    }
}

fn held(project: &Project, env: &Env, status: &Status) -> Result<String> {
    let mut text = summary::held_edit(status).unwrap_or_default();
    for row in status.doubts.iter().filter(|it| it.is_held) {
        text += &format!("{}\n", doubts::whole(row));
    }
    for item in &status.held.items {
        text += &format!("+ {item}\n");
    }
    for change in &status.held.files {
        text += &format!("{} {}\n", facts::verb(change.kind), change.path);
    }
    if !status.held.files.is_empty() {
        let patch = History::open(project, env, status)?.held_patch()?;
        text += &String::from_utf8_lossy(&patch);
    }
    Ok(text)
}

fn unified(old: (&str, &str), new: (&str, &str)) -> String {
    let mut config = similar::TextDiff::configure();
    let diff = (config.timeout(std::time::Duration::from_secs(1))).diff_lines(old.1, new.1);
    let mut unified = diff.unified_diff();
    unified.header(old.0, new.0).to_string()
}

fn kept(path: &Path) -> Option<String> {
    Some(text::plain(&String::from_utf8_lossy(&fs::read(path).ok()?)))
}

fn or(text: String, otherwise: &str) -> String {
    match text.trim().is_empty() {
        true => otherwise.to_owned(),
        false => text,
    }
}
