//! `loopui task`: the tasks in the order that they run, and what a person can do to them.

use super::{Context, say};
use crate::base::{Result, text};
use crate::engine::{Amendment, Spot, TaskChange};
use crate::status::{LoopState, Status};
use crate::supervisor::client;
use crate::supervisor::driver::Command;
use crate::task::{self, Draft};

const TASK: &str = "A slug, a part of one, or the id that opens the task's title";

/// List the tasks in the order that they run, or add, skip, retry or move one
#[derive(clap::Args)]
#[command(after_help = "\
A change applies at once, also during a turn.

Examples:
  loopui task
  loopui task add 'Round the tax' --verify 'cargo test tax'
  loopui task skip T012
  loopui task move round-the-tax first")]
pub struct Options {
    #[command(subcommand)]
    verb: Option<Verb>,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Add a task after the others
    Add {
        /// What to do; its first line is the title
        #[arg(required = true)]
        text: Vec<String>,
        /// A command that shows it done, or a check's id; repeat for more [default: the agent names one]
        #[arg(long, value_name = "CMD")]
        verify: Vec<String>,
    },
    /// Drop a task, and end its turn if it has one; what it changed stays
    Skip {
        #[arg(help = TASK)]
        task: String,
    },
    /// Have a failed, parked, skipped or finished task built again
    Retry {
        #[arg(help = TASK)]
        task: String,
    },
    /// Change when a task runs
    Move {
        #[arg(help = TASK)]
        task: String,
        /// first, last, up, down, or its place among the tasks to do
        #[arg(value_parser = spot, default_value = "first", conflicts_with = "other")]
        place: Spot,
        /// Put it just before this task
        #[arg(long, value_name = "TASK", group = "other")]
        before: Option<String>,
        /// Put it just after this task
        #[arg(long, value_name = "TASK", group = "other")]
        after: Option<String>,
    },
}

fn spot(place: &str) -> Result<Spot, &'static str> {
    match place {
        "first" | "top" => Ok(Spot::At(0)),
        "last" | "bottom" => Ok(Spot::At(usize::MAX)),
        "up" => Ok(Spot::By(-1)),
        "down" => Ok(Spot::By(1)),
        number => (number.parse::<usize>().ok())
            .and_then(|place| place.checked_sub(1).map(Spot::At))
            .ok_or("it takes first, last, up, down or a number from 1; to name another task, use --before or --after"),
    }
}

pub fn run(context: &Context, options: Options) -> Result<u8> {
    let Some(verb) = options.verb else {
        list(&context.started()?.1);
        return Ok(0);
    };
    let project = context.project_with_loop()?;
    context.refuse_inside(&project, "a task cannot be changed")?;
    let before = context.started()?.1;
    let slug = |name: &str| task::find(&before.tasks, name).map(|task| task.slug.clone());
    let (change, said) = match verb {
        Verb::Add { text, verify } => {
            let draft = Draft::typed(&text.join(" "), &verify);
            let said = format!("Added \"{}\".", draft.title);
            (TaskChange::Add(draft.into()), said)
        }
        Verb::Skip { task } => (
            TaskChange::Skip(slug(&task)?),
            format!("Skipped {}.", slug(&task)?),
        ),
        Verb::Retry { task } => (
            TaskChange::Retry(slug(&task)?),
            format!("{} will be built again.", slug(&task)?),
        ),
        Verb::Move {
            task,
            place,
            before,
            after,
        } => {
            let spot = before
                .map(Spot::Before)
                .or(after.map(Spot::After))
                .unwrap_or(place);
            (
                TaskChange::Move(slug(&task)?, spot),
                format!("Moved {}.", slug(&task)?),
            )
        }
    };
    let command = Command::Amend(Amendment::Task(change));
    client::command(&project, &context.env, command)?;
    say(said);
    let after = context.status()?.1;
    let to_do = after.tasks.iter().filter(|task| task.is_open());
    if let slugs @ [_, ..] = &Vec::from_iter(to_do.map(|task| task.slug.clone()))[..] {
        say(format_args!("To do: {}.", text::listed(slugs)));
    }
    match after.state {
        LoopState::Walled => say("Next: `loopui resume`."),
        LoopState::Ready | LoopState::Paused => say("Next: `loopui run`."),
        _ => {}
    }
    Ok(0)
}

fn list(status: &Status) {
    let width = status
        .tasks
        .iter()
        .map(|task| task.slug.len())
        .max()
        .unwrap_or(0);
    for task in &status.tasks {
        let (standing, slug) = (status.standing_of(task).name(), &task.slug);
        say(text::plain(&format!(
            "{standing:<8} {slug:<width$}  {}",
            text::line(task.title(), 80)
        )));
    }
    if status.tasks.is_empty() {
        say("The loop has no tasks. `loopui task add` gives it one.");
    }
}
