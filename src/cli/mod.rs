//! The commands, a file each.

mod abandon;
mod answer;
mod check;
mod completions;
mod demo;
mod diff;
mod doctor;
mod halt;
mod hook;
mod hook_stop;
mod improve;
mod land;
mod list;
mod log;
mod man;
mod new;
mod note;
mod open;
mod polish;
mod report;
mod resume;
mod run;
mod run_all;
mod status;
mod task;
#[cfg(test)]
mod tests;
mod undo;
mod watch;
mod worktree_loops;

use std::io::{IsTerminal, Write, stdin};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::base::{At, Env, Error, Result, text};
use crate::check::Runner;
use crate::fleet;
use crate::keeper;
use crate::project::Project;
use crate::service::Services;
use crate::settings::{Flags, Settings};
use crate::snapshot::name;
use crate::status::{LoopState, Status};
use crate::supervisor::{self, driver::Caller};
use crate::worktree;

/// Drives a coding agent until machine-run checks pass, or a named wall needs a person
#[derive(Parser)]
#[command(version, after_help = open::HELP, mut_subcommands = hide_unused_flags)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    dir: Option<PathBuf>,
    /// Show all your loops on one screen
    #[arg(long)]
    all: bool,
    #[command(flatten, next_help_heading = "Settings for this run")]
    flags: Flags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Options),
    Doctor(doctor::Options),
    New(Box<new::Options>),
    /// Drive the loop in the foreground, with no screen
    #[command(after_help = run::HELP)]
    Run {
        #[command(flatten)]
        drive: run::Options,
        #[command(flatten, next_help_heading = "Many loops")]
        queue: run_all::Options,
    },
    Status(status::Options),
    Check(check::Options),
    Log(log::Options),
    Note(note::Options),
    Task(task::Options),
    Halt(halt::Options),
    /// Clear the wall, then drive as `run` does
    #[command(after_help = resume::HELP)]
    Resume(resume::Options),
    Answer(answer::Options),
    Report(report::Options),
    Diff(diff::Options),
    Undo(undo::Options),
    Land(land::Options),
    Abandon(abandon::Options),
    List(list::Options),
    Polish(polish::Options),
    Improve(Box<improve::Options>),
    Watch(watch::Options),
    Hook(hook::Options),
    Completions(completions::Options),
    #[command(hide = true)]
    Man(man::Options),
}

/// Every command takes the agent's flags, but its help shows only those that it acts on.
fn hide_unused_flags(command: clap::Command) -> clap::Command {
    let unused: &[&str] = match command.get_name() {
        "run" | "resume" | "answer" | "polish" | "improve" => return command,
        "doctor" | "new" => &["turn_timeout", "check_timeout"],
        "check" | "land" => &["agent", "agent_cmd", "turn_timeout"],
        _ => &["agent", "agent_cmd", "turn_timeout", "check_timeout"],
    };
    let flags = Flags::augment_args(clap::Command::new(""));
    let hidden = (flags.get_arguments())
        .filter(|flag| unused.contains(&flag.get_id().as_str()))
        .map(|flag| flag.clone().hide(true));
    command.args(hidden)
}

/// What every command starts from.
#[derive(Clone)]
pub struct Context {
    pub dir: PathBuf,
    pub env: Env,
    pub flags: Flags,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        Project::find(&self.dir, &self.env)
    }

    /// The loop that is being driven here, else this branch's.
    fn status(&self) -> Result<(Project, Status)> {
        let (project, mut status) = Self::status_of(self.project()?)?;
        status.compare_files(&project, &self.env);
        Ok((project, status))
    }

    fn status_of(project: Project) -> Result<(Project, Status)> {
        let project = supervisor::live_project(project);
        let status = Status::read(&project, supervisor::is_alive(&project))?;
        Ok((project, status))
    }

    /// The same, for a command that has nothing to show without a loop.
    fn started(&self) -> Result<(Project, Status)> {
        let (project, status) = self.status()?;
        match status.fault.clone() {
            Some(fault) if status.terms.is_none() => Err(fault),
            _ if status.state == LoopState::None => Err(self.no_loop(&project)),
            _ => Ok((project, status)),
        }
    }

    fn no_loop(&self, project: &Project) -> Error {
        let error = Error::usage(format!("there is no loop in {}", project.root.display()));
        match worktree_loops::loops(project, &self.env).first() {
            Some(found) => error.hint(format!(
                "a worktree has one: begin the command with `{}`",
                worktree_loops::command(&found.project)
            )),
            None => error.hint("begin one with `loopui`, or name its folder with -C"),
        }
    }

    /// The project, unless it has no loop and one of its worktrees does.
    fn project_with_loop(&self) -> Result<Project> {
        let project = self.project()?;
        let is_elsewhere = !supervisor::live_project(project.clone())
            .contract()
            .exists()
            && !(worktree_loops::loops(&project, &self.env).iter()).all(fleet::Loop::is_met)
            && !supervisor::is_driving(&project);
        match is_elsewhere {
            true => Err(self.no_loop(&project)),
            false => Ok(project),
        }
    }

    /// Runs checks outside any drive.
    fn runner(&self, project: &Project) -> Result<Runner> {
        let env = worktree::environment(project, &self.env)?;
        let mut settings = Settings::load(project, &env, &self.flags)?;
        if supervisor::is_driving(project) {
            // The drive has them running.
            settings.services.clear();
        }
        let sandbox = crate::sandbox::of(project, &settings, &env)?;
        Ok(Runner {
            root: project.root.clone(),
            services: Services::new(&settings.services, &project.root, &env, None)
                .in_sandbox(sandbox.as_ref()),
            sandbox,
            env,
            timeout: settings.check_timeout,
            lock: None,
            logs: None,
        })
    }

    fn caller(&self) -> Caller {
        Caller {
            env: self.env.clone(),
            flags: self.flags.clone(),
            folder: self
                .project()
                .map(|it| it.folder_of(&self.dir))
                .unwrap_or_default(),
        }
    }

    fn is_inside(&self, project: &Project) -> bool {
        keeper::is_inside(rustix::process::getpid(), &project.root)
    }

    /// As [`Self::refuse_inside`], for a command that reaches every loop of the repository.
    fn refuse_inside_any(&self, project: &Project, what: &str) -> Result<()> {
        let checkouts = fleet::checkouts(project, &self.env);
        (checkouts.iter()).try_for_each(|it| self.refuse_inside(it, what))
    }

    /// Paths as the person typed them, from the project's root. They need not exist.
    fn paths(&self, typed: &[PathBuf]) -> Result<Vec<String>> {
        let root = self.project()?.root;
        let here = self.dir.canonicalize().at("read", &self.dir)?;
        let within = |typed: &PathBuf| {
            let path = name::without_dots(&here.join(typed));
            path.strip_prefix(&root)
                .map(name::of)
                .map_err(|_| Error::usage(format!("{} is outside the project", typed.display())))
        };
        typed.iter().map(within).collect()
    }

    /// Refuses what only a person may do, if this runs inside one of the project's turns or checks.
    fn refuse_inside(&self, project: &Project, what: &str) -> Result<()> {
        if !self.is_inside(project) {
            return Ok(());
        }
        Err(
            Error::usage(format!("{what} from inside a turn or a check"))
                .hint("a person does that, in a terminal of their own"),
        )
    }
}

/// For a command that can also read another loop than this checkout's.
#[derive(Args)]
struct Which {
    /// Another loop of this repository: its name, its id, or `last` for the last that ended
    #[arg(long = "loop", value_name = "ID")]
    wanted: Option<String>,
}

impl Which {
    fn open(&self, context: &Context) -> Result<(Project, Status)> {
        let Some(wanted) = &self.wanted else {
            return context.started();
        };
        let found = fleet::find(&context.project()?, &context.env, wanted)?;
        match (&found.status.terms, &found.status.fault) {
            (None, Some(fault)) => Err(fault.clone()),
            _ => Ok((found.project, found.status)),
        }
    }
}

impl Cli {
    /// Returns the exit code.
    pub fn run(self) -> Result<u8> {
        let context = Context {
            dir: self.dir.unwrap_or_else(|| ".".into()),
            env: Env::current(),
            flags: self.flags,
        };
        let Some(command) = self.command else {
            return open::choose_and_run(&context, self.all);
        };
        if self.all {
            return Err(Error::usage("--all opens a screen, and takes no command")
                .hint("for the queue, write `loopui run --all`"));
        }
        match command {
            Command::Run { drive, queue } if queue.all => run_all::run(&context, &queue, &drive),
            Command::Run { drive, .. } => run::drive(&context, &drive, None),
            Command::Land(options) => land::run(&context, &options),
            Command::Abandon(options) => abandon::run(&context, &options),
            Command::Resume(options) => resume::run(&context, options),
            Command::Answer(options) => answer::run(&context, &options),
            Command::Halt(options) => halt::run(&context, &options),
            Command::Note(options) => note::run(&context, &options),
            Command::Task(options) => task::run(&context, options),
            Command::Report(options) => report::run(&context, &options),
            Command::Log(options) => log::run(&context, &options),
            Command::Diff(options) => diff::run(&context, &options),
            Command::Undo(options) => undo::run(&context, &options),
            Command::Completions(options) => Ok(completions::run(&options)),
            Command::Watch(options) => watch::run(&context, options),
            Command::List(options) => list::run(&context, &options),
            Command::New(options) => new::run(&context, *options),
            Command::Status(options) => status::run(&context, &options),
            Command::Check(options) => check::run(&context, &options),
            Command::Polish(options) => polish::run(&context, &options),
            Command::Improve(options) => improve::run(&context, &options),
            Command::Man(options) => man::run(&options),
            Command::Demo(options) => demo::run(&context, &options),
            Command::Doctor(options) => doctor::run(&context, &options),
            Command::Hook(options) => hook::run(&context, options),
        }
    }
}

/// Asks on the terminal. Without one, the answer is no.
fn confirms(question: &str) -> bool {
    let mut answer = String::new();
    if stdin().is_terminal() {
        eprint!("{question} [y/N] ");
        let _ = stdin().read_line(&mut answer);
    }
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

pub fn complain(error: &Error) {
    // The terminal may be gone by now.
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(stderr, "error: {}", text::plain(&error.message));
    if let Some(hint) = &error.hint {
        let _ = writeln!(stderr, "hint: {}", text::plain(hint));
    }
}

/// Prints a line. A reader that has gone away is no error.
pub fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// The same for a longer output, where a full disk must not pass for success.
fn printed(written: std::io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
