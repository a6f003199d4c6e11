//! The commands that take a loop on from where it stands.

use std::path::Path;

use super::page::Page;
use crate::archive::Record;
use crate::base::text;
use crate::project::{Project, is_current_within};
use crate::settings::Flags;
use crate::shell::quote;
use crate::status::{LoopState, Remedy, Status};

/// When to give the command, and its arguments.
type Step = (String, String);

/// What a command must say again to mean the same loop and agent.
#[derive(Clone, Copy, Default)]
pub struct Shell<'a> {
    /// The project's root, if the person is elsewhere.
    pub dir: Option<&'a Path>,
    /// Those of the drive that has just ended.
    pub flags: Option<&'a Flags>,
    /// Without it, as in a pull request, nothing is said of landing.
    pub project: Option<&'a Project>,
}

impl Shell<'_> {
    fn command(&self, arguments: &str) -> String {
        let uses_agent = !matches!(arguments, "diff" | "report");
        let dir = self
            .dir
            .map(|dir| ["-C".to_owned(), dir.display().to_string()]);
        let flags = self.flags.filter(|_| uses_agent).map(Flags::arguments);
        let options = dir.into_iter().flatten().chain(flags.unwrap_or_default());
        let options = options.map(|it| format!(" {}", quote(&it)));
        format!("loopui {arguments}").trim_end().to_owned() + &options.collect::<String>()
    }
}

/// For a loop that has met its goal, or is past. These commands are the checkout's.
fn afterwards(
    page: &mut Page,
    project: &Project,
    status: &Status,
    shell: Shell,
    offer_report: bool,
) {
    let record = Record::read(project);
    let name = project.worktree_name();
    let which = match project.archived {
        Some(_) => Some(record.id.as_str()),
        None => name,
    };
    let of_loop = |command: &str| match which {
        Some(which) => format!("{command} --loop {which}"),
        None => command.to_owned(),
    };
    let mut steps = vec![step("Read the changes", &of_loop("diff"))];
    if !status.stale.is_empty() {
        steps.push(step("Check the files as they are now", &of_loop("check")));
    }
    if offer_report {
        steps.push(step("See all that happened", &of_loop("report")));
    }
    if record.landed.is_none() && project.archived.is_none() && project.branch.is_some() {
        steps.push(match name {
            Some(name) => step("Merge them into your branch", &format!("land {name}")),
            None => step("Commit them", "land"),
        });
    }
    let checkout = project.checkout();
    let is_here = is_current_within(&checkout);
    let dir = shell.dir.filter(|_| !is_here).map(|_| checkout.as_path());
    write(
        page,
        &steps,
        Shell {
            dir,
            ..Shell::default()
        },
    );
}

pub fn steps(page: &mut Page, status: &Status, shell: Shell, offer_report: bool) {
    let is_over = |it: &&Project| status.state == LoopState::Done || it.archived.is_some();
    if let Some(project) = shell.project.filter(is_over) {
        return afterwards(page, project, status, shell, offer_report);
    }
    let mut steps = match (&status.wall, status.state) {
        (_, LoopState::Done) => vec![step("Read the changes", "diff")],
        (Some(_), _) => remedies(status),
        (_, LoopState::None) => vec![step("Begin one", "")],
        (_, LoopState::Running | LoopState::Waiting) => vec![step("Watch it", "")],
        _ if !status.held.is_empty() => remedies(status),
        _ => vec![step("Go on", "run")],
    };
    if offer_report && status.terms.is_some() {
        steps.push(step("See all that happened", "report"));
    }
    write(page, &steps, shell);
}

fn write(page: &mut Page, steps: &[Step], shell: Shell) {
    let lines = steps.iter().map(|(when, arguments)| {
        format!(
            "# {}:\n{}\n",
            text::line(when, 300),
            shell.command(arguments)
        )
    });
    let lines: String = lines.collect();
    page.section("Next");
    page.verbatim("sh", &lines);
}

fn remedies(status: &Status) -> Vec<Step> {
    let step = |remedy: Remedy| (format!("To {}", remedy.label), remedy.act.arguments(status));
    status.remedies().into_iter().map(step).collect()
}

fn step(when: &str, arguments: &str) -> Step {
    (when.to_owned(), arguments.to_owned())
}
