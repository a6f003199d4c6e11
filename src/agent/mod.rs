//! Runs a turn with a coding agent's CLI in the pane.
//!
//! An [`adapter`] knows how to start one CLI and turns what it writes into [`event`]s. The
//! [`monitor`] follows a turn to its end, and the [`summary`] adds up its outcome. The engine
//! decides what follows.

mod activity;
mod adapter;
mod aider;
mod claude;
mod codex;
mod custom;
mod event;
mod gemini;
mod kind;
mod lines;
mod monitor;
mod opencode;
mod preflight;
mod reply;
mod summary;
#[cfg(test)]
mod tests;
mod trial;
mod version;
pub mod veto;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use self::adapter::{Access, Adapter, Launch, LaunchSpec, OwnSandbox};
use self::kind::Kind;
pub use self::kind::installed;
use self::monitor::Monitor;
pub use self::preflight::{Diagnosis, Level, doctor, preflight};
use self::trial::Host;
use crate::base::{At, Cancel, Env, Error, Result, Secrets, file};
use crate::keeper::{Invocation, Mount, Sandbox, Stopper};
use crate::pane::{Pane, Signal};
use crate::project::Project;
use crate::sandbox::caches;
use crate::settings::Settings;
use crate::shell::safety::Policy;
use crate::turn::{Ending, Outcome, Role, Usage};

/// The agent for one role, found and ready to start.
#[derive(Clone, Debug)]
pub struct Agent {
    kind: Kind,
    role: Role,
    model: Option<String>,
    args: Vec<String>,
    access: Access,
    one_shot: bool,
    dialog_timeout: Duration,
    pause_at: u8,
    env: Env,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Primary,
    Fallback,
}

pub struct Turn<'a> {
    pub project: &'a Project,
    pub task: Option<&'a str>,
    /// Says what JSON to reply with, but not how to hand it over: the adapter adds that.
    pub prompt: &'a str,
    /// Made afresh, for `prompt.md`, `reply.json`, `screen.txt` and the adapter's own files.
    pub folder: PathBuf,
    pub timeout: Duration,
    pub safety: &'a Policy,
    /// Paths of the files that the hook refuses writes to.
    pub protected: &'a [String],
    /// As a check gets it. The turn adds its own folder and its CLI's.
    pub sandbox: Option<&'a Sandbox>,
}

pub enum TurnUpdate {
    /// A dialog waits for the person, with its text; `None` once it is gone.
    NeedsYou(Option<String>),
    /// This turn's usage so far.
    Usage(Usage),
}

impl Agent {
    /// An unknown name, or no agent at all, is a usage error. A known one that is not installed
    /// is found all the same: its turns end as unusable, so that mending `PATH` clears the wall.
    pub fn find(settings: &Settings, role: Role, choice: Choice, env: &Env) -> Result<Self> {
        let own = kind::settings_for(settings, role, choice)?;
        Ok(Self {
            kind: Kind::find(own.agent.as_ref(), settings, env)?,
            role,
            model: own.model,
            args: own.args,
            access: match (role.is_read_only(), settings.skip_permissions) {
                (true, _) => Access::Read,
                (false, false) => Access::Edit,
                (false, true) => Access::Unchecked,
            },
            one_shot: settings.one_shot,
            dialog_timeout: settings.dialog_timeout,
            pause_at: settings.pause_at,
            env: env.clone(),
        })
    }

    pub fn name(&self) -> &str {
        match &self.kind {
            Kind::BuiltIn(adapter) => adapter.profile().name,
            Kind::Custom { name, .. } => name,
        }
    }

    /// What two agents with one usage limit have in common.
    pub fn account(&self) -> &str {
        match &self.kind {
            Kind::BuiltIn(_) => self.name(),
            Kind::Custom { command, .. } => command,
        }
    }

    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// What it may do, in one line for a person to approve.
    pub fn permissions(&self) -> String {
        let edits = self.adapter().filter(|_| self.access == Access::Edit);
        let root = std::env::temp_dir();
        let sandbox = edits.map(|it| it.own_sandbox(&self.args, Host::bare(&root, &self.env)));
        self.permissions_in(&sandbox.unwrap_or(OwnSandbox::None))
    }

    fn permissions_in(&self, sandbox: &OwnSandbox) -> String {
        let Some(adapter) = self.adapter() else {
            return "runs as you, with whatever its command allows".to_owned();
        };
        let confines = match sandbox {
            OwnSandbox::None | OwnSandbox::Absent(_) => "as you, with no sandbox of its own",
            _ => "in its own sandbox",
        };
        match self.access {
            Access::Read => "reads files and changes nothing".to_owned(),
            Access::Edit => format!("{}, {confines}", adapter.permissions()),
            Access::Unchecked => {
                "SKIPS ALL PERMISSION CHECKS, with no sandbox of its own".to_owned()
            }
        }
    }

    pub fn measures_cost(&self) -> bool {
        self.adapter().is_none_or(|it| it.profile().cost)
    }

    /// Only such a one can [`Agent::talk`].
    pub fn is_built_in(&self) -> bool {
        self.adapter().is_some()
    }

    /// Blocks until the turn and all that it started have ended.
    pub fn run(
        &self,
        turn: &Turn<'_>,
        pane: &Pane,
        cancel: &Cancel,
        progress: &mut dyn FnMut(TurnUpdate),
    ) -> Result<Outcome> {
        if turn.folder.exists() {
            fs::remove_dir_all(&turn.folder).at("clear", &turn.folder)?;
        }
        file::private_folder(&turn.folder)?;
        let reply_file = turn.folder.join(reply::FILE);
        let handover = match self.kind {
            Kind::BuiltIn(adapter) => [adapter.advice(self.access), reply::IN_MESSAGE].concat(),
            Kind::Custom { .. } => reply::in_file(&reply_file),
        };
        let secrets = Secrets::of(&self.env);
        let prompt = format!("{}\n\n{handover}\n", secrets.mask(turn.prompt.trim_end()));
        let sandbox = (turn.sandbox).map(|it| self.widen(it).with(Mount::Writable, [&turn.folder]));
        let mut spec = LaunchSpec::write(self, turn.project, &turn.folder, &prompt)?;
        spec.sandbox = sandbox.as_ref();
        veto::VetoRules::new(turn.project, turn.safety.clone(), turn.protected)
            .save(&turn.folder)?;

        let launch = match &self.kind {
            Kind::BuiltIn(adapter) => adapter.launch(&spec)?,
            Kind::Custom { command, .. } => custom::launch(command, &spec, self.role, turn.task),
        };
        let launch = launch.env(veto::TURN, &turn.folder);
        let command = match self.invocation(&launch, turn.project, spec.sandbox) {
            Ok(command) => command,
            Err(missing) => {
                let hint = missing.hint.unwrap_or_default();
                return Ok(Outcome {
                    ending: Ending::Unusable(format!("{}; {hint}", missing.message)),
                    last_words: missing.message,
                    ..Outcome::default()
                });
            }
        };

        let monitored = Monitor::new(self, &launch, turn, pane).run(&command, cancel, progress);
        launch.leftovers.remove();
        let (mut outcome, exit, mut screen) = monitored?;
        if outcome.ending == Ending::Failed
            && outcome.usage.tokens.is_none()
            && let Some(problem) = version::rejection(self, &turn.project.root, &screen)
        {
            outcome.ending = Ending::Unusable(problem.to_string());
        }
        if let (Some(adapter), Ending::Finished) = (self.adapter(), &outcome.ending)
            && let Some(launch) = adapter.follow_up(&spec)?
        {
            let command = self.invocation(&launch, turn.project, spec.sandbox)?;
            let monitored =
                Monitor::new(self, &launch, turn, pane).run(&command, cancel, &mut drop);
            launch.leftovers.remove();
            screen = format!("{}\n{}", screen.trim_end(), monitored?.2);
        }
        file::write(&turn.folder.join("screen.txt"), &screen)?;
        if self.adapter().is_none() {
            custom::complete(&mut outcome, exit, &reply_file);
        }
        outcome.mask(&secrets);
        if let Some(Ok(reply)) = &outcome.reply {
            file::write(&reply_file, format!("{reply:#}\n"))?;
        }
        let failed_in = spec.sandbox.filter(|_| outcome.ending == Ending::Failed);
        if let Some((cause, advice)) = failed_in.and_then(|it| it.refusal(&screen)) {
            outcome.last_words += &format!("\n{cause}: {advice}");
        }
        outcome.confined = self.adapter().is_some() && self.access == Access::Read;
        Ok(outcome)
    }

    /// Opens a conversation in the pane, outside any drive and with the CLI's ordinary
    /// permissions. `ended` is called once it and all that it started have ended.
    pub fn talk(
        &self,
        project: &Project,
        briefing: &str,
        pane: &Pane,
        ended: impl Fn() + Send + Sync + 'static,
    ) -> Result<Stopper> {
        let Some(adapter) = self.adapter() else {
            let message = format!(
                "{} is a custom agent, and holds no conversation",
                self.name()
            );
            return Err(Error::usage(message)
                .hint("give it guidance with `loopui note TEXT`, or choose one with --agent"));
        };
        let folder = project.records().join("talk");
        file::private_folder(&folder)?;
        let briefing = Secrets::of(&self.env).mask(briefing);
        let spec = LaunchSpec::write(self, project, &folder, &briefing)?;
        let launch = adapter.talk(&spec);
        pane.host(
            &self.invocation(&launch, project, None)?,
            None,
            move |signal| {
                if matches!(signal, Signal::Exited(_)) {
                    launch.leftovers.remove();
                    ended();
                }
            },
        )
    }

    fn adapter(&self) -> Option<&'static dyn Adapter> {
        match self.kind {
            Kind::BuiltIn(adapter) => Some(adapter),
            Kind::Custom { .. } => None,
        }
    }

    /// Where its program is.
    fn program(&self, project: &Project) -> Result<PathBuf> {
        let (name, install) = match self.adapter().map(Adapter::profile) {
            Some(profile) => (profile.name, format!(" with `{}`", profile.package)),
            None => ("bash", String::new()),
        };
        self.env.find(name, &project.root).ok_or_else(|| {
            Error::usage(format!("{name} is not on PATH"))
                .hint(format!("install it{install}, or mend PATH"))
        })
    }

    fn invocation(
        &self,
        launch: &Launch,
        project: &Project,
        sandbox: Option<&Sandbox>,
    ) -> Result<Invocation> {
        Ok(Invocation {
            sandbox: sandbox.cloned(),
            ..launch.invocation(self.program(project)?, project, &self.env)
        })
    }

    /// Adds what its CLI needs: the network for its model, and its own folders.
    fn widen(&self, sandbox: &Sandbox) -> Sandbox {
        let mut sandbox = sandbox.clone().online();
        for (places, settings) in self.adapter().map_or(&[][..], |it| it.profile().folders) {
            let Some(folder) = caches::find(places, &self.env) else {
                continue;
            };
            if folder.extension().is_none() {
                // Only a folder that exists can be opened. The CLI says so if it needs this one.
                let _ = fs::create_dir_all(&folder);
            }
            let settings = settings.split_whitespace().map(|it| folder.join(it));
            sandbox = sandbox
                .with(Mount::Writable, [&folder])
                .with(Mount::ReadOnly, settings);
        }
        sandbox
    }
}
