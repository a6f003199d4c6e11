//! The guards, which see every survey before anything is verified or sealed.

use std::collections::BTreeSet;

use super::cause::Cause;
use super::job::{Purpose, Restore};
use super::scope::{Paths, is_named, is_setting};
use super::state::{Guard, Held, Suspect};
use super::{State, Step};
use crate::base::Globs;
use crate::base::text::listed;
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};
use crate::snapshot::{Change, ChangeKind, Fingerprints, PinnedFile, Survey};
use crate::task::Task;

const FILES_NAMED: usize = 200;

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

    /// Blanks that a turn changed are put back first, and then a first breach. A second is held.
    fn answer_breach(
        &mut self,
        breached: &[(String, Option<String>)],
        starting: bool,
    ) -> Option<Purpose> {
        let is_turn = self.suspect.as_ref().is_some_and(|it| it.turn.is_some());
        if is_turn && !self.tidied && self.putting_back.is_empty() {
            return Some(Purpose::Tidy);
        }
        // After a crash in the midst of putting back, it is still the first breach.
        let is_first = self.breaches == 0 || (starting && !self.putting_back.is_empty());
        is_first.then(|| {
            self.breaches = 1;
            self.putting_back = breached.iter().map(|(name, _)| name.clone()).collect();
            Purpose::PutBack
        })
    }

    /// Whether the survey shows a change that is not the checks' output.
    pub(super) fn sees_an_edit(&self, survey: &Survey) -> bool {
        (survey.changes.iter()).any(|change| !self.check_output.contains(&change.path))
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
        let stated = self.pin.scope.protect.iter().chain(&own);
        stated.chain(&self.guard.sealed_tests).cloned().collect()
    }

    /// The config says where the contract lives, and the charter is told to every turn. A task
    /// list may grow, since its items wait for approval.
    pub(super) fn pinned_files(&self) -> Vec<PinnedFile> {
        let files = [
            (Some(".forge/config.json".to_owned()), false),
            (self.pin.charter.clone(), false),
            (self.pin.task_list.clone(), true),
        ];
        let files = files.into_iter().filter(|_| self.file.exposed);
        let pinned =
            |(path, may_change): (Option<_>, _)| path.map(|path| PinnedFile { path, may_change });
        files.filter_map(pinned).collect()
    }

    /// Whether the project's settings and prompts on disk may be an agent's, not the person's.
    pub fn distrusts_settings(&self, accepted: bool) -> bool {
        let held = self.guard.held.iter().filter(|_| !accepted);
        let mut changes = held
            .chain(&self.guard.discarding)
            .flat_map(|it| &it.changes);
        self.guard.suspect.is_some() || changes.any(|change| is_setting(&change.path))
    }

    /// The files have changed since the checks ran, or a person signed one off.
    pub(super) fn forget_verdicts(&mut self) {
        self.drive.checked = false;
        self.sign_offs.for_this_tree.clear();
    }

    /// The files that the checks and loopui write, which are no task's work.
    pub(super) fn generated_files(&self) -> BTreeSet<String> {
        let output = self.guard.check_output.iter().cloned();
        output.chain(self.pin.mirrors()).collect()
    }

    /// The files are another branch's, so no job may touch them before the wall stands.
    pub(super) fn has_left_its_branch(&self) -> bool {
        (self.walls).awaits(|cause| matches!(cause, Cause::BranchSwitched(..)))
    }

    /// A later tests-first task may add to the tests of an earlier one.
    fn may_extend_tests(&self, path: &str) -> bool {
        self.guard.sealed_tests.contains(path)
            && self.active().is_some_and(Task::is_tests_first)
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

impl Step<'_> {
    /// Runs the guards over a survey and takes it as the state of the project, unless protected
    /// files are to be put back first, by the job returned.
    pub(super) fn inspect(&mut self, survey: &Survey, starting: bool) -> Option<Restore> {
        // This is a survey of another branch, so the last turn's changes are still to be examined.
        if self.switched_branch(survey) {
            return None;
        }
        let is_edited = self.state.guard.sees_an_edit(survey);
        let moved = match self.state.guard.suspect.clone() {
            Some(suspect) => {
                let breached = self.state.guard.breached(&survey.fingerprints, |name| {
                    self.state.may_extend_tests(name)
                });
                if !breached.is_empty()
                    && let Some(purpose) = self.state.guard.answer_breach(&breached, starting)
                {
                    return Some(Restore {
                        purpose,
                        tree: suspect.before,
                        paths: Vec::new(),
                        protected: breached,
                    });
                }
                self.examine(&suspect, survey, breached);
                match suspect.turn {
                    Some(_) => !survey.changes.is_empty(),
                    None => starting && is_edited,
                }
            }
            None if starting => {
                self.state.note_edit(&survey.tree);
                self.state.trees.now.as_ref() != Some(&survey.tree)
            }
            None => is_edited,
        };
        let state = &mut *self.state;
        if moved {
            state.forget_verdicts();
        }
        // What changed while loopui was stopped is not that build's doing.
        if moved && starting {
            state.forget_build();
        }
        let signed = &mut state.sign_offs;
        signed.for_this_tree.append(&mut signed.for_next_drive);
        (state.guard.suspect, state.guard.tidied) = (None, false);
        state.guard.baseline.clone_from(&survey.fingerprints);
        state.trees.now = Some(survey.tree.clone());
        if state.trees.skipped != survey.skipped {
            state.trees.skipped.clone_from(&survey.skipped);
            if !survey.skipped.is_empty() {
                self.warn(format!("snapshots leave out {}", listed(&survey.skipped)));
            }
        }
        None
    }

    pub(super) fn snapshot_lost(&mut self) {
        self.state.sign_offs.for_this_tree.clear();
        self.state.forget_build();
        self.warn("the last snapshot is gone, so only `protect:` guards what ran since".to_owned());
    }

    fn switched_branch(&mut self, survey: &Survey) -> bool {
        let rules = &self.state.drive.rules;
        let began = &rules.branch;
        if *began == survey.branch || !rules.in_repository {
            return false;
        }
        let [began, now] =
            [began, &survey.branch].map(|it| it.clone().unwrap_or("no branch".into()));
        self.state.walls.queue(Cause::BranchSwitched(began, now));
        self.state.forget_build();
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
                record.close(self.now.timestamp(), "cut short");
            }
            record.saw(survey);
            state.guard.touched = true;
            if let Some(task) = state
                .in_hand
                .as_mut()
                .filter(|_| !record.role.is_read_only())
            {
                task.changes.add(&suspect.before, survey);
                let files = &mut state.trees.changed_files;
                let room = FILES_NAMED.saturating_sub(files.len());
                files.extend(survey.changes.iter().take(room).map(|it| it.path.clone()));
            }
        }

        if let Some(task) = state.in_hand.as_mut().filter(|_| suspect.turn.is_none()) {
            (task.changes).add_rewrites(&suspect.before, survey, &state.guard.check_output);
        }

        let is_the_turns =
            |it: &&Change| suspect.turn.is_some() && !state.guard.check_output.contains(&it.path);
        let changes: Vec<_> = survey.changes.iter().filter(is_the_turns).collect();
        let strays = strays(&state.pin.scope.paths, &changes, survey);
        let names = |changes: &[Change]| changes.iter().map(|it| it.path.clone()).collect();
        let (cause, changes) = if !breached.is_empty() {
            let mut changes: Vec<_> = (breached.iter())
                .map(|breach| as_change(breach, &survey.fingerprints))
                .collect();
            let cause = Cause::ProtectedChanged(names(&changes));
            let is_other = |stray: &Change| breached.iter().all(|(name, _)| *name != stray.path);
            changes.extend(strays.into_iter().filter(is_other));
            (cause, changes)
        } else if suspect.should_not_write && !changes.is_empty() {
            let changes: Vec<_> = changes.into_iter().cloned().collect();
            (Cause::ReadOnlyTurnWrote(names(&changes)), changes)
        } else if !strays.is_empty() {
            (Cause::OutsidePaths(names(&strays)), strays)
        } else {
            return;
        };
        self.hold(Held {
            wall: cause.into(),
            changes,
            tree: suspect.before.clone(),
            prints: breached,
        });
    }

    /// A formatter does this to protected files, and it is no breach.
    pub(super) fn tell_of_tidying(&mut self, names: &[String]) {
        self.state.guard.tidied = true;
        if !names.is_empty() {
            let names = listed(names);
            self.warn(format!(
                "put back the blank lines and trailing space of {names}"
            ));
        }
    }

    pub(super) fn tell_of_breach(&mut self, saved: &[String]) {
        let guard = &mut self.state.guard;
        let names = listed(&guard.putting_back);
        guard.put_back.extend(guard.putting_back.drain(..));
        let kept = if saved.is_empty() {
            String::new()
        } else {
            format!("; the changed version is in {}", listed(saved))
        };
        self.warn(format!("put back what is protected: {names}{kept}"));
        self.tell_agent(format!(
            "The last turn changed {names}, which is protected, and loopui has put it back. \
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
