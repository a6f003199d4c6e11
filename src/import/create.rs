//! Writes a new loop.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::sync::Arc;

use crate::archive;
use crate::base::{At, Env, Error, Result, file, limits, text, time};
use crate::contract::{Contract, Progress, TaskOrder, Terms};
use crate::project::Project;
use crate::task::{self, Draft, Origin, Place, Plan, Task};
use crate::worktree;

const GOAL_CHARS: usize = 400;
const WHOLE_GOAL_CHARS: usize = 16_000;
pub const USUAL_SCOPE: &str = "fix-forward tasks that trace to a failing check, nothing else";

/// Writes a new loop: its plans, then its contract, which gains their slugs and today's date.
/// It never overwrites a contract, and returns the project afresh (see `Project::with_forge`).
pub fn create(project: &Project, env: &Env, terms: Terms, tasks: &[Draft]) -> Result<Project> {
    create_with(project, env, terms, &Progress::default(), tasks)
}

/// As [`create`], for a loop that has already come some way elsewhere.
pub fn create_with(
    project: &Project,
    env: &Env,
    mut terms: Terms,
    progress: &Progress,
    drafts: &[Draft],
) -> Result<Project> {
    refuse_overwrite(project)?;
    terms.started.get_or_insert_with(time::today);
    if terms.scope.notes.is_empty() {
        terms.scope.notes.push(USUAL_SCOPE.to_owned());
    }
    if terms.goal.trim().contains('\n') {
        let written = std::mem::take(&mut terms.goal);
        super::spec::set_spec(&mut terms, &written)?;
    }
    let whole = text::line(&terms.goal, WHOLE_GOAL_CHARS);
    terms.goal = text::clip(&whole, GOAL_CHARS);
    if terms.goal != whole {
        terms.scope.notes.push(format!("The goal in full: {whole}"));
    }
    let tasks = plan(project, drafts)?;
    if tasks.len() > 1 {
        terms.task_order = TaskOrder::Listed;
    }
    terms
        .tasks
        .get_or_insert_default()
        .extend(tasks.iter().map(|task| task.slug.clone()));
    let contract = Contract::parse(&Contract::compose(&terms))
        .map_err(|fault| Error::usage(fault.message).hint(fault.hint))?;
    let text = contract.rewritten(contract.terms(), progress);

    // Nothing is written above this line. If this moves the forge root, the new one is empty.
    let project = project.with_forge(env)?;
    let path = project.contract();
    project.writable(&path)?;
    worktree::copy_sources(&project.checkout(), &project, &terms)?;
    let written = task::write(&project, &Vec::from_iter(&tasks)).and_then(|_| {
        let staged = file::staged(&path, text.as_bytes())?;
        archive::make_room(&project, env)?;
        match staged.persist_noclobber(&path) {
            Err(fault) if fault.error.kind() == ErrorKind::AlreadyExists => Err(exists(&project)),
            placed => placed
                .map(drop)
                .map_err(|fault| fault.error)
                .at("write", &path),
        }
    });
    // A contract that is there now is another process's, and so may be the plans.
    if written.is_err() && !path.exists() {
        for task in &tasks {
            let _ = fs::remove_file(project.forge.join(format!("backlog/{}.md", task.slug)));
        }
    }
    written.map(|()| project)
}

pub fn refuse_overwrite(project: &Project) -> Result<()> {
    match fs::symlink_metadata(project.contract()) {
        Ok(_) => Err(exists(project)),
        Err(_) => Ok(()),
    }
}

fn exists(project: &Project) -> Error {
    Error::usage(format!("{} already exists", project.contract().display()))
        .hint("go on with that loop with `loopui run`, or give it up with `loopui abandon`")
}

/// The slug for a list's item that is task `number` of `last`. forge runs members in slug order.
pub(super) fn list_slug(
    title: &str,
    number: u32,
    last: u32,
    taken: impl Fn(&str) -> bool,
) -> String {
    let width = last.to_string().len().max(3);
    task::slug(&format!("{number:0width$} {title}"), taken)
}

fn plan(project: &Project, drafts: &[Draft]) -> Result<Vec<Task>> {
    let set = task::read(project, &[])?;
    let tdd = project.config()?.tdd;
    let mut taken: HashSet<String> = set.taken.into_iter().collect();
    let count = drafts.len() as u32;
    let last = set.last_number.saturating_add(count);
    let mut tasks = Vec::new();
    let mut slugs = HashMap::<&String, String>::new();
    for (nth, draft) in (1..).zip(drafts) {
        let number = set.last_number.saturating_add(nth);
        let is_taken = |slug: &str| taken.contains(slug);
        let slug = match draft.list_item {
            Some(_) => list_slug(&draft.title, number, last, is_taken),
            None => task::slug(&draft.title, is_taken),
        };
        let mut plan = Plan::compose(draft, &slug, number, Origin::Person, tdd);
        if draft.list_item.is_none() && count > 1 {
            plan = plan.as_part(nth, count);
        }
        // A list's tasks come in an order in which each follows those that it needs.
        let needs = draft
            .needs
            .iter()
            .filter_map(|item| slugs.get(item).cloned());
        plan = plan.needing(&needs.collect::<Vec<_>>());
        slugs.extend(draft.list_item.iter().map(|item| (item, slug.clone())));
        if plan.text().len() > limits::PLAN_BYTES {
            let message = format!("the plan {slug} is {}", limits::over(limits::PLAN_BYTES));
            return Err(Error::usage(message).hint("shorten its Verify"));
        }
        taken.insert(slug.clone());
        tasks.push(Task {
            slug,
            place: Place::Backlog,
            plan: Some(Arc::new(plan)),
            run: None,
        });
    }
    Ok(tasks)
}
