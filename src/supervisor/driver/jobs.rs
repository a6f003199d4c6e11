//! Carries out the engine's jobs, each on a thread, and ends each with a survey.

use std::fs;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use super::keepsake::{Keepsake, Kept};
use super::kit::Kit;
use crate::base::{Cancel, Result, limits, memory};
use crate::check::{self, Check, Runner};
use crate::engine::{Finish, Job, Phase, Product, State, Turn};
use crate::pane::Pane;
use crate::shell::safety::Policy;
use crate::snapshot::{self, Fingerprints, Store, Tree};
use crate::status::LiveCheck;
use crate::{agent, prompt};

/// Snapshots are pruned once in this many turns.
const PRUNE_EVERY: u32 = 50;
/// A sleep stands still while the machine is suspended, so a wait looks at the clock this often.
const NAP: Duration = Duration::from_secs(20);

pub enum Progress {
    Agent(agent::Progress),
    Check(LiveCheck),
    Warning(String),
}

/// What lasts from one job of a drive to the next.
pub struct Workshop {
    pub kit: Kit,
    pane: Pane,
    store: Mutex<Option<Store>>,
}

/// A job, with all that it needs of the state.
pub struct Ticket {
    job: Job,
    since: Option<Tree>,
    protect: Vec<String>,
    briefing: Briefing,
    keepsakes: Vec<Keepsake>,
    starting: bool,
}

#[derive(Default)]
struct Briefing {
    prompt: String,
    task: Option<String>,
    safety: Policy,
    protected: Vec<String>,
    /// What to keep, when it is time to prune.
    keep: Option<(Vec<Tree>, Fingerprints)>,
}

impl Workshop {
    pub fn new(kit: Kit, pane: Pane) -> Arc<Self> {
        Arc::new(Self {
            kit,
            pane,
            store: Mutex::new(None),
        })
    }

    pub fn ticket(
        &self,
        state: &State,
        job: Job,
        since: Option<Tree>,
        protect: Vec<String>,
    ) -> Ticket {
        let briefing = match &job {
            Job::Turn { turn, .. } => Briefing {
                prompt: prompt::compose(state, &turn.work, &self.kit.charter),
                task: state.subject(&turn.work).map(String::from),
                safety: state.pin.scope.safety.clone(),
                protected: state.protected_files(),
                keep: (turn.number % PRUNE_EVERY == 1)
                    .then(|| (state.trees(), state.guard.baseline.clone())),
            },
            _ => Briefing::default(),
        };
        Ticket {
            keepsakes: if state.file.exposed {
                Keepsake::all(&state.pin)
            } else {
                Vec::new()
            },
            starting: state.phase == Phase::Starting,
            job,
            since,
            protect,
            briefing,
        }
    }

    pub fn work(
        &self,
        ticket: Ticket,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Finish> {
        let Kit { project, env, .. } = &self.kit;
        let mut slot = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let store = match &mut *slot {
            Some(store) => store,
            empty => empty.insert(Store::open(project, env)?),
        };
        // Mid-drive a lost snapshot is a wall. A start goes on without it, or none ever could.
        let forgotten =
            ticket.starting && ticket.since.as_ref().is_some_and(|tree| !store.has(tree));
        let kept = Kept::read(&project.root, &ticket.keepsakes);
        let product = match ticket.job {
            Job::Survey if forgotten => Product::Forgotten,
            Job::Survey => Product::Nothing,
            Job::Turn { turn, timeout } => {
                if let Some((trees, prints)) = &ticket.briefing.keep {
                    store.prune(
                        &trees.iter().map(String::as_str).collect::<Vec<_>>(),
                        prints,
                    )?;
                }
                self.turn(&turn, timeout, &ticket.briefing, cancel, progress)?
            }
            Job::Checks(checks) => self.checks(&checks, cancel, progress)?,
            Job::Wait(until) => {
                wait(until, cancel);
                Product::Nothing
            }
            Job::PutBack(protected) => Product::PutBack(self.put_back(store, &protected)?),
            Job::Restore {
                tree,
                paths,
                protected,
            } => {
                store.restore(&tree, &paths, &project.rescue())?;
                self.put_back(store, &protected)?;
                Product::Restored
            }
            Job::Commit { paths, message } => Product::Committed(
                snapshot::commit(project, env, &paths, &message).map_err(|error| error.message),
            ),
        };
        kept.put_back(project)?
            .into_iter()
            .map(Progress::Warning)
            .for_each(progress);
        if !self.kit.rules.in_repository {
            project.keep_root()?;
        }
        let since = ticket.since.as_deref().filter(|_| !forgotten);
        let survey = store.survey(since, &ticket.protect)?;
        Ok(Finish { product, survey })
    }

    fn turn(
        &self,
        turn: &Turn,
        timeout: Duration,
        briefing: &Briefing,
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Product> {
        let project = &self.kit.project;
        if let Some(forgotten) = turn.number.checked_sub(limits::TURNS_KEPT as u32) {
            // It is no fault if it is gone already.
            let _ = fs::remove_dir_all(project.turn_folder(forgotten));
        }
        memory::release();
        let spec = agent::Turn {
            project,
            task: briefing.task.as_deref(),
            prompt: &briefing.prompt,
            folder: project.turn_folder(turn.number),
            timeout,
            safety: &briefing.safety,
            protected: &briefing.protected,
        };
        let outcome = self
            .kit
            .agent(turn)?
            .run(&spec, &self.pane, cancel, &mut |news| {
                progress(Progress::Agent(news))
            })?;
        Ok(Product::Turn(outcome))
    }

    fn checks(
        &self,
        checks: &[Check],
        cancel: &Cancel,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Product> {
        let Kit {
            project,
            env,
            settings,
            ..
        } = &self.kit;
        let runner = Runner {
            root: project.root.clone(),
            env: env.clone(),
            timeout: settings.check_timeout,
            lock: Some(project.keeper_lock()),
            logs: Some(project.check_logs()),
        };
        let mut live = LiveCheck {
            id: String::new(),
            since: Timestamp::now(),
            output: String::new(),
        };
        let verdicts = runner.run(checks, cancel, &mut |news| {
            match news {
                check::Progress::Started(check) => {
                    live = LiveCheck {
                        id: check.id.clone(),
                        since: Timestamp::now(),
                        output: String::new(),
                    };
                }
                check::Progress::Output(output) => output.clone_into(&mut live.output),
                check::Progress::Ended(..) => return,
            }
            progress(Progress::Check(live.clone()));
        })?;
        Ok(Product::Verdicts(verdicts))
    }

    /// Returns where the versions that were replaced are saved.
    fn put_back(
        &self,
        store: &mut Store,
        protected: &[(String, Option<String>)],
    ) -> Result<Vec<String>> {
        let rescue = self.kit.project.rescue();
        let saved = protected.iter().filter_map(|(name, print)| {
            store.put_back(name, print.as_deref(), &rescue).transpose()
        });
        saved.map(|path| Ok(path?.display().to_string())).collect()
    }
}

fn wait(until: Timestamp, cancel: &Cancel) {
    while let Ok(left) = Duration::try_from(until.duration_since(Timestamp::now()))
        && !cancel.is_cancelled()
    {
        cancel.sleep(left.min(NAP));
    }
}
