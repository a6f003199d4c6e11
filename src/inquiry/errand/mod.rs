//! The form's I/O. Each errand runs on a thread of its own and reports back in answers.

pub mod ask;
mod draft;
mod protect;
mod survey;

use std::fs::File;

#[cfg(test)]
pub use self::survey::Cast;
pub use self::survey::Survey;
use super::brief::Brief;
use super::reply::Reply;
use super::sheet::Sheet;
use super::trial::Trial;
use crate::base::{At, Cancel, Env, Error, Result, file, limits};
use crate::check::{self, Check, Runner, Verdict, lint};
use crate::contract::Terms;
use crate::pane::Pane;
use crate::project::Project;
use crate::settings::{Flags, Settings};
use crate::shell::safety::Policy;
use crate::task::Draft;
use crate::{import, worktree};

/// Work that the form cannot do itself.
#[derive(Clone, Debug)]
pub struct Errand {
    pub(super) ticket: Ticket,
    pub(super) job: Job,
}

/// It carries its errand's ticket, so the form can tell one that it no longer waits for.
#[derive(Clone, Debug)]
pub struct Answer {
    pub(super) ticket: Ticket,
    pub(super) news: Box<News>,
}

pub type Ticket = u64;

#[derive(Clone, Debug)]
pub enum Job {
    Load,
    /// The draft with the highest revision stands, in whatever order they arrive.
    Save {
        revision: u64,
        sheet: Box<Sheet>,
    },
    Survey,
    ReadList(String),
    Ask(Brief, Policy),
    /// With `often`, quick checks run a few times.
    Try {
        checks: Vec<Check>,
        often: bool,
    },
    Lint {
        checks: Vec<Check>,
        verdicts: Vec<(String, Verdict)>,
        guard: Option<String>,
    },
    /// Writes the contract and its tasks, and empties the draft.
    Arm {
        terms: Box<Terms>,
        tasks: Vec<Draft>,
        worktree: Option<String>,
        revision: u64,
    },
}

#[derive(Clone, Debug)]
pub enum News {
    Loaded {
        revision: u64,
        sheet: Box<Sheet>,
    },
    Surveyed(Box<Survey>),
    Listed(List),
    /// A dialog in the agent's pane waits for the person, or no longer does.
    NeedsYou(Option<String>),
    Replied(Reply),
    /// The last lines of the running check's output.
    Output(String),
    Tried(Check, Trial),
    Linted {
        findings: Vec<lint::Finding>,
        protect: Vec<String>,
    },
    Armed(Project),
    /// The last word of every errand.
    Ended(Result<()>),
}

#[derive(Clone, Debug)]
pub struct List {
    pub path: String,
    pub items: Vec<Draft>,
    pub quickstart: Quickstart,
}

/// The `quickstart.md` beside a list; empty if there is none.
#[derive(Clone, Debug, Default)]
pub struct Quickstart {
    pub text: String,
    pub checks: Vec<String>,
}

/// Where errands run, and for whom.
pub struct Place<'a> {
    pub project: &'a Project,
    pub env: &'a Env,
    pub flags: &'a Flags,
    pub pane: &'a Pane,
    pub cancel: &'a Cancel,
}

type Tell<'a> = &'a (dyn Fn(News) + Sync);

impl Errand {
    /// Blocks, so each gets a thread. It may answer many times.
    pub fn run(
        self,
        project: &Project,
        env: &Env,
        flags: &Flags,
        pane: &Pane,
        cancel: &Cancel,
        answer: &(dyn Fn(Answer) + Sync),
    ) {
        let Self { ticket, job } = self;
        let tell = |news| {
            answer(Answer {
                ticket,
                news: Box::new(news),
            })
        };
        let place = Place {
            project,
            env,
            flags,
            pane,
            cancel,
        };
        tell(News::Ended(place.carry_out(job, &tell)));
    }
}

impl Place<'_> {
    fn carry_out(&self, job: Job, tell: Tell<'_>) -> Result<()> {
        match job {
            Job::Load => {
                let (revision, sheet) = draft::load(self.project)?;
                let sheet = Box::new(sheet);
                tell(News::Loaded { revision, sheet });
            }
            Job::Save { revision, sheet } => draft::save(self.project, revision, *sheet)?,
            Job::Survey => tell(News::Surveyed(Box::new(Survey::of(self)))),
            Job::ReadList(path) => tell(News::Listed(self.read_list(&path)?)),
            Job::Ask(brief, policy) => {
                let mut dialog = |text| tell(News::NeedsYou(text));
                tell(News::Replied(ask::ask(
                    self,
                    &brief,
                    &policy,
                    Some(&mut dialog),
                )?));
            }
            Job::Try { checks, often } => self.try_out(&checks, often, tell)?,
            Job::Lint {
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
                tell(News::Linted {
                    findings: check::lint(&checks, &context),
                    protect: protect::propose(root, &checks, &verdicts),
                });
            }
            Job::Arm {
                terms,
                tasks,
                worktree,
                revision,
            } => {
                let armed = self.arm(*terms, &tasks, worktree.as_deref())?;
                // The loop exists now, so a draft that stays behind must not fail it.
                let _ = draft::save(self.project, revision, Sheet::default());
                tell(News::Armed(armed));
            }
        }
        Ok(())
    }

    fn settings(&self) -> Result<Settings> {
        Settings::load(self.project, self.env, self.flags)
    }

    fn read_list(&self, typed: &str) -> Result<List> {
        let root = &self.project.root;
        let whole = root.join(typed).canonicalize().at("read", typed.as_ref())?;
        let outside =
            |_| Error::usage(format!("{typed} is outside the project")).hint("move it in");
        let path = whole
            .strip_prefix(root)
            .map_err(outside)?
            .to_string_lossy()
            .into_owned();
        let items = import::list_items(self.project, &path)?;
        if items.is_empty() {
            return Err(Error::usage(format!("{path} has no open item")));
        }
        let text = file::read_text(&whole.with_file_name("quickstart.md"), limits::PLAN_BYTES);
        let quickstart = Quickstart {
            text: text.ok().flatten().unwrap_or_default(),
            checks: import::quickstart_checks(self.project, &path),
        };
        Ok(List {
            path,
            items,
            quickstart,
        })
    }

    fn try_out(&self, checks: &[Check], often: bool, tell: Tell<'_>) -> Result<()> {
        let _alone = lock(self.project, "checks")?;
        let runner = Runner {
            root: self.project.root.clone(),
            env: self.env.clone(),
            timeout: self.settings()?.check_timeout,
            fence: Some(self.project.fence()),
            logs: None,
        };
        let mut progress = |progress: check::Progress<'_>| {
            if let check::Progress::Output(text) = progress {
                tell(News::Output(text.to_owned()));
            }
        };
        for check in checks {
            let often = often && check.probe().is_some_and(|probe| probe.repeat <= 1);
            let mut trial = None;
            while trial
                .as_ref()
                .is_none_or(|trial: &Trial| often && trial.wants_another_run())
            {
                let mut verdicts =
                    runner.run(std::slice::from_ref(check), self.cancel, &mut progress)?;
                let Some((_, verdict)) = verdicts.pop() else {
                    return Ok(());
                };
                trial = Some(Trial::with(trial, verdict));
            }
            if let Some(trial) = trial {
                tell(News::Tried(check.clone(), trial));
            }
        }
        Ok(())
    }

    fn arm(&self, terms: Terms, tasks: &[Draft], worktree: Option<&str>) -> Result<Project> {
        // The drive must not begin beside a turn or a check that is still being stopped.
        let _alone = (lock(self.project, "turn")?, lock(self.project, "checks")?);
        let project = match worktree {
            Some(name) => worktree::open(self.project, self.env, &self.settings()?, name)?,
            None => self.project.clone(),
        };
        import::create(&project, self.env, terms, tasks)
    }
}

fn folder(project: &Project) -> std::path::PathBuf {
    project.state.join("inquiry")
}

/// Waits until no other errand holds the lock of this name, and holds it while the file is open.
fn lock(project: &Project, name: &str) -> Result<File> {
    let folder = folder(project);
    file::private_folder(&folder)?;
    let path = folder.join(name).with_extension("lock");
    let file = File::create(&path).at("create", &path)?;
    file.lock().at("lock", &path)?;
    Ok(file)
}
