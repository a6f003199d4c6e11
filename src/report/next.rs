//! The commands that take a loop on from where it stands.

use std::path::Path;

use super::page::Page;
use crate::base::text;
use crate::check::Binding;
use crate::contract::{Standing, Wall, WallKind};
use crate::engine::Hitch;
use crate::settings::Flags;
use crate::status::{LoopState, Status};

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
        (Some(wall), _) => at_wall(status, wall),
        (_, LoopState::None) => vec![step("Begin one", "")],
        (_, LoopState::Running | LoopState::Waiting) => vec![step("Watch it", "")],
        _ if !status.held.is_empty() => settle(),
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

fn at_wall(status: &Status, wall: &Wall) -> Vec<Step> {
    let contract = status.contract.strip_prefix(&status.root);
    let contract = contract.unwrap_or(&status.contract).display();
    let after = |deed: &str| step(&format!("{deed} in {contract}, then"), "resume");
    let note = |when: &str| step(when, "resume --note \"…\"");
    let mut steps = match wall.kind() {
        // Held files are the wall itself.
        _ if status.held.breach || !status.held.files.is_empty() => return settle(),
        WallKind::NoProgress => vec![note("Tell the agent what it is missing, or mend the check")],
        WallKind::CapExhausted => vec![after("Raise replan-cap")],
        WallKind::Tension => vec![note("Say how both checks can hold, or change one of them")],
        WallKind::Fork if status.hitch == Some(Hitch::CommitRejected) => {
            vec![step("Mend what git objects to, then", "resume")]
        }
        WallKind::Fork if status.hitch == Some(Hitch::BranchSwitched) => {
            vec![step("Switch back to the loop's branch, then", "resume")]
        }
        WallKind::Fork
            if status.terms.as_ref().is_some_and(|it| it.tasks.is_none())
                && !status.strangers.is_empty() =>
        {
            vec![
                step("Choose the loop's plans on the screen", ""),
                after("Or list them under ## Tasks"),
            ]
        }
        WallKind::Fork if status.answer().is_some() => {
            vec![step("You have answered. Go on", "resume")]
        }
        WallKind::Fork if !status.outside.is_empty() => vec![
            after(&format!("Add {} to paths:", status.outside.join(", "))),
            note("Or steer the agent elsewhere"),
        ],
        WallKind::Fork if status.questions.len() > 1 => {
            vec![
                step("Answer each question on the screen", ""),
                note("Or all at once"),
            ]
        }
        WallKind::Fork => vec![note("Give your decision")],
        WallKind::Safety => vec![
            step("Allow this one action on the screen", ""),
            note("Or do it yourself, and say so"),
        ],
        WallKind::Unverifiable => unverifiable(status, wall)
            .unwrap_or_else(|| vec![step("Give the task a `## Verify` section, then", "resume")]),
        WallKind::Tamper => vec![step("Look at what changed", "diff"), step("Then", "resume")],
        WallKind::BudgetExhausted => vec![after("Raise the budget")],
        WallKind::BlockedHealth if status.hitch == Some(Hitch::UsageLimit) => {
            vec![step("Once the limit has reset", "resume")]
        }
        WallKind::BlockedHealth => vec![
            step("Find the cause", "doctor"),
            step("Once it is mended", "resume"),
        ],
        WallKind::Halted => vec![step("Go on", "resume")],
    };
    if !status.held.is_empty() {
        for (_, arguments) in steps.iter_mut().filter(|it| it.1.starts_with("resume")) {
            arguments.push_str(" --discard");
        }
        steps.push(step("Or, to keep what is held", "resume --accept"));
    }
    steps
}

fn unverifiable(status: &Status, wall: &Wall) -> Option<Vec<Step>> {
    let ids = |wanted: fn(&Binding) -> bool| {
        let open = (status.checks.iter()).filter(|row| row.entry.standing != Standing::Pass);
        let checks = open.map(|row| &row.check).filter(|it| wanted(&it.binding));
        Vec::from_iter(checks.map(|check| check.id.as_str()))
    };
    let is_named = |id: &&str| wall.detail().split([',', ' ', ':']).any(|word| word == *id);
    let mut judged = ids(|binding| *binding == Binding::External);
    let mut others = ids(|binding| *binding != Binding::External);
    judged.retain(is_named);
    others.retain(is_named);
    if !others.is_empty() {
        let ids = others.join(", ");
        let by_hand = format!("Or put an indented run: `command` line under {ids}, then");
        let on_screen = format!("Bind {ids} to a command on the screen");
        return Some(vec![step(&on_screen, ""), step(&by_hand, "resume")]);
    }
    let flags: String = judged
        .iter()
        .map(|id| format!(" --sign-off {id}"))
        .collect();
    let when = format!("Judge {} yourself, then", judged.join(", "));
    (!judged.is_empty()).then(|| vec![step(&when, &format!("resume{flags}"))])
}

fn settle() -> Vec<Step> {
    vec![
        step("Keep what is held", "resume --accept"),
        step("Or take it back", "resume --discard"),
    ]
}

fn step(when: &str, arguments: &str) -> Step {
    (when.to_owned(), arguments.to_owned())
}
