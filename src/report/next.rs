//! The commands that take a loop on from where it stands.

use std::path::Path;

use super::page::Page;
use crate::base::text;
use crate::settings::Flags;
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
    /// The branch of the worktree that loopui made for this loop.
    pub own_branch: Option<&'a str>,
}

impl Shell<'_> {
    fn command(&self, arguments: &str) -> String {
        let uses_agent = !matches!(arguments, "diff" | "report");
        let flags = self
            .flags
            .filter(|_| uses_agent)
            .cloned()
            .unwrap_or_default();
        let time = |span| humantime::format_duration(span).to_string();
        let options = [
            ("-C", self.dir.map(|dir| dir.display().to_string())),
            ("--agent", flags.agent),
            ("--agent-cmd", flags.agent_cmd),
            ("--turn-timeout", flags.turn_timeout.map(time)),
            ("--check-timeout", flags.check_timeout.map(time)),
        ];
        let options = options.into_iter().filter_map(|(name, value)| {
            Some(format!(" {name} {}", shlex::try_quote(&value?).ok()?))
        });
        format!("loopui {arguments}").trim_end().to_owned() + &options.collect::<String>()
    }
}

pub fn steps(page: &mut Page, status: &Status, shell: Shell, offer_report: bool) {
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
    let lines = steps.iter().map(|(when, arguments)| {
        format!(
            "# {}:\n{}\n",
            text::line(when, 300),
            shell.command(arguments)
        )
    });
    let mut lines: String = lines.collect();
    if let (LoopState::Done, Some(branch)) = (status.state, shell.own_branch) {
        let branch = shlex::try_quote(branch).unwrap_or_default();
        lines += &format!(
            "# To keep them, commit in the worktree; then, in your checkout:\ngit merge {branch}\n"
        );
    }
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
