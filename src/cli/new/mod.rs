//! `loopui new`: a contract without questions.

mod advice;
mod goal;
mod here;
pub mod limits;

use std::fs;
use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use self::limits::Limits;
use super::{Context, confirms, say, warn};
use crate::base::{Error, Result, Secrets, text};
use crate::check::{self, Binding, Check};
use crate::contract::Terms;
use crate::discovery;
use crate::fleet;
use crate::import::{self, Import, TaskList};
use crate::project::Project;
use crate::settings::Settings;
use crate::supervisor;
use crate::task::Draft;

/// Write a contract without the form
#[derive(clap::Args)]
#[command(
    after_help = r#"It gets one task that all its checks verify, or a task for each item of a list
or a roadmap. Nothing runs until `loopui run`, and a contract that exists is
never overwritten.

Examples:
  loopui new "Parse ISO week dates" --check 'cargo test' --check '`cargo test week` → passed ≥ 3'
  loopui new "Ship tags" --tasks specs/002-tags/tasks.md --check 'npm test' --protect 'tests/**'
  loopui new --issue 412 --check 'cargo test' --worktree totals --after weeks
  loopui new --from .loop/criteria.tsv"#
)]
pub struct Options {
    /// What the loop is to achieve
    #[arg(required_unless_present_any = ["from", "tasks", "roadmap", "spec", "issue"])]
    goal: Option<String>,
    #[command(flatten)]
    source: goal::Source,
    /// A command that must exit 0, or a check such as '`wc -l <todo` = 0'; repeat for more
    #[arg(long, value_name = "CMD")]
    check: Vec<String>,
    /// Add a copy of the first check that runs with this folder's tests, which the agent never sees
    #[arg(long, value_name = "DIR")]
    holdout: Option<PathBuf>,
    /// Make a task of each open item of a plan, a checklist or a tracker's file [default: the active feature's]
    #[arg(long, value_name = "FILE", conflicts_with = "roadmap")]
    tasks: Option<Option<PathBuf>>,
    /// Take every open box of the list as a task, whatever its place
    #[arg(long, requires = "tasks")]
    flat: bool,
    /// Take another tool's contract: loop.json, LOOP.md or criteria.tsv
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Have the agent sort a roadmap into tasks and deferred items, for you to approve
    #[arg(long, value_name = "FILE")]
    roadmap: Option<PathBuf>,
    /// Approve the sorted roadmap without being asked
    #[arg(long, requires = "roadmap")]
    yes: bool,
    /// Write the loop in a git worktree and branch of this name, and nothing in this checkout
    #[arg(long, value_name = "NAME")]
    worktree: Option<String>,
    /// Wait for the goal of the loop in that worktree, and begin from its result
    #[arg(long, value_name = "NAME", requires = "worktree")]
    after: Option<String>,
    /// In a package of a monorepo: run the checks there, and take paths from there
    #[arg(long, conflicts_with = "from")]
    here: bool,
    #[command(flatten, next_help_heading = "Limits")]
    limits: Limits,
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    let project = context.project()?;
    if options.worktree.is_none() {
        refuse_another(&project)?;
    }
    let Import {
        mut terms,
        progress,
        mut mission,
        left_out,
    } = match &options.from {
        Some(file) => import::read(
            &project,
            &context.env,
            &within(&project, &context.dir, file)?,
        )?,
        None => Import::new(""),
    };
    if let Some(goal) = &options.goal {
        refuse_empty_goal(goal)?;
        (terms.goal, mission) = (goal.clone(), goal.clone());
    }
    Secrets::of(&context.env).refuse_in_contract(options.goal.iter().chain(&options.check))?;
    let mut spec = options.source.read(context, &project)?;
    if spec.is_none() && terms.goal.trim().contains('\n') {
        spec = Some(std::mem::take(&mut terms.goal));
    }
    if let Some(spec) = spec {
        Secrets::of(&context.env).refuse_in_contract([&spec])?;
        import::set_spec(&mut terms, &spec)?;
        mission.clone_from(&terms.goal);
    }
    add_checks(&mut terms, &options.check)?;
    if let Some(folder) = &options.holdout {
        add_held_out(context, &project, &mut terms, folder)?;
    }
    options.limits.apply(&project, &mut terms);

    let mut account = Vec::new();
    let drafts = match (&options.tasks, &options.roadmap) {
        (Some(list), _) => {
            let list = listed(context, &project, list.as_deref(), options.flat, &mut terms)?;
            account = list.account;
            list.tasks
        }
        (None, Some(roadmap)) => sorted(context, &project, roadmap, options.yes, &mut terms)?,
        (None, None) if terms.measure().is_some() => Vec::new(),
        (None, None) => {
            let verify = terms
                .checks
                .iter()
                .filter(|check| check.binding != Binding::External);
            let verify = verify.map(|check| check.id.clone()).collect();
            vec![Draft {
                title: terms.goal.clone(),
                goal: mission,
                verify,
                ..Draft::default()
            }]
        }
    };
    let folder = here::Folder::of(&project, &context.dir);
    if options.here {
        folder.confine(&project, &mut terms)?;
    }
    let notice = folder.notice(&project, &context.env, options.here);
    let package = folder.path().filter(|_| options.here);
    let offers = discovery::package_commands(&project.root, package, &context.env);
    if terms.checks.is_empty() {
        return Err(advice::no_checks(
            &project,
            &terms,
            options.from.as_deref(),
            &offers,
        ));
    }

    let (env, root) = (&context.env, project.root.clone());
    let write = |it: &Project| import::create_with(it, env, terms.clone(), &progress, &drafts);
    let project = match &options.worktree {
        None => write(&project)?,
        Some(name) => {
            let checkout = context.checkout()?;
            let settings = Settings::load(&checkout, env, &context.flags)?;
            let write = |it: &Project| refuse_another(it).and_then(|()| write(it));
            fleet::enqueue(
                &checkout,
                env,
                &settings,
                name,
                options.after.as_deref(),
                write,
            )?
        }
    };
    let path = project.contract();
    say(format_args!(
        "Wrote {}: {}, {}.",
        path.strip_prefix(root).unwrap_or(&path).display(),
        text::count(terms.checks.len(), "check"),
        text::count(drafts.len(), "task"),
    ));
    for sentence in notice.into_iter().chain(account) {
        say(text::plain(&sentence));
    }
    for part in left_out {
        say(text::plain(&format!("Left out {part}")));
    }
    say(terms.first_limit(drafts.len()));
    for warning in advice::warnings(&project, &terms, &offers)
        .into_iter()
        .chain(advice::dangers(&terms, &drafts))
    {
        warn(&warning);
    }
    let is_unbound = |check: &Check| matches!(check.binding, Binding::Unbound(_));
    say(match terms.checks.iter().any(is_unbound) {
        true => "Next: `loopui` helps you give each check a command, and then drives.",
        false if options.worktree.is_some() => "Next: `loopui run --all` drives the queue.",
        false => "Next: `loopui` opens it on the screen, and `loopui run` drives it here.",
    });
    Ok(0)
}

pub fn refuse_another(project: &Project) -> Result<()> {
    import::refuse_overwrite(project)?;
    if supervisor::is_driving(project) {
        let hint = "stop it with `loopui halt`, or give this one --worktree NAME";
        return Err(Error::usage("another loop is being driven in this project").hint(hint));
    }
    Ok(())
}

pub fn refuse_empty_goal(goal: &str) -> Result<()> {
    if text::line(goal, 1).is_empty() {
        let hint = "say in a sentence what the loop is to achieve";
        return Err(Error::usage("the goal is empty").hint(hint));
    }
    Ok(())
}

pub fn add_checks(terms: &mut Terms, inputs: &[String]) -> Result<()> {
    for input in inputs {
        if input.trim().is_empty() {
            let hint = "use single quotes: inside double quotes your shell runs `backticks` itself";
            return Err(Error::usage("a check is empty").hint(hint));
        }
        terms.checks.push(Check::typed(&terms.free_id(), input));
    }
    Ok(())
}

fn add_held_out(
    context: &Context,
    project: &Project,
    terms: &mut Terms,
    folder: &Path,
) -> Result<()> {
    let written = match folder.starts_with("~") {
        true => folder.to_owned(),
        false => context.dir.join(folder),
    };
    let folder = check::held_out_folder(&written.to_string_lossy(), &project.root, &context.env)?;
    let first = terms.checks.iter().find(|check| check.probe().is_some());
    let first = first.ok_or_else(|| {
        Error::usage("--holdout copies the first check, and there is none that runs")
            .hint("add the command that runs the tests: --check CMD")
    })?;
    let copy = folder
        .to_str()
        .and_then(|it| first.held_out(&terms.free_id(), it));
    terms.checks.push(copy.ok_or_else(|| {
        Error::usage("the held-out folder's name cannot stand on a line of the contract")
            .hint("rename it")
    })?);
    Ok(())
}

fn listed(
    context: &Context,
    project: &Project,
    list: Option<&Path>,
    flat: bool,
    terms: &mut Terms,
) -> Result<TaskList> {
    let list = match list {
        Some(file) => within(project, &context.dir, file)?,
        None => import::find_list(project).ok_or_else(|| {
            Error::usage(
                "found no task list with open items under specforge/ or specs/, or at the root",
            )
            .hint("name one: --tasks FILE")
        })?,
    };
    let taken = import::take_list(project, &list, flat)?;
    if terms.goal.is_empty() {
        terms.goal = format!("Finish {list}");
    }
    import::for_list(terms, taken.tasks.len());
    (terms.task_list, terms.list_reading) = (Some(list), taken.reading.clone());
    Ok(taken)
}

fn sorted(
    context: &Context,
    project: &Project,
    roadmap: &Path,
    yes: bool,
    terms: &mut Terms,
) -> Result<Vec<Draft>> {
    let goal = Some(terms.goal.as_str()).filter(|goal| !goal.is_empty());
    let sorted = crate::inquiry::sort_roadmap(
        project,
        &context.env,
        &context.flags,
        &context.dir.join(roadmap),
        goal,
    )?;
    say(sorted.to_string().trim_end());
    let question = "\nWrite this loop? Its commands will run on this machine.";
    if !(yes || (stdout().is_terminal() && confirms(question))) {
        let refused = Error::usage("the list was not approved, and nothing was written");
        return Err(
            refused.hint("edit the roadmap and try again, or add --yes to approve it unasked")
        );
    }
    add_checks(terms, &sorted.checks)?;
    import::for_list(terms, sorted.tasks.len());
    (terms.goal, terms.deferred) = (sorted.goal, sorted.deferred);
    Ok(sorted.tasks)
}

/// A file that the person named, as a path from the project's root if it is in the project.
fn within(project: &Project, dir: &Path, file: &Path) -> Result<String> {
    let path = fs::canonicalize(dir.join(file)).map_err(|cause| {
        Error::usage(format!("cannot open {}: {cause}", file.display())).hint("check the path")
    })?;
    Ok(path
        .strip_prefix(&project.root)
        .unwrap_or(&path)
        .to_string_lossy()
        .into_owned())
}
