//! What loopui has to know about one CLI.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::event::CliEvent;
use super::trial::Host;
use super::{Agent, Diagnosis};
use crate::base::env::INSIDE;
use crate::base::{At, Env, Result, file};
use crate::keeper::{self, Invocation, Sandbox};
use crate::project::Project;
use crate::shell;

/// Linux refuses an argument of 128 KiB.
const ARGUMENT_BYTES: usize = 96 * 1024;

pub trait Adapter: Sync + fmt::Debug {
    fn profile(&self) -> Profile;

    /// What [`Access::Edit`] allows, sandbox aside.
    fn permissions(&self) -> &'static str {
        "edits the project and runs commands"
    }

    /// What [`Access::Edit`] runs its commands in on this machine. It may start a process.
    fn own_sandbox(&self, _args: &[String], _host: Host<'_>) -> OwnSandbox {
        OwnSandbox::None
    }

    /// What the CLI itself says of its login, if it can be asked.
    fn login(&self, _env: &Env) -> Option<Diagnosis> {
        None
    }

    /// Why it would refuse to start like this.
    fn objection(&self, _access: Access, _args: &[String], _env: &Env) -> Option<Diagnosis> {
        None
    }

    /// What the model has to know of this CLI, as a paragraph for the prompt.
    fn advice(&self, _access: Access) -> &'static str {
        ""
    }

    fn launch(&self, spec: &LaunchSpec<'_>) -> Result<Launch>;

    /// A second run that completes a finished turn's edits, if the first left some undone.
    fn follow_up(&self, _spec: &LaunchSpec<'_>) -> Result<Option<Launch>> {
        Ok(None)
    }

    /// A conversation that opens with the prompt, under the person's own permissions.
    fn talk(&self, spec: &LaunchSpec<'_>) -> Launch;

    /// Reads one line of the CLI's event stream, of a hook's input, or of a file it follows.
    fn read(&self, line: &str) -> Vec<CliEvent>;
}

pub struct Profile {
    /// Also its program's.
    pub name: &'static str,
    /// The command that installs it.
    pub package: &'static str,
    /// The version that the tests run.
    pub tested: &'static str,
    /// A turn can run in its own interface, not only one-shot.
    pub interactive: bool,
    /// It reports money as well as tokens.
    pub cost: bool,
    /// Why it has no veto.
    pub no_veto: Option<&'static str>,
    /// What it must write to in loopui's sandbox, as [`crate::sandbox::caches::find`] reads it.
    /// With each, the names in it that stay read-only, since they would run outside later.
    pub folders: &'static [(&'static str, &'static str)],
}

/// The sandbox that a CLI brings with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OwnSandbox {
    None,
    /// Not available on this machine. Holds the step that would make it so.
    Absent(&'static str),
    /// The CLI runs no command without it, and it cannot start. Holds the error.
    Broken(String),
    Offline {
        /// A command may listen and connect on loopback.
        loopback: bool,
        /// The step that would let it reach the network.
        remedy: &'static str,
    },
    Online,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Edit and test, unattended.
    Edit,
    Unchecked,
}

/// What an adapter is asked to start.
pub struct LaunchSpec<'a> {
    pub root: &'a Path,
    /// For the adapter's own files.
    pub folder: &'a Path,
    pub prompt_file: PathBuf,
    pub access: Access,
    pub one_shot: bool,
    pub model: Option<&'a str>,
    pub args: &'a [String],
    pub env: &'a Env,
    pub sandbox: Option<&'a Sandbox>,
    prompt: &'a str,
}

impl<'a> LaunchSpec<'a> {
    /// Writes the prompt's file.
    pub fn write(
        agent: &'a Agent,
        project: &'a Project,
        folder: &'a Path,
        prompt: &'a str,
    ) -> Result<Self> {
        let prompt_file = folder.join("prompt.md");
        file::write(&prompt_file, prompt)?;
        Ok(Self {
            root: &project.root,
            folder,
            prompt_file,
            access: agent.access,
            one_shot: agent.one_shot,
            model: agent.model.as_deref(),
            args: &agent.args,
            env: &agent.env,
            sandbox: None,
            prompt,
        })
    }

    pub fn host(&self) -> Host<'a> {
        Host {
            sandbox: self.sandbox,
            ..Host::bare(self.root, self.env)
        }
    }

    /// The prompt, or where to find one that no argument can hold.
    pub fn prompt_argument(&self) -> String {
        if self.prompt.len() <= ARGUMENT_BYTES && !self.prompt.contains('\0') {
            return self.prompt.to_owned();
        }
        let path = self.prompt_file.display();
        format!("Your instructions are in the file {path}. Read all of it, then follow it.")
    }

    /// The person's model and extra arguments.
    pub fn choices(&self) -> Vec<String> {
        let model = self.model.map(|model| format!("--model={model}"));
        model.into_iter().chain(self.args.to_vec()).collect()
    }

    /// The shell command that tells this turn of a hook's event.
    pub fn hook(&self) -> Result<String> {
        let loopui = keeper::own_path().at("find", "loopui".as_ref())?;
        let [loopui, folder] =
            [&*loopui, self.folder].map(|it| shell::quote(&it.to_string_lossy()));
        Ok(format!("{loopui} hook --turn {folder}"))
    }

    /// As [`LaunchSpec::hook`], before a tool call. A CLI takes only exit 2 as a refusal.
    pub fn veto(&self) -> Result<String> {
        Ok(format!("{} || exit 2", self.hook()?))
    }
}

/// How to start a CLI, and where to look for what it reports.
#[derive(Debug, Default)]
pub struct Launch {
    args: Vec<OsString>,
    env: Vec<(&'static str, Option<OsString>)>,
    /// Its standard input, in place of the terminal.
    pub input: Option<PathBuf>,
    /// Its output is an event a line, to be read and shown as text.
    pub streams: bool,
    /// Files in which it writes events.
    pub follows: Vec<PathBuf>,
    pub leftovers: Leftovers,
}

/// What a CLI may leave in the project that was not there before.
#[derive(Debug, Default)]
pub struct Leftovers {
    /// A folder that holds nothing of the person's.
    pub cache: Option<PathBuf>,
    /// Empty folders, and empty files that nobody may write. Inner ones come first.
    pub mount_points: Vec<PathBuf>,
}

impl Launch {
    /// A one-shot run, which takes its prompt as input and prints events.
    pub fn streaming(spec: &LaunchSpec<'_>) -> Self {
        Self {
            input: Some(spec.prompt_file.clone()),
            streams: true,
            ..Self::default()
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn option(self, name: &str, value: impl Into<OsString>) -> Self {
        self.args([name.into(), value.into()])
    }

    /// Adds the prompt, if there is one, after `flag`; joined to it if that ends in `=`.
    pub fn opening(self, flag: &str, spec: &LaunchSpec<'_>) -> Self {
        match spec.prompt_argument() {
            prompt if prompt.is_empty() => self,
            prompt if flag.ends_with('=') => self.args([format!("{flag}{prompt}")]),
            prompt => self.option(flag, prompt),
        }
    }

    pub fn env(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.env.push((name, Some(value.into())));
        self
    }

    pub fn unset(mut self, name: &'static str) -> Self {
        self.env.push((name, None));
        self
    }

    pub fn invocation(&self, program: PathBuf, project: &Project, env: &Env) -> Invocation {
        let mut argv: Vec<OsString> = Vec::new();
        if let Some(input) = &self.input {
            argv.extend(["/bin/sh", "-c", r#"exec "$@" <"$0""#].map(Into::into));
            argv.push(input.into());
        }
        argv.push(program.into());
        argv.extend(self.args.iter().cloned());
        let env = env
            .clone()
            .with(INSIDE, &project.root)
            .with("PWD", &project.root);
        Invocation {
            argv,
            dir: project.root.clone(),
            env: self.env.iter().fold(env, |env, (name, value)| match value {
                Some(value) => env.with(name, value),
                None => env.without(name),
            }),
            lock: Some(project.keeper_lock()),
            sandbox: None,
        }
    }
}

impl Leftovers {
    /// Most of these paths do not exist, so errors are ignored.
    pub fn remove(&self) {
        if let Some(folder) = &self.cache {
            let _ = fs::remove_dir_all(folder);
        }
        for path in &self.mount_points {
            let _ = match path.symlink_metadata() {
                Ok(it) if it.is_file() && it.len() == 0 && it.permissions().readonly() => {
                    fs::remove_file(path)
                }
                _ => fs::remove_dir(path),
            };
        }
    }
}
