//! Carries out the engine's jobs, each on a thread, and ends each with a survey.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;

use super::measure;
use super::setup::Setup;
use crate::agent;
use crate::base::{Cancel, Result, limits, memory, time};
use crate::check::{self, Check, Runner, Verdict};
use crate::doubt::Lists;
use crate::engine::{
    Action, CheckRun, Checked, Done, Finish, Job, Purpose, Restore, TurnJob, with_diff,
};
use crate::import::ListBefore;
use crate::pane::Pane;
use crate::sandbox;
use crate::snapshot::{self, Overlay, PinnedContents, Store, TaskWork};
use crate::status::LiveCheck;
use crate::turn::Outcome;

pub enum JobUpdate {
    Agent(agent::TurnUpdate),
    Check(LiveCheck),
    Warning(String),
    /// With its new path.
    ListMoved(String),
}

type Reporter<'a> = &'a (dyn Fn(JobUpdate) + Sync);

/// What lasts from one job of a drive to the next.
pub struct JobRunner {
    pub setup: Setup,
    pane: Pane,
    store: Mutex<Option<Store>>,
}

impl JobRunner {
    pub fn new(setup: Setup, pane: Pane) -> Arc<Self> {
        Arc::new(Self {
            setup,
            pane,
            store: Mutex::new(None),
        })
    }

    pub fn work(&self, job: Job, cancel: &Cancel, progress: Reporter) -> Result<Finish> {
        let Setup { project, env, .. } = &self.setup;
        let mut slot = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let store = match &mut *slot {
            Some(store) => store,
            empty => empty.insert(Store::open(project, env)?),
        };
        let warn = |text| progress(JobUpdate::Warning(text));
        Overlay::recover(project)?.into_iter().for_each(warn);
        let lost_snapshot = job.is_start && job.since.as_ref().is_some_and(|it| !store.has(it));
        let mut pinned = PinnedContents::read(project, &job.pinned);
        let list = job.pinned.iter().find(|file| file.may_change);
        let list = list.and_then(|file| ListBefore::read(project, &file.path));
        let done = self.act(job.action, store, cancel, progress);
        self.setup
            .services
            .take_warnings()
            .into_iter()
            .for_each(warn);
        if let Some(path) = list.and_then(|list| list.follow(project)) {
            pinned.release_changeable();
            progress(JobUpdate::ListMoved(path));
        }
        let survey = pinned.put_back(project).and_then(|warnings| {
            warnings.into_iter().for_each(warn);
            if !self.setup.rules.in_repository {
                project.keep_root()?;
            }
            store.survey(
                job.since.as_deref().filter(|_| !lost_snapshot),
                &job.protect,
            )
        });
        Ok(Finish {
            done,
            survey,
            lost_snapshot,
        })
    }

    fn act(
        &self,
        action: Action,
        store: &mut Store,
        cancel: &Cancel,
        progress: Reporter,
    ) -> Result<Done> {
        let Setup { project, env, .. } = &self.setup;
        // What a run under an overlay prints is no part of a check's log.
        let run = |check: &Check| {
            let mut verdicts =
                self.run_checks(std::slice::from_ref(check), None, cancel, progress)?;
            Ok(verdicts.pop().map(|(_, verdict)| verdict))
        };
        let warn = |text| progress(JobUpdate::Warning(text));
        Ok(match action {
            Action::Nothing => Done::Nothing,
            Action::Turn(mut job) => {
                if let Some((from, to)) = &job.diff {
                    // A snapshot that is lost is no reason to stop the loop.
                    let patch = store
                        .changes(from, to)
                        .and_then(|it| store.patch(from, to, &it, false));
                    job.prompt = with_diff(
                        &job.prompt,
                        &String::from_utf8_lossy(&patch.unwrap_or_default()),
                    );
                }
                if let Some((trees, prints)) = &job.keep {
                    store.prune(&Vec::from_iter(trees.iter().map(String::as_str)), prints)?;
                }
                Lists::of(project).prune(&job.lists);
                self.setup.services.start(cancel)?;
                let outcome = self.turn(&job, cancel, progress)?;
                Done::Turn(job.turn, outcome)
            }
            Action::Checks(run) => {
                let checked = self.checks(&run, cancel, progress)?;
                Done::Checks(run, checked)
            }
            Action::Search(search) => Done::Search(search.run(project, env, store, &run, &warn)?),
            Action::Measure(job) => Done::Measure(measure::compare(
                project,
                store,
                &job,
                || run(&job.check),
                warn,
            )?),
            Action::Reapply(job) => {
                Done::Reapply(job.task, store.reapply(&job.spans, &job.skipped)?)
            }
            Action::Wait(until) => {
                time::wait_until(until, cancel);
                Done::Nothing
            }
            Action::Restore(restore) if restore.purpose == Purpose::Tidy => {
                Done::Restore(Purpose::Tidy, self.tidy(store, restore)?)
            }
            Action::Restore(restore) => {
                Done::Restore(restore.purpose, self.restore(store, &restore)?)
            }
            Action::Commit(commit) => {
                let work = TaskWork {
                    spans: commit.changes.spans,
                    paths: commit.changes.paths.into_keys().collect(),
                    whole: commit.whole,
                };
                let sandbox = self.setup.sandbox.as_ref();
                let env = &sandbox::confine_hooks(sandbox, &self.setup.project, env)?;
                match store.commit(env, &work, &commit.message, cancel) {
                    // Git refused nothing, and the commit is still owed.
                    Err(_) if cancel.is_cancelled() => Done::Nothing,
                    result => Done::Commit(result.map_err(|it| it.message)),
                }
            }
        })
    }

    fn turn(&self, job: &TurnJob, cancel: &Cancel, progress: Reporter) -> Result<Outcome> {
        let (project, turn) = (&self.setup.project, &job.turn);
        if let Some(forgotten) = turn.number.checked_sub(limits::TURNS_KEPT as u32) {
            // It is no fault if it is gone already.
            let _ = fs::remove_dir_all(project.turn_folder(forgotten));
        }
        memory::release();
        let sandbox = self.setup.sandbox_hiding(&job.held_out);
        let spec = agent::Turn {
            project,
            task: job.task.as_deref(),
            prompt: &job.prompt,
            folder: project.turn_folder(turn.number),
            timeout: job.timeout,
            safety: &job.safety,
            protected: &job.protected,
            sandbox: sandbox.as_ref(),
        };
        let agent = self.setup.agent(turn)?;
        agent.run(&spec, &self.pane, cancel, &mut |it| {
            progress(JobUpdate::Agent(it))
        })
    }

    fn checks(&self, run: &CheckRun, cancel: &Cancel, progress: Reporter) -> Result<Checked> {
        let project = &self.setup.project;
        let look = |path: &String| {
            fs::symlink_metadata(project.root.join(snapshot::name::path(path))).ok()
        };
        let stamp = |path| look(path).map(|file| (file.ctime(), file.ctime_nsec()));
        let before: Vec<_> = run.watched.iter().map(|it| (it, stamp(it))).collect();
        let verdicts =
            self.run_checks(&run.checks, Some(project.check_logs()), cancel, progress)?;
        for (_, verdict) in &verdicts {
            Lists::of(project).keep(&verdict.tests)?;
        }
        let written = before.into_iter().filter(|(path, old)| stamp(path) != *old);
        let is_built = |path: &&String| {
            look(path).is_some_and(|file| snapshot::looks_built(path, file.mode()))
        };
        Ok(Checked {
            verdicts: verdicts.into_iter().collect(),
            written: written.map(|(path, _)| path.clone()).collect(),
            built: run.watched.iter().filter(is_built).cloned().collect(),
        })
    }

    fn run_checks(
        &self,
        checks: &[Check],
        logs: Option<PathBuf>,
        cancel: &Cancel,
        progress: Reporter,
    ) -> Result<Vec<(String, Verdict)>> {
        let Setup {
            project,
            env,
            settings,
            ..
        } = &self.setup;
        let runner = Runner {
            root: project.root.clone(),
            env: env.clone(),
            timeout: settings.check_timeout,
            lock: Some(project.keeper_lock()),
            logs,
            services: self.setup.services.clone(),
            sandbox: self.setup.sandbox_hiding(checks),
        };
        let mut live = LiveCheck {
            id: String::new(),
            since: Timestamp::now(),
            output: String::new(),
        };
        runner.run(checks, cancel, &mut |news| {
            match news {
                check::RunUpdate::Started(check) => {
                    live = LiveCheck {
                        id: check.id.clone(),
                        since: Timestamp::now(),
                        output: String::new(),
                    };
                }
                check::RunUpdate::Output(output) => output.clone_into(&mut live.output),
                check::RunUpdate::Ended(..) => return,
            }
            progress(JobUpdate::Check(live.clone()));
        })
    }

    /// Returns the protected files that differed only in blanks, and are put back.
    fn tidy(&self, store: &mut Store, restore: Restore) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for (name, print) in restore.protected {
            if print
                .iter()
                .any(|print| store.differs_in_blanks(&name, print))
            {
                store.put_back(&name, print.as_deref())?;
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Returns where the versions that were replaced are saved.
    fn restore(&self, store: &mut Store, restore: &Restore) -> Result<Vec<String>> {
        if !restore.paths.is_empty() {
            store.restore([(&*restore.tree, &*restore.paths)])?;
        }
        let saved = restore
            .protected
            .iter()
            .filter_map(|(name, print)| store.put_back(name, print.as_deref()).transpose());
        saved.map(|path| Ok(path?.display().to_string())).collect()
    }
}
