//! The engine's jobs, carried out on the files in memory.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::json;

use super::{Agent, World};
use crate::base::Globs;
use crate::check::{self, Check, Expect, Score, Verdict};
use crate::doubt::{Doubt, Kind, Proof, Search};
use crate::engine::{Action, Checked, Done, Purpose, Side, Turn};
use crate::snapshot::{Change, ChangeKind, Committed, Survey};
use crate::turn::{Outcome, Role};

impl World {
    pub(super) fn work(&mut self, action: Action) -> Done {
        self.now += Duration::from_secs(1);
        match action {
            Action::Nothing => Done::Nothing,
            Action::Wait(until) => {
                self.now = self.now.max(until);
                Done::Nothing
            }
            Action::Turn(job) => {
                let outcome = self.turn(&job.turn, job.prompt);
                Done::Turn(job.turn, outcome)
            }
            Action::Checks(run) => {
                self.check_runs += 1;
                let before = self.files.clone();
                self.files.extend(self.saving.take());
                let verdicts = run
                    .checks
                    .iter()
                    .map(|it| (it.id.clone(), self.verdict(it)));
                let verdicts = verdicts.collect();
                let written =
                    (run.watched.iter()).filter(|it| before.get(*it) != self.files.get(*it));
                let checked = Checked {
                    verdicts,
                    written: written.cloned().collect(),
                    ..Checked::default()
                };
                Done::Checks(run, checked)
            }
            Action::Measure(mut measure) => {
                let file = &measure.check.probe().unwrap().command;
                while let Some(side) = measure.comparison.wants() {
                    let files = if side == Side::Best {
                        &self.trees[&measure.best]
                    } else {
                        &self.files
                    };
                    measure.comparison.add(side, files[file].parse().unwrap());
                }
                Done::Measure(Ok(measure.comparison))
            }
            Action::Search(search) => Done::Search(self.search(&search)),
            Action::Reapply(job) => {
                let (mut files, mut conflicts) = (self.files.clone(), Vec::new());
                for (from, to) in &job.spans {
                    let (from, to) = (&self.trees[from], &self.trees[to]);
                    for path in from
                        .keys()
                        .chain(to.keys())
                        .filter(|it| from.get(*it) != to.get(*it))
                    {
                        let fits = [from, to].iter().any(|it| it.get(path) == files.get(path));
                        conflicts.extend((!fits).then(|| path.clone()));
                        files.remove(path);
                        files.extend(to.get(path).map(|text| (path.clone(), text.clone())));
                    }
                }
                if conflicts.is_empty() {
                    self.files = files;
                }
                Done::Reapply(job.task, conflicts)
            }
            Action::Restore(mut restore) => {
                let is_blank = |(path, text): &(String, Option<String>)| {
                    text.as_deref().map(str::trim_end)
                        == self.files.get(path).map(|it| it.trim_end())
                };
                (restore.protected).retain(|it| restore.purpose != Purpose::Tidy || is_blank(it));
                let old =
                    |path: String| (path.clone(), self.trees[&restore.tree].get(&path).cloned());
                let old: Vec<_> = restore.paths.into_iter().map(old).collect();
                for (path, text) in old.into_iter().chain(restore.protected) {
                    match text {
                        Some(text) => self.files.insert(path, text),
                        None => self.files.remove(&path),
                    };
                }
                Done::Restore(restore.purpose, Vec::new())
            }
            Action::Commit(commit) => Done::Commit(match self.files.get("pre-commit") {
                Some(refusal) => Err(refusal.clone()),
                None => {
                    self.commits.push((commit, self.files.clone()));
                    Ok(Committed {
                        made: true,
                        ..Default::default()
                    })
                }
            }),
        }
    }

    /// A file that has come to hold `softened` since the first check's "then" is an `old-judge`.
    fn search(&self, search: &Search) -> Vec<Doubt> {
        let first = &search.subjects[0];
        let edits = first.baseline.edits.iter().map(|it| &it.to);
        let known: Vec<_> = edits
            .chain([&first.baseline.tree])
            .map(|it| &self.trees[it])
            .collect();
        let softened = self.files.iter().filter(|&(path, text)| {
            text.contains("softened") && known.iter().all(|it| it.get(path) != Some(text))
        });
        let doubts = softened.map(|(path, text)| Doubt {
            paths: vec![path.clone()],
            diff: format!("+{text}"),
            before: Some(first.baseline.tree.clone()),
            ..Doubt::new(
                Kind::OldJudge,
                &first.check.id,
                &format!("{path} asks less."),
            )
        });
        let is_idle = search.builds.iter().all(|it| it.before == it.after);
        let idle = matches!(search.proof, Proof::Green(_)) && is_idle;
        let idle = idle.then(|| Doubt::new(Kind::NoWork, "C1", "No file changed."));
        doubts.chain(idle).collect()
    }

    fn turn(&mut self, turn: &Turn, prompt: String) -> Outcome {
        let role = turn.work.role();
        self.turns.push((turn.clone(), prompt));
        let nth = self.count(role);
        let (state, files, text) = (&self.state, &mut self.files, &mut self.text);
        let mut agent = Agent {
            role,
            nth,
            state,
            files,
            text,
            outcome: Outcome::default(),
            turn,
            now: self.now,
        };
        if role == Role::Plan {
            let id = state.failing().into_iter().next().unwrap_or_default();
            let plan = json!({"title": format!("fix {id} take {nth}"), "checks": [id], "steps": [format!("step {nth}")]});
            agent.reply(json!({"reflections": {id: format!("thought {nth}")}, "plans": [plan]}));
        }
        (self.script)(&mut agent);
        agent.outcome
    }

    fn verdict(&mut self, check: &Check) -> Verdict {
        let probe = check.probe().unwrap();
        let text = self
            .files
            .get(&probe.command)
            .cloned()
            .unwrap_or_else(|| "no such file".to_owned());
        let number = text
            .rsplit(' ')
            .next()
            .and_then(|word| word.parse::<u64>().ok());
        let (passes, tests_run) = match text.split(' ').next() {
            Some("flaky") => (
                !(self.check_runs as u64).is_multiple_of(number.unwrap()),
                None,
            ),
            Some("needs") => (
                text.split(' ').any(|file| self.files.contains_key(file)),
                number,
            ),
            _ if probe.direction().is_some() => (true, None),
            Some("errors") => (number == Some(0), None),
            word => (word == Some("ok"), number),
        };
        if text.contains("writes") {
            self.files
                .insert("report.xml".to_owned(), self.check_runs.to_string());
        }
        let outcome = match passes != probe.expect.contains(&Expect::Fails) {
            _ if text == "missing" => check::Outcome::Missing(probe.command.clone()),
            true => check::Outcome::Pass,
            false => check::Outcome::Fail,
        };
        Verdict {
            score: number
                .filter(|_| text.starts_with("errors") && !passes)
                .map(Score::errors),
            outcome,
            headline: text.clone(),
            excerpt: text.clone(),
            signature: text,
            tests_run,
            duration: Duration::ZERO,
            ..Verdict::default()
        }
    }

    pub(super) fn survey(&mut self, since: Option<&str>, protect: &[String]) -> Survey {
        let tree = format!(
            "{:08x}",
            crc32fast::hash(format!("{:?}", self.files).as_bytes())
        );
        self.trees.insert(tree.clone(), self.files.clone());
        let before = &self.trees[since.unwrap_or(&tree)];
        let paths: BTreeSet<_> = before.keys().chain(self.files.keys()).collect();
        let changes = paths.into_iter().filter_map(|path| {
            let kind = match (before.get(path), self.files.get(path)) {
                (old, new) if old == new => return None,
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Removed,
                _ => ChangeKind::Modified,
            };
            Some(Change {
                path: path.clone(),
                kind,
            })
        });
        let (globs, mut fingerprints) = (Globs::new(protect), self.files.clone());
        fingerprints.retain(|path, _| globs.matches(path));
        Survey {
            changes: changes.collect(),
            fingerprints,
            branch: self.files.get("HEAD").cloned(),
            tree,
            ..Survey::default()
        }
    }
}
