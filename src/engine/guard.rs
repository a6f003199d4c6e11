//! The guards, which see every survey before anything is verified or sealed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::build::is_tests_first;
use super::held::Held;
use super::obstacle::{Hitch, Obstacle};
use super::scope::{Paths, is_named, is_setting};
use super::{Job, State, Step};
use crate::base::Globs;
use crate::contract::WallKind;
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};
use crate::snapshot::{Change, ChangeKind, Fingerprints, Survey, Tree};

const FILES_NAMED: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Guard {
    /// What has run since the last survey that the guards passed.
    pub suspect: Option<Suspect>,
    /// The protected files as they should be, and the patterns that found them.
    pub baseline: Fingerprints,
    pub(super) patterns: Vec<String>,
    /// Files that a pattern matches, but that a turn created or the checks write.
    free: BTreeSet<String>,
    /// Tests that a tests-first task added.
    pub sealed_tests: BTreeSet<String>,
    breaches: u32,
    /// What is being put back after the first breach.
    putting_back: Vec<String>,
    /// Files that the checks themselves write.
    pub(super) check_output: BTreeSet<String>,
    /// A turn has run since the checks were last judged.
    pub(super) touched: bool,
    pub held: Option<Held>,
    /// Held changes that the person has discarded, and the next start takes back.
    pub discarding: Option<Held>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub(super) before: Tree,
    /// `None` for a run of the checks.
    turn: Option<u32>,
    /// A read-only turn whose agent had the means to write.
    pub(super) should_not_write: bool,
}

impl Suspect {
    pub(super) fn turn(number: u32, before: Tree) -> Self {
        Self {
            before,
            turn: Some(number),
            should_not_write: false,
        }
    }

    pub(super) fn checks(before: Tree) -> Self {
        Self {
            before,
            turn: None,
            should_not_write: false,
        }
    }
}

impl Guard {
    /// A pattern that is new protects all that it matches now, whoever made it.
    pub(super) fn watch(&mut self, patterns: Vec<String>) {
        if patterns != self.patterns && !self.free.is_empty() {
            let added = Globs::new(patterns.iter().filter(|it| !self.patterns.contains(it)));
            self.free.retain(|name| !added.matches(name));
        }
        self.patterns = patterns;
    }

    pub(super) fn set_free(&mut self, name: &str) {
        if !is_named(&self.patterns, name) {
            self.free.insert(name.to_owned());
        }
    }

    /// What could not be put back or discarded goes to the person, who may still accept it.
    pub(super) fn give_up_restoring(&mut self) {
        self.putting_back.clear();
        if let Some(held) = self.discarding.take() {
            self.held = Some(held);
        }
    }

    pub(super) fn adopt_test(&mut self, path: &str) {
        self.free.remove(path);
        self.sealed_tests.insert(path.to_owned());
    }

    /// The fingerprints that a survey contradicts. `lenient`: files that may change after all.
    fn breached(
        &self,
        found: &Fingerprints,
        lenient: impl Fn(&str) -> bool,
    ) -> Vec<(String, Option<String>)> {
        let changed = self
            .baseline
            .iter()
            .filter(|&(name, print)| found.get(name) != Some(print));
        let changed = changed.map(|(name, print)| (name.clone(), Some(print.clone())));
        let made = found
            .keys()
            .filter(|name| !self.baseline.contains_key(*name) && is_named(&self.patterns, name));
        let all = changed.chain(made.map(|name| (name.clone(), None)));
        all.filter(|(name, _)| !self.free.contains(name) && !lenient(name))
            .collect()
    }
}

impl State {
    pub(super) fn protected_patterns(&self) -> Vec<String> {
        let own = [PROJECT_FILE, PROMPTS_FOLDER].map(String::from);
        self.pin
            .scope
            .protect
            .iter()
            .chain(&own)
            .chain(&self.guard.sealed_tests)
            .cloned()
            .collect()
    }

    /// Whether the project's settings and prompts on disk may be an agent's, not the person's.
    pub fn doubts_settings(&self, accepted: bool) -> bool {
        let held = self
            .guard
            .held
            .iter()
            .filter(|_| !accepted)
            .chain(&self.guard.discarding);
        self.guard.suspect.is_some()
            || held
                .flat_map(|held| &held.changes)
                .any(|change| is_setting(&change.path))
    }

    /// A later tests-first task may add to the tests of an earlier one.
    fn may_extend_tests(&self, path: &str) -> bool {
        self.guard.sealed_tests.contains(path)
            && self.active().is_some_and(is_tests_first)
            && !Globs::new(&self.pin.scope.protect).matches(path)
    }

    /// The files, and keys of files, that the next turn must leave as they are.
    pub fn protected_files(&self) -> Vec<String> {
        let names = self.guard.baseline.keys();
        names
            .filter(|name| !self.guard.free.contains(*name) && !self.may_extend_tests(name))
            .cloned()
            .collect()
    }

    /// Whether a plan that names this path would breach `protect:`.
    pub(super) fn is_protected(&self, path: &str) -> bool {
        let guard = &self.guard;
        let guarded = guard.baseline.contains_key(path) || is_named(&guard.patterns, path);
        guarded && !guard.free.contains(path) && !self.may_extend_tests(path)
    }
}

pub(super) fn listed<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    let paths: Vec<_> = paths.into_iter().map(String::as_str).collect();
    match paths.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => paths.join(", "),
    }
}

impl Step<'_> {
    /// Runs the guards over a survey and takes it as the state of the project, unless protected
    /// files are to be put back first, by the job returned.
    pub(super) fn inspect(&mut self, survey: &Survey, starting: bool) -> Option<Job> {
        // Another branch's files say nothing of this one's, so what is under suspicion stays so.
        if self.switched_branch(survey) {
            return None;
        }
        let guard = &self.state.guard;
        let foreign =
            (survey.changes.iter()).any(|change| !guard.check_output.contains(&change.path));
        let moved = match guard.suspect.clone() {
            Some(suspect) => {
                let breached = self.state.guard.breached(&survey.fingerprints, |name| {
                    self.state.may_extend_tests(name)
                });
                let guard = &mut self.state.guard;
                // After a crash in the midst of putting back, it is still the first breach.
                if !breached.is_empty()
                    && (guard.breaches == 0 || (starting && !guard.putting_back.is_empty()))
                {
                    guard.breaches = 1;
                    guard.putting_back = breached.iter().map(|(name, _)| name.clone()).collect();
                    return Some(Job::PutBack(breached));
                }
                self.examine(&suspect, survey, breached);
                match suspect.turn {
                    Some(_) => !survey.changes.is_empty(),
                    None => starting && foreign,
                }
            }
            None if starting => self.state.tree.as_ref() != Some(&survey.tree),
            None => foreign,
        };
        let state = &mut *self.state;
        if moved {
            state.drive.checked = false;
            state.signed.clear();
            // What changed while loopui was stopped is not that build's doing.
            state.built.take_if(|_| starting);
        }
        state.signed.append(&mut state.signing);
        state.guard.suspect = None;
        state.guard.baseline.clone_from(&survey.fingerprints);
        state.tree = Some(survey.tree.clone());
        if state.skipped != survey.skipped {
            state.skipped.clone_from(&survey.skipped);
            if !survey.skipped.is_empty() {
                self.warn(format!("snapshots leave out {}", listed(&survey.skipped)));
            }
        }
        None
    }

    pub(super) fn lost_sight(&mut self) {
        self.state.signed.clear();
        self.state.built = None;
        self.warn("the last snapshot is gone, so only `protect:` guards what ran since".to_owned());
    }

    fn switched_branch(&mut self, survey: &Survey) -> bool {
        let rules = &self.state.drive.rules;
        let began = &rules.branch;
        if *began == survey.branch || !rules.in_repository {
            return false;
        }
        let [began, now] =
            [began, &survey.branch].map(|branch| branch.as_deref().unwrap_or("no branch"));
        let account = format!("The drive began on {began}. Switch back to it, then resume.");
        let obstacle = Obstacle::new(
            WallKind::Fork,
            &format!("branch switched from {began} to {now}"),
        );
        self.state.due = Some(obstacle.over(Hitch::BranchSwitched).because(&account));
        self.state.built = None;
        true
    }

    fn examine(
        &mut self,
        suspect: &Suspect,
        survey: &Survey,
        breached: Vec<(String, Option<String>)>,
    ) {
        let state = &mut *self.state;
        let made = survey
            .fingerprints
            .keys()
            .filter(|name| !state.guard.baseline.contains_key(*name));
        let made = made.filter(|name| breached.iter().all(|(breach, _)| breach != *name));
        state.guard.free.extend(made.cloned().collect::<Vec<_>>());
        if let Some(record) = suspect.turn.and_then(|number| state.turns.get_mut(&number)) {
            if record.ended.is_none() {
                record.close(self.now.timestamp(), "cut short", survey);
            }
            record.saw(survey);
            state.guard.touched = true;
            state
                .worksite
                .before
                .get_or_insert_with(|| suspect.before.clone());
            if !record.role.is_read_only() {
                for change in &survey.changes {
                    state
                        .worksite
                        .changes
                        .entry(change.path.clone())
                        .or_insert(change.kind);
                    if state.changed_files.len() < FILES_NAMED {
                        state.changed_files.insert(change.path.clone());
                    }
                }
            }
        }

        let changes: Vec<_> = survey
            .changes
            .iter()
            .filter(|_| suspect.turn.is_some())
            .collect();
        let changes: Vec<_> = changes
            .into_iter()
            .filter(|change| !state.guard.check_output.contains(&change.path))
            .collect();
        let strays = strays(&state.pin.scope.paths, &changes, survey);
        let names = |changes: &[Change]| {
            changes
                .iter()
                .map(|change| change.path.clone())
                .collect::<Vec<_>>()
        };
        let before = suspect.before.clone();
        let held = if !breached.is_empty() {
            let mut changes: Vec<_> = breached
                .iter()
                .map(|breach| as_change(breach, &survey.fingerprints))
                .collect();
            let account = "A protected file changed for the second time in this loop, or could not be put back.";
            let obstacle =
                Obstacle::new(WallKind::Tamper, &listed(&names(&changes))).because(account);
            changes.extend(
                strays
                    .into_iter()
                    .filter(|stray| breached.iter().all(|(name, _)| *name != stray.path)),
            );
            Held {
                prints: breached,
                ..Held::new(obstacle, changes, before)
            }
        } else if suspect.should_not_write && !changes.is_empty() {
            let changes: Vec<_> = changes.into_iter().cloned().collect();
            let account = "Files changed during a turn that was to read only. If the edit is yours, accept it.";
            Held::new(
                Obstacle::new(WallKind::Tamper, &listed(&names(&changes))).because(account),
                changes,
                before,
            )
        } else if !strays.is_empty() {
            let outside = names(&strays);
            let account = "Files outside `paths:` changed during a turn. Nothing was reverted, since the edit may be yours.";
            let obstacle = Obstacle::new(WallKind::Fork, &listed(&outside)).because(account);
            Held::new(
                Obstacle {
                    outside,
                    ..obstacle
                },
                strays,
                before,
            )
        } else {
            return;
        };
        self.hold(held);
    }

    pub(super) fn told_of_breach(&mut self, saved: &[String]) {
        let names = listed(&std::mem::take(&mut self.state.guard.putting_back));
        let kept = if saved.is_empty() {
            String::new()
        } else {
            format!("; the changed version is in {}", listed(saved))
        };
        self.warn(format!("put back what is protected: {names}{kept}"));
        self.add_note(format!(
            "From loopui: the last turn changed {names}, which is protected, and loopui has put it back. \
             Make the checks pass without touching it. A second such change stops the loop."
        ));
    }
}

/// The changes that lie outside `paths:`, or are links that lead there.
fn strays(patterns: &[String], changes: &[&Change], survey: &Survey) -> Vec<Change> {
    let paths = Paths::new(patterns);
    let beside: Vec<_> = changes.iter().map(|change| change.path.as_str()).collect();
    let leads_out = |path: &str| {
        survey
            .links
            .iter()
            .any(|(link, target)| link == path && !paths.allow_planned(target, &[]))
    };
    let strays = changes
        .iter()
        .filter(|change| !paths.allow(&change.path, &beside) || leads_out(&change.path));
    strays.map(|&change| change.clone()).collect()
}

fn as_change((name, print): &(String, Option<String>), found: &Fingerprints) -> Change {
    let kind = match (print, found.contains_key(name)) {
        (None, _) => ChangeKind::Added,
        (_, false) => ChangeKind::Removed,
        (_, true) => ChangeKind::Modified,
    };
    Change {
        path: name.clone(),
        kind,
    }
}
