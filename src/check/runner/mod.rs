//! Runs checks, and keeps their logs.

mod environment;
mod holdout;
mod missing;
mod process;
mod reports;
mod requests;

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use holdout::held_out_folder;
use reports::Collector;

use super::evidence::Scan;
use super::verdict::End;
use super::{Check, EnvironmentFault, Outcome, Probe, Verdict};
use crate::base::{At, Cancel, Env, Error, Result, Secrets, file, text};
use crate::keeper::Sandbox;
use crate::service::Services;

#[derive(Clone, Debug)]
pub struct Runner {
    pub root: PathBuf,
    pub env: Env,
    pub timeout: Duration,
    /// See [`crate::keeper::Invocation::lock`].
    pub lock: Option<PathBuf>,
    /// Where each check's output is kept, as [`log_path`] names it; the run before stays too.
    pub logs: Option<PathBuf>,
    pub services: Services,
    pub sandbox: Option<Sandbox>,
}

pub enum RunUpdate<'a> {
    Started(&'a Check),
    /// The last lines of the running check's output, as plain text, ten times a second at most.
    Output(&'a str),
    Ended(&'a Check, &'a Verdict),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    Latest,
    Previous,
}

/// A check and its place in the list.
type Numbered<'a> = (usize, &'a Check, &'a Probe);

impl Runner {
    /// Runs the bound ones of `checks` in order, each command once however many checks share it.
    /// Returns a verdict for each id, up to the moment of a cancel. Held-out checks come last, and
    /// get no verdict unless all the others pass.
    pub fn run(
        &self,
        checks: &[Check],
        cancel: &Cancel,
        progress: &mut (dyn FnMut(RunUpdate<'_>) + Send),
    ) -> Result<Vec<(String, Verdict)>> {
        self.services.start_for_checks(cancel)?;
        let numbered = checks.iter().enumerate();
        let (held_out, visible): (Vec<_>, Vec<_>) = numbered
            .filter_map(|(at, it)| Some((at, it, it.probe()?)))
            .partition(|it| it.1.is_held_out());
        let mut known = HashMap::new();
        let mut verdicts = Vec::new();
        for &(at, check, probe) in &visible {
            if cancel.is_cancelled() {
                break;
            }
            progress(RunUpdate::Started(check));
            if !known.contains_key(&at) {
                let same = |other: &Probe| {
                    other.command == probe.command && other.timeout == probe.timeout
                };
                let sharing = visible
                    .iter()
                    .copied()
                    .filter(|other| same(other.2))
                    .collect();
                known.extend(self.run_shared(probe, sharing, cancel, &mut |text| {
                    progress(RunUpdate::Output(text))
                })?);
            }
            let Some(verdict) = known.remove(&at) else {
                break;
            };
            progress(RunUpdate::Ended(check, &verdict));
            verdicts.push((check.id.clone(), verdict));
        }

        if verdicts.iter().any(|it| it.1.outcome != Outcome::Pass) {
            return Ok(verdicts);
        }
        for held in held_out.into_iter().take_while(|_| !cancel.is_cancelled()) {
            let (_, check, probe) = held;
            progress(RunUpdate::Started(check));
            let twin = visible.iter().position(|it| it.2.command == probe.command);
            let run_without = twin.and_then(|at| verdicts.get(at)?.1.tests_run);
            let show = &mut |text: &str| progress(RunUpdate::Output(text));
            if let Some(verdict) = self.hold_out(held, run_without, cancel, show)? {
                progress(RunUpdate::Ended(check, &verdict));
                verdicts.push((check.id.clone(), verdict));
            }
        }
        Ok(verdicts)
    }

    /// Runs one command until each check that shares it has failed or has all its passes.
    fn run_shared(
        &self,
        probe: &Probe,
        mut open: Vec<Numbered<'_>>,
        cancel: &Cancel,
        show: &mut dyn FnMut(&str),
    ) -> Result<Vec<(usize, Verdict)>> {
        if let Some(variable) = probe.unset_variable(&self.env) {
            return Ok(open
                .iter()
                .map(|it| (it.0, Verdict::unset(variable.clone())))
                .collect());
        }
        let started = Instant::now();
        let mut settled = Vec::new();
        let mut runs = 0;
        while !open.is_empty() {
            let expects: Vec<_> = open.iter().flat_map(|it| &it.2.expect).collect();
            let mut scan = Scan::new(&expects, &self.root).masking(Secrets::of(&self.env));
            let probes: Vec<_> = open.iter().map(|it| it.2).collect();
            let node_options = self.env.text("NODE_OPTIONS").unwrap_or_default();
            let mut reports = Collector::new(&probes, &self.root, node_options);
            let Some(end) = process::run(self, probe, &mut scan, &mut reports, cancel, show)?
            else {
                break;
            };
            let duration = started.elapsed();
            let evidence = scan.finish(&probe.command, |output| reports.finish(output));
            let end = self.lacked_or(end, probe, &evidence.log);
            let fault = (self.refusal(&end, &evidence.log)?)
                .or_else(|| environment::fault(&end, &evidence, &self.root));
            runs += 1;
            for (at, check, probe) in std::mem::take(&mut open) {
                let mut verdict = Verdict::of(probe, &end, &evidence, duration);
                verdict.note_fault(probe, fault.as_ref());
                if verdict.outcome == Outcome::Pass && runs < probe.repeat {
                    open.push((at, check, probe));
                    continue;
                }
                if probe.repeat > 1 {
                    verdict.headline += &format!(" (run {runs} of {})", probe.repeat);
                }
                self.save_log(&check.id, &evidence.log)?;
                settled.push((at, verdict));
            }
        }
        Ok(settled)
    }

    /// What the sandbox kept from the command. Its own failure is an error, and no verdict.
    fn refusal(&self, end: &End, log: &str) -> Result<Option<EnvironmentFault>> {
        let Some(sandbox) = &self.sandbox else {
            return Ok(None);
        };
        if *end == End::Status(1) && log.starts_with("bwrap: ") {
            let message = format!("the sandbox cannot start: {}", text::line(log, 300));
            return Err(Error::failure(message).hint("`loopui doctor` tries it again"));
        }
        Ok(sandbox
            .refusal(log)
            .map(|(cause, advice)| EnvironmentFault::Sandbox {
                cause,
                advice: advice.to_owned(),
            }))
    }

    fn save_log(&self, id: &str, log: &str) -> Result<()> {
        let Some(logs) = &self.logs else {
            return Ok(());
        };
        file::private_folder(logs)?;
        let latest = log_path(logs, id, Run::Latest);
        match fs::rename(&latest, log_path(logs, id, Run::Previous)) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            moved => moved.at("move", &latest)?,
        }
        file::write(&latest, log)
    }
}

pub fn log_path(logs: &Path, id: &str, run: Run) -> PathBuf {
    let safe = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let mut name: String = id.chars().filter(safe).take(48).collect();
    if name != id {
        name += &format!(".{:08x}", crc32fast::hash(id.as_bytes()));
    }
    logs.join(match run {
        Run::Latest => format!("{name}.log"),
        Run::Previous => format!("{name}.previous.log"),
    })
}
