//! What every command starts from: where it was typed, and the loop that is there.

use std::path::PathBuf;

use super::worktree_loops;
use crate::base::{At, Env, Error, Result};
use crate::check::Runner;
use crate::project::Project;
use crate::settings::{Flags, Settings};
use crate::snapshot::name;
use crate::status::{LoopState, Status};
use crate::supervisor::{self, driver::Caller};
use crate::{fleet, keeper, worktree};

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

    /// The checkout that this worktree was made from, or else this project.
    pub fn checkout(&self) -> Result<Project> {
        Project::find(&self.project()?.checkout(), &self.env)
    }

    /// The loop that is being driven here, else this branch's.
    pub fn status(&self) -> Result<(Project, Status)> {
        let (project, mut status) = Self::status_of(self.project()?)?;
        status.compare_files(&project, &self.env);
        Ok((project, status))
    }

    pub fn status_of(project: Project) -> Result<(Project, Status)> {
        let project = supervisor::live_project(project);
        let status = Status::read(&project, supervisor::is_alive(&project))?;
        Ok((project, status))
    }

    /// As [`Self::status`], for a command that has nothing to show without a loop.
    pub fn started(&self) -> Result<(Project, Status)> {
        let (project, status) = self.status()?;
        match status.fault.clone() {
            Some(fault) if status.terms.is_none() => Err(fault),
            _ if status.state == LoopState::None => Err(self.no_loop(&project)),
            _ => Ok((project, status)),
        }
    }

    pub fn no_loop(&self, project: &Project) -> Error {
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
    pub fn project_with_loop(&self) -> Result<Project> {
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
    pub fn runner(&self, project: &Project) -> Result<Runner> {
        let env = worktree::environment(project, &self.env)?;
        let mut settings = Settings::load(project, &env, &self.flags)?;
        if supervisor::is_driving(project) {
            // The drive has the services running already.
            settings.services.clear();
        }
        let sandbox = crate::sandbox::of(project, &settings, &env)?;
        Ok(settings.runner(&project.root, env, sandbox, None))
    }

    pub fn caller(&self) -> Caller {
        Caller {
            env: self.env.clone(),
            flags: self.flags.clone(),
            folder: self
                .project()
                .map(|it| it.folder_of(&self.dir))
                .unwrap_or_default(),
        }
    }

    pub fn is_inside(&self, project: &Project) -> bool {
        keeper::is_inside(rustix::process::getpid(), &project.root)
    }

    /// As [`Self::refuse_inside`], for a command that reaches every loop of the repository.
    pub fn refuse_inside_any(&self, project: &Project, what: &str) -> Result<()> {
        let checkouts = fleet::checkouts(project, &self.env);
        (checkouts.iter()).try_for_each(|it| self.refuse_inside(it, what))
    }

    /// Paths as the person typed them, from the project's root. They need not exist.
    pub fn paths(&self, typed: &[PathBuf]) -> Result<Vec<String>> {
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
    pub fn refuse_inside(&self, project: &Project, what: &str) -> Result<()> {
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
#[derive(clap::Args)]
pub struct Which {
    /// Another loop of this repository: its name, its id, or `last` for the last that ended
    #[arg(long = "loop", value_name = "ID")]
    pub wanted: Option<String>,
}

impl Which {
    pub fn open(&self, context: &Context) -> Result<(Project, Status)> {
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
