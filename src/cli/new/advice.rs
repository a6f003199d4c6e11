//! What `new` tells a person about a contract that is weak, or cannot be written.

use std::path::Path;

use crate::base::{Error, text};
use crate::check::{self, Binding, Check, lint};
use crate::contract::Terms;
use crate::discovery::{Offer, test_command};
use crate::project::Project;
use crate::task::Draft;
use crate::{import, task};

pub fn no_checks(project: &Project, terms: &Terms, from: Option<&Path>, offers: &[Offer]) -> Error {
    let quickstart = terms
        .task_list
        .iter()
        .flat_map(|list| import::quickstart_checks(project, list));
    let mut ideas = quickstart.chain(test_command(offers).map(String::from));
    let idea = ideas.next().unwrap_or_else(|| "make test".to_owned());
    let lack = from.map_or("there is".to_owned(), |file| {
        format!("{} names", file.display())
    });
    Error::usage(format!(
        "{lack} no check, so nothing could show that the goal is met"
    ))
    .hint(format!(
        "add one, such as --check '{idea}', or run `loopui` to be offered some"
    ))
}

pub fn warnings(project: &Project, terms: &Terms, offers: &[Offer]) -> Vec<String> {
    let mut warnings = Vec::new();
    for check in &terms.checks {
        if let Binding::Unbound(reason) = &check.binding {
            warnings.push(format!("{} is unbound: {reason}", check.id));
        }
    }
    let guard = test_command(offers);
    for finding in check::lint(
        &terms.checks,
        &lint::Context {
            root: &project.root,
            verdicts: &[],
            guard,
        },
    ) {
        let advice = finding.rewrite.map(|rewrite| match finding.id {
            Some(_) => format!("\n  better: {rewrite}"),
            None => format!("\n  add: {rewrite}"),
        });
        let about = finding.id.map(|id| format!("{id}: ")).unwrap_or_default();
        warnings.push(format!(
            "{about}{}{}",
            finding.message,
            advice.unwrap_or_default()
        ));
    }
    for pattern in &terms.scope.protect {
        let file = pattern.split('#').next().unwrap_or(pattern);
        if !file.contains(['*', '?', '[', '{']) && !project.root.join(file).exists() {
            warnings.push(format!(
                "--protect {pattern}: there is no such file; paths start at the project's root"
            ));
        }
    }
    if let Some(slug) = task::read(project, terms.members())
        .ok()
        .and_then(|set| set.other_active)
    {
        let slot = project.forge.join("plan.md");
        warnings.push(format!(
            "{} holds the task {slug} of an earlier loop: move it away before this one runs",
            slot.display()
        ));
    }
    warnings
}

/// A list's own Verify runs as written, so one that takes an always-halt action is pointed out.
pub fn dangers(terms: &Terms, tasks: &[Draft]) -> Vec<String> {
    let danger = |task: &Draft, verify: &String| {
        let check = Check::parse("", verify);
        let danger = terms.scope.safety.command(&check.probe()?.command)?;
        Some(format!(
            "the Verify of \"{}\" runs `{}`, an always-halt action ({}); loopui will run it unasked",
            text::line(&task.title, 60),
            text::line(&danger.action, 100),
            danger.class
        ))
    };
    let verifies = tasks
        .iter()
        .flat_map(|task| task.verify.iter().map(move |it| (task, it)));
    verifies.filter_map(|(task, it)| danger(task, it)).collect()
}
