//! `loopui polish`: a loop whose checks are green already, and whose work the reviewers find.

use super::{Context, open, run, say};
use crate::base::{Cancel, Error, Result};
use crate::check::{Check, Outcome};
use crate::contract::{Polish, Terms};
use crate::project::Project;

use crate::status::LoopState;
use crate::{discovery, import};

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
    match standing.map(|terms| terms.polish.is_some()) {
        Some(true) => eprintln!("Going on with the polish that was begun here."),
        Some(false) => {
            return Err(Error::usage(format!(
                "{} holds another loop",
                project.contract().display()
            ))
            .hint("finish that one first, or give it up with `loopui abandon`"));
        }
        None => begin(context, &project, options)?,
    }
    if options.screen {
        open::run(context, Some(crate::screen::FirstStep::Drive))
    } else {
        run::drive(context, &run::Options::default(), None)
    }
}

fn begin(context: &Context, project: &Project, options: &Options) -> Result<()> {
    let paths: Vec<_> = options
        .paths
        .iter()
        .map(|path| in_project(context, project, path))
        .collect::<Result<_>>()?;
    let goal = format!(
        "Polish {}",
        if paths.is_empty() {
            "the project".to_owned()
        } else {
            paths.join(", ")
        }
    );
    let mut terms = Terms::new(&goal, baseline(context, project, &options.checks)?);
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

/// The checks that are green now. One that the person named has to be.
fn baseline(context: &Context, project: &Project, named: &[String]) -> Result<Vec<Check>> {
    let own = || {
        discovery::commands(&project.root, &context.env)
            .into_iter()
            .map(|offer| offer.command)
            .collect()
    };
    let commands = if named.is_empty() {
        own()
    } else {
        named.to_vec()
    };

    let runner = context.runner(project)?;

    let mut green = Vec::new();
    for command in &commands {
        let check = [Check::typed(&format!("C{}", green.len() + 1), command)];
        let (passes, evidence) = match runner.run(&check, &Cancel::default(), &mut |_| {})?.pop() {
            Some((_, verdict)) => (verdict.outcome == Outcome::Pass, verdict.headline),
            None => (false, "it is unbound".to_owned()),
        };
        if passes {
            say(format_args!("baseline: ✓ {command}: {evidence}"));
            green.extend(check);
        } else if named.is_empty() {
            say(format_args!(
                "baseline: ✗ {command} is red already, and left out: {evidence}"
            ));
        } else {
            return Err(Error::usage(format!("`{command}` is red: {evidence}"))
                .hint("polish starts from green; `loopui new` can get it there"));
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
