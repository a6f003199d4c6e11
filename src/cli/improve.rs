//! `loopui improve`: a loop that makes a number better, one experiment a turn.

use super::new::{self, limits::Limits};
use super::{Context, baseline, say};
use crate::base::markdown::span;
use crate::base::{Result, Secrets, text};
use crate::check::Check;
use crate::contract::Terms;
use crate::project::Project;
use crate::status::LoopState;
use crate::{import, inquiry};

/// Make a number better, and keep only what beats the noise
#[derive(clap::Args)]
#[command(after_help = "\
The measure prints one number, and builds what it measures. The checks must be green.

Examples:
  loopui improve 'Parse faster' --measure 'python3 bench.py' --lower --check pytest
  loopui improve 'Shrink it' --measure 'make -s && wc -c <app' --lower --check 'make test'")]
#[group(id = "direction", required = true, multiple = false, args = ["lower", "higher"])]
pub struct Options {
    /// What the number stands for, and any limits on how to get there
    goal: String,
    /// The command that prints the number
    #[arg(long, value_name = "CMD")]
    measure: String,
    /// Lower is better
    #[arg(long)]
    lower: bool,
    /// Higher is better
    #[arg(long)]
    higher: bool,
    /// A check that every experiment must keep green; repeat for more
    #[arg(long = "check", value_name = "CMD", required = true)]
    checks: Vec<String>,
    /// Show it on the screen, not as progress lines
    #[arg(long)]
    screen: bool,
    #[command(flatten, next_help_heading = "Limits")]
    limits: Limits,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, status) = context.status()?;
    let direction = if options.higher { "highest" } else { "lowest" };
    let measure = Check::typed("C1", &format!("{} → {direction}", span(&options.measure)));
    let standing = status.terms.filter(|_| status.state != LoopState::Done);
    if standing.is_some_and(|it| {
        it.measure()
            .is_some_and(|it| it.0.binding == measure.binding)
    }) {
        eprintln!("Going on with the loop that was begun here, under its own contract.");
    } else {
        new::refuse_another(&project)?;
        begin(context, &project, options, measure)?;
    }
    baseline::drive(context, options.screen)
}

fn begin(context: &Context, project: &Project, options: &Options, measure: Check) -> Result<()> {
    new::refuse_empty_goal(&options.goal)?;
    let typed = [&options.goal, &options.measure].into_iter();
    Secrets::of(&context.env).refuse_in_contract(typed.chain(&options.checks))?;
    let mut terms = Terms::new(&options.goal, vec![measure]);
    new::add_checks(&mut terms, &options.checks)?;
    let runner = context.runner(project)?;
    let mut verdicts = Vec::new();
    for check in &terms.checks {
        let hint = match verdicts.is_empty() {
            true => "the measure must end with status 0, and print one number and nothing else",
            false => "improve starts from green; `loopui new` can get it there",
        };
        verdicts.push((check.id.clone(), baseline::require(&runner, check, hint)?));
    }
    terms.scope.protect = inquiry::protect::propose(&project.root, &terms.checks, &verdicts).files;
    options.limits.apply(project, &mut terms);
    if !terms.scope.protect.is_empty() {
        say(text::plain(&format!(
            "protected: {}",
            terms.scope.protect.join(", ")
        )));
    }
    say(terms.first_limit(0));
    import::create(project, &context.env, terms, &[]).map(drop)
}
