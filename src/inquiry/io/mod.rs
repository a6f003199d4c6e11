//! The form's I/O. Each request runs on a thread of its own, and may respond many times.

pub mod ask;
mod held_out;
mod project_info;
pub mod protect;
mod sandbox;
mod saved_draft;
mod suites;

use std::fs::File;

pub use self::held_out::HeldOutSource;
#[cfg(test)]
pub use self::project_info::AgentInfo;
pub use self::project_info::ProjectInfo;
pub use self::protect::Protectable;
pub use self::suites::Suite;
use super::draft::{Imported, LoopDraft, Preparation};
use super::prompt::{Stage, StagePrompt};
use super::reply::Reply;
use super::state::describe;
use super::trial::Trial;
use crate::base::{At, Cancel, Env, Error, Result, Secrets, file, limits};
use crate::check::{self, Check, Runner, Verdict, lint};
use crate::contract::{Progress, Terms};
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::{AgentChoice, Flags, Settings, Sources};
use crate::shell::safety::Policy;
use crate::task::Draft;
use crate::{fleet, import, worktree};

/// Work that the form cannot do itself.
#[derive(Clone, Debug)]
pub struct IoRequest {
    pub(super) id: RequestId,
    pub(super) operation: Operation,
    pub(super) agent: FormAgent,
}

/// Whose choice of agent the form's turns follow.
#[derive(Clone, Debug, Default)]
pub enum FormAgent {
    /// The choice of the loop that is here.
    #[default]
    Current,
    /// The choice for a loop still to be written, if the person has made one.
    New(Option<AgentChoice>),
}

/// It carries its request's id, so the form can tell one that it no longer waits for.
#[derive(Clone, Debug)]
pub struct IoResponse {
    pub(super) id: RequestId,
    pub(super) result: Box<IoResult>,
}

pub type RequestId = u64;

#[derive(Clone, Debug)]
pub enum Operation {
    Load,
    /// The draft with the highest revision stands, in whatever order they arrive.
    Save(Box<LoopDraft>, u64),
    Inspect,
    /// Reads a task list, or another tool's contract.
    ReadFile(String),
    Ask(StagePrompt, Policy),
    /// With `often`, quick checks run a few times.
    Try {
        checks: Vec<Check>,
        often: bool,
    },
    /// Runs the checks in the sandbox, to compare with these verdicts from outside it.
    TrySandbox(Box<Terms>, Vec<(Check, Verdict)>),
    Lint {
        checks: Vec<Check>,
        verdicts: Vec<(String, Verdict)>,
        guard: Option<String>,
    },
    HoldOut(HeldOutSource),
    /// Writes the contract and its tasks, and empties the draft.
    CreateLoop {
        terms: Box<Terms>,
        progress: Box<Progress>,
        tasks: Vec<Draft>,
        worktree: Option<NewWorktree>,
        sandbox: bool,
        revision: u64,
    },
}

#[derive(Clone, Debug)]
pub struct NewWorktree {
    pub name: String,
    /// The loop whose result it begins from.
    pub after: Option<String>,
    pub preparation: Preparation,
}

#[derive(Clone, Debug)]
pub enum IoResult {
    /// The draft, and its revision.
    Loaded(Box<LoopDraft>, u64),
    Inspected(Box<ProjectInfo>),
    Listed(List),
    Imported(Box<Imported>),
    /// A dialog in the agent's pane waits for the person, or no longer does.
    NeedsYou(Option<String>),
    Replied(Stage, Reply),
    /// The last lines of the running check's output.
    Output(String),
    Tried(Check, Trial),
    /// An error says why the loop cannot run in the sandbox.
    TriedSandbox(Result<(), String>),
    Linted {
        findings: Vec<lint::Finding>,
        protect: Protectable,
    },
    /// The folder of the held-out tests.
    HeldOut(String),
    Created(Project),
    /// Every request's last result.
    Ended(Result<()>),
}

#[derive(Clone, Debug)]
pub struct List {
    pub path: String,
    pub taken: import::TaskList,
    pub quickstart: Quickstart,
}

/// The `quickstart.md` beside a list; empty if there is none.
#[derive(Clone, Debug, Default)]
pub struct Quickstart {
    pub text: String,
    pub checks: Vec<String>,
}

/// What the I/O works with.
pub struct IoContext<'a> {
    pub project: &'a Project,
    pub env: &'a Env,
    pub flags: &'a Flags,
    /// Where the form was opened, from the root.
    pub folder: &'a str,
    pub agent: &'a FormAgent,
    pub pane: &'a Pane,
    pub cancel: &'a Cancel,
}

type Respond<'a> = &'a (dyn Fn(IoResult) + Sync);

impl IoRequest {
    /// Blocks, so each gets a thread.
    pub fn run(
        self,
        (project, folder): (&Project, &str),
        env: &Env,
        flags: &Flags,
        pane: &Pane,
        cancel: &Cancel,
        send: &(dyn Fn(IoResponse) + Sync),
    ) {
        let Self {
            id,
            operation,
            agent,
        } = self;
        let respond = |result| {
            send(IoResponse {
                id,
                result: Box::new(result),
            })
        };
        let context = IoContext {
            project,
            env,
            flags,
            folder,
            agent: &agent,
            pane,
            cancel,
        };
        respond(IoResult::Ended(context.perform(operation, &respond)));
    }
}

impl IoContext<'_> {
    fn perform(&self, operation: Operation, respond: Respond<'_>) -> Result<()> {
        match operation {
            Operation::Load => {
                let (revision, draft) = saved_draft::load(self.project)?;
                respond(IoResult::Loaded(Box::new(draft), revision));
            }
            Operation::Save(draft, revision) => saved_draft::save(self.project, revision, *draft)?,
            Operation::Inspect => respond(IoResult::Inspected(Box::new(ProjectInfo::of(self)))),
            Operation::ReadFile(path) => respond(self.read_file(&path)?),
            Operation::Ask(prompt, policy) => {
                let mut dialog = |text| respond(IoResult::NeedsYou(text));
                let reply = ask::ask(self, &prompt, &policy, Some(&mut dialog))?;
                respond(IoResult::Replied(prompt.stage, reply));
            }
            Operation::Try { checks, often } => self.try_checks(&checks, often, respond)?,
            Operation::HoldOut(source) => {
                respond(IoResult::HeldOut(source.folder(self.project, self.env)?))
            }
            Operation::TrySandbox(terms, outside) => {
                let tried = sandbox::try_inside(self, &terms, &outside, respond);
                respond(IoResult::TriedSandbox(tried.map_err(|it| describe(&it))));
            }
            Operation::Lint {
                checks,
                verdicts,
                guard,
            } => {
                let root = &self.project.root;
                let context = lint::Context {
                    root,
                    verdicts: &verdicts,
                    guard: guard.as_deref(),
                };
                respond(IoResult::Linted {
                    findings: check::lint(&checks, &context),
                    protect: protect::propose(root, &checks, &verdicts),
                });
            }
            Operation::CreateLoop {
                terms,
                progress,
                tasks,
                worktree,
                sandbox,
                revision,
            } => {
                let created = self.create_loop(*terms, &progress, &tasks, worktree, sandbox)?;
                // The loop exists now, so a draft that stays behind must not fail it.
                let _ = saved_draft::save(self.project, revision, LoopDraft::default());
                respond(IoResult::Created(created));
            }
        }
        Ok(())
    }

    fn settings(&self) -> Result<Settings> {
        Settings::resolve(&self.sources()?, self.flags)
    }

    fn sources(&self) -> Result<Sources> {
        let mut sources = Sources::read(self.project, self.env)?;
        if let FormAgent::New(choice) = self.agent {
            sources.choice = choice.clone().map(Box::new);
        }
        Ok(sources)
    }

    fn read_file(&self, typed: &str) -> Result<IoResult> {
        let root = &self.project.root;
        let whole = root.join(typed).canonicalize().at("read", typed.as_ref())?;
        let outside =
            |_| Error::usage(format!("{typed} is outside the project")).hint("move it in");
        let path = whole
            .strip_prefix(root)
            .map_err(outside)?
            .to_string_lossy()
            .into_owned();
        if import::is_contract(self.project, &path) {
            let import = import::read(self.project, self.env, &path)?;
            return Ok(IoResult::Imported(Box::new(Imported::new(path, import))));
        }
        let taken = import::take_list(self.project, &path, false)?;
        let text = file::read_text(&whole.with_file_name("quickstart.md"), limits::PLAN_BYTES);
        let quickstart = Quickstart {
            text: text.ok().flatten().unwrap_or_default(),
            checks: import::quickstart_checks(self.project, &path),
        };
        Ok(IoResult::Listed(List {
            path,
            taken,
            quickstart,
        }))
    }

    fn try_checks(&self, checks: &[Check], often: bool, respond: Respond<'_>) -> Result<()> {
        let _alone = lock(self.project, "checks")?;
        let runner = self.runner(&self.settings()?)?;
        for check in checks {
            let often = often && check.probe().is_some_and(|probe| probe.repeat <= 1);
            let mut earlier = None;
            let trial = loop {
                let Some(verdict) = self.run_check(&runner, check, respond)? else {
                    return Ok(());
                };
                match Trial::with(earlier, verdict) {
                    trial if often && trial.wants_another_run() => earlier = Some(trial),
                    trial => break trial,
                }
            };
            respond(IoResult::Tried(check.clone(), trial));
        }
        Ok(())
    }

    fn runner(&self, settings: &Settings) -> Result<Runner> {
        let env = worktree::environment(self.project, self.env)?;
        let (root, lock) = (&self.project.root, Some(self.project.keeper_lock()));
        let sandbox = crate::sandbox::of(self.project, settings, &env)?;
        Ok(settings.runner(root, env, sandbox, lock))
    }

    /// `None` if it was stopped.
    fn run_check(
        &self,
        runner: &Runner,
        check: &Check,
        respond: Respond<'_>,
    ) -> Result<Option<Verdict>> {
        let mut verdicts = runner.run(std::slice::from_ref(check), self.cancel, &mut |update| {
            if let check::RunUpdate::Output(text) = update {
                respond(IoResult::Output(text.to_owned()));
            }
        })?;
        Ok(verdicts.pop().map(|(_, verdict)| verdict))
    }

    fn create_loop(
        &self,
        terms: Terms,
        progress: &Progress,
        tasks: &[Draft],
        worktree: Option<NewWorktree>,
        turns_sandbox_on: bool,
    ) -> Result<Project> {
        let checks = terms.checks.iter().map(|check| &check.text);
        let verifies = tasks.iter().flat_map(|task| &task.verify);
        Secrets::of(self.env).refuse_in_contract(checks.chain(verifies).chain([&terms.goal]))?;
        // The drive must not begin beside a turn or a check that is still being stopped.
        let _alone = (lock(self.project, "turn")?, lock(self.project, "checks")?);
        let write = |project: &Project| {
            let project = import::create_with(project, self.env, terms, progress, tasks)?;
            if turns_sandbox_on {
                sandbox::turn_on(&project)?;
            }
            if let FormAgent::New(Some(choice)) = self.agent {
                choice.clone().save(&project)?;
            }
            Ok(project)
        };
        let Some(NewWorktree {
            name,
            after,
            preparation,
        }) = worktree
        else {
            return write(self.project);
        };
        let mut settings = Settings {
            setup: Some(preparation.setup).filter(|it| !it.is_empty()),
            copy: preparation.copy,
            ..self.settings()?
        };
        settings.sandbox.enabled |= turns_sandbox_on;
        let checkout = Project::find(&self.project.checkout(), self.env)?;
        fleet::enqueue(
            &checkout,
            self.env,
            &settings,
            &name,
            after.as_deref(),
            write,
        )
    }
}

fn folder(project: &Project) -> std::path::PathBuf {
    project.state.join("inquiry")
}

/// Waits until no other request holds the lock of this name, and holds it while the file is open.
fn lock(project: &Project, name: &str) -> Result<File> {
    let folder = folder(project);
    file::private_folder(&folder)?;
    let path = folder.join(name).with_extension("lock");
    let file = File::create(&path).at("create", &path)?;
    file.lock().at("lock", &path)?;
    Ok(file)
}
