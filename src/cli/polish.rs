//! `loopui polish`: a loop whose checks are green already, and whose work the reviewers find.

use super::{Context, baseline, new, say};
use crate::base::{Error, Result, Secrets, text};
use crate::check::{Check, Runner};
use crate::contract::{Polish, Terms};
use crate::discovery::{self, Offer};
use crate::import;
use crate::project::Project;
use crate::status::LoopState;

/// Review the code, and fix what a second look confirms
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopui polish src/parser\n  loopui polish --report-only --check 'make test'"
)]
pub struct Options {
    /// What to review [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// List the confirmed findings, and fix nothing
    #[arg(long)]
    report_only: bool,
    /// A check that every fix must keep green; repeat for more [default: the project's own commands]
    #[arg(long = "check", value_name = "CMD")]
    checks: Vec<String>,
    /// Show it on the screen, not as progress lines
    #[arg(long)]
    screen: bool,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = context.status()?;
    let standing = status.terms.filter(|_| status.state != LoopState::Done);
    if standing.is_some_and(|terms| terms.polish.is_some()) {
        eprintln!("Going on with the polish that was begun here.");
    } else {
        new::refuse_another(&project)?;
        begin(context, &project, options)?;
    }
    baseline::drive(context, options.screen)
}

fn begin(context: &Context, project: &Project, options: &Options) -> Result<()> {
    let paths: Vec<_> = options
        .paths
        .iter()
        .map(|path| in_project(context, project, path))
        .collect::<Result<_>>()?;
    let goal = match paths.is_empty() {
        true => "Polish the project".to_owned(),
        false => format!("Polish {}", paths.join(", ")),
    };
    Secrets::of(&context.env).refuse_in_contract(&options.checks)?;
    let mut terms = Terms::new(&goal, Vec::new());
    new::add_checks(&mut terms, &options.checks)?;
    let runner = context.runner(project)?;
    let hint = "polish starts from green; `loopui new` can get it there";
    for check in &terms.checks {
        baseline::require(&runner, check, hint)?;
    }
    if terms.checks.is_empty() {
        terms.checks = own_green_checks(context, project, &runner)?;
    }
    terms.polish = Some(Polish {
        report_only: options.report_only,
        paths,
    });
    import::create(project, &context.env, terms, &[]).map(drop)
}

fn in_project(context: &Context, project: &Project, path: &str) -> Result<String> {
    let found = context.dir.join(path).canonicalize().ok();
    let inside = found
        .as_ref()
        .and_then(|found| found.strip_prefix(&project.root).ok()?.to_str());
    let inside = inside.ok_or_else(|| {
        Error::usage(format!("{path} is no file or folder of this project"))
            .hint("name one that exists")
    })?;
    Ok(if inside.is_empty() { "." } else { inside }.to_owned())
}

/// Those of the project's own commands that pass now.
fn own_green_checks(context: &Context, project: &Project, runner: &Runner) -> Result<Vec<Check>> {
    let mut green = Vec::new();
    for Offer { command, .. } in discovery::commands(&project.root, &context.env) {
        let check = Check::typed(&format!("C{}", green.len() + 1), &command);
        match baseline::attempt(runner, &check)? {
            Ok(_) => green.push(check),
            Err(why) => say(text::plain(&format!(
                "baseline: ✗ {command} is red already, and left out: {why}"
            ))),
        }
    }
    if green.is_empty() {
        return Err(Error::usage(
            "no green check was found, so nothing would show a fix to be safe",
        )
        .hint("name one with --check CMD"));
    }
    Ok(green)
}
