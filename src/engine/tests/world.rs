//! A project in memory: files, a contract, a clock, and an agent that is a closure.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::{Value, json};

use crate::base::{Error, Globs};
use crate::check::{self, Check, Expect, Score, Verdict};
use crate::contract::{Contract, Terms};
use crate::doubt::{Doubt, Kind, Proof, Search};
use crate::engine::state::Commit;
use crate::engine::{
    Action, Checked, Done, Effect, Event, Fact, Finish, Order, Purpose, Resume, Rules, Settle,
    Side, Start, State, Stop, Turn, step,
};
use crate::settings::Sources;
use crate::snapshot::{Change, ChangeKind, Survey};
use crate::task::{Draft, Origin, Place, Plan, Task, TaskSet};
use crate::turn::{Ending, Outcome, Role};

type Files = BTreeMap<String, String>;
type Agent = Box<dyn FnMut(&mut Hands<'_>)>;

/// A check's command here is the name of a file. It passes if the file starts with `ok`, its
/// evidence is the file's text, and a number at the end of that is its test count. `flaky N`
/// fails on each Nth run, `needs FILE` passes once that exists, and `errors N` scores N.
pub struct World {
    pub state: State,
    pub files: Files,
    /// `loop.md`.
    pub text: Option<String>,
    pub rules: Rules,
    pub now: Timestamp,
    pub facts: Vec<Fact>,
    /// Each turn so far, with its prompt.
    pub turns: Vec<(Turn, String)>,
    pub check_runs: usize,
    /// The supervisor dies after doing this many more jobs.
    pub jobs_left: usize,
    /// The person halts the loop while the job after this many more is under way.
    pub halt_after: Option<usize>,
    /// A file that the person saves during the next run of the checks.
    pub saving: Option<(String, String)>,
    /// Each with the files as they were then.
    pub commits: Vec<(Commit, Files)>,
    agent: Agent,
    trees: BTreeMap<String, Files>,
}

/// What an agent can reach in a turn.
pub struct Hands<'a> {
    pub role: Role,
    /// Counts this role's turns from 1.
    pub nth: usize,
    pub state: &'a State,
    pub files: &'a mut Files,
    pub text: &'a mut Option<String>,
    pub outcome: Outcome,
    pub turn: &'a Turn,
    pub now: Timestamp,
}

impl Hands<'_> {
    pub fn write(&mut self, path: &str, text: &str) {
        self.files.insert(path.to_owned(), text.to_owned());
    }

    pub fn reply(&mut self, reply: Value) {
        self.outcome.reply = Some(Ok(reply));
    }

    pub fn end(&mut self, ending: Ending) {
        self.outcome.ending = ending;
    }

    pub fn edit(&mut self, old: &str, new: &str) {
        *self.text = self.text.as_deref().map(|text| replaced(text, old, new));
    }
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no {old:?} in:\n{text}");
    text.replacen(old, new, 1)
}

impl World {
    /// `checks` are file names; `tasks` are slugs, each with its Verify.
    pub fn new(checks: &[&str], tasks: &[(&str, &str)], shape: impl FnOnce(&mut Terms)) -> Self {
        let checks = checks
            .iter()
            .zip(1..)
            .map(|(file, n)| Check::typed(&format!("C{n}"), file));
        let mut terms = Terms::new("Make it work", checks.collect());
        terms.tasks = Some(tasks.iter().map(|(slug, _)| (*slug).to_owned()).collect());
        shape(&mut terms);
        let text = Contract::compose(&terms);
        let hour = Duration::from_hours(1);
        let mut world = Self {
            state: State::import(text.clone()).unwrap(),
            files: Files::new(),
            text: Some(text),
            rules: Rules {
                turn_timeout: hour,
                max_wait: 6 * hour,
                reflect: true,
                in_repository: true,
                ..Rules::default()
            },
            now: Timestamp::from_second(1_800_000_000).unwrap(),
            facts: Vec::new(),
            turns: Vec::new(),
            check_runs: 0,
            jobs_left: 100_000,
            halt_after: None,
            saving: None,
            commits: Vec::new(),
            agent: Box::new(|_| {}),
            trees: BTreeMap::new(),
        };
        let members = tasks.iter().zip(1..).map(|(&(slug, verify), number)| {
            let verify = Some(verify.to_owned())
                .filter(|verify| !verify.is_empty())
                .into_iter()
                .collect();
            let draft = Draft {
                title: slug.to_owned(),
                verify,
                ..Draft::default()
            };
            let plan = Plan::compose(&draft, slug, number, Origin::Person, false);
            Task {
                slug: slug.to_owned(),
                place: Place::Backlog,
                plan: Some(Arc::new(plan)),
                run: None,
            }
        });
        world.feed(Event::TasksRead(TaskSet {
            members: members.collect(),
            ..TaskSet::default()
        }));
        world
    }

    pub fn with(mut self, files: &[(&str, &str)]) -> Self {
        self.files.extend(
            files
                .iter()
                .map(|&(path, text)| (path.to_owned(), text.to_owned())),
        );
        self
    }

    /// Unless the agent replies otherwise, a planner aims at the first failing check.
    pub fn agent(mut self, agent: impl FnMut(&mut Hands<'_>) + 'static) -> Self {
        self.agent = Box::new(agent);
        self
    }

    pub fn builder(self, mut builder: impl FnMut(&mut Hands<'_>) + 'static) -> Self {
        self.agent(move |hands| {
            if hands.role == Role::Build {
                builder(hands);
            }
        })
    }

    /// The person saves the contract.
    #[track_caller]
    pub fn edit(&mut self, old: &str, new: &str) {
        self.save(replaced(self.text.as_deref().unwrap(), old, new));
    }

    pub fn save(&mut self, text: String) {
        self.text = Some(text.clone());
        self.feed(Event::Edited(Some(text)));
    }

    pub fn run(&mut self) -> String {
        self.start(None)
    }

    pub fn resume(&mut self) -> String {
        self.start(Some(Resume::default()))
    }

    pub fn settle(&mut self, settle: Settle) -> String {
        self.start(Some(Resume {
            settle: Some(settle),
            ..Resume::default()
        }))
    }

    /// Drives until it stops, and says how: `met`, `paused`, `crashed`, a wall or a refusal.
    pub fn start(&mut self, resume: Option<Resume>) -> String {
        self.feed(Event::Recovered);
        let order = Order::Start(Box::new(Start {
            rules: self.rules.clone(),
            sources: Sources::default(),
            resume,
        }));
        let mut effects = self.feed(Event::Order(order));
        loop {
            let job = match effects.pop() {
                Some(Effect::Run(job)) => job,
                Some(Effect::Stop(Stop::Wall(wall))) => return wall.to_string(),
                Some(Effect::Stop(Stop::GoalMet)) => return "met".to_owned(),
                Some(Effect::Stop(stop)) => return format!("{stop:?}").to_lowercase(),
                Some(Effect::Refuse(error)) => return format!("refused: {error}"),
                other => panic!("a drive neither goes on nor stops: {other:?}"),
            };
            let text = self.text.clone();
            let done = Ok(self.work(job.action));
            let survey = match self.files.remove("unreadable") {
                Some(why) => Err(Error::failure(why)),
                None => Ok(self.survey(job.since.as_deref(), &job.protect)),
            };
            if self.halt_after == Some(0) {
                self.feed(Event::Order(Order::Halt(String::new())));
            }
            self.halt_after = self.halt_after.and_then(|jobs| jobs.checked_sub(1));
            if self.text != text {
                self.feed(Event::Edited(self.text.clone()));
            }
            let Some(left) = self.jobs_left.checked_sub(1) else {
                self.state =
                    serde_json::from_value(serde_json::to_value(&self.state).unwrap()).unwrap();
                return "crashed".to_owned();
            };
            self.jobs_left = left;
            effects = self.feed(Event::Finished(Box::new(Finish {
                done,
                survey,
                lost_snapshot: false,
            })));
        }
    }

    /// Steps, writes the contract as the driver does, and returns the effects that are no facts.
    pub fn feed(&mut self, event: Event) -> Vec<Effect> {
        let now: ZonedDateTime = self.now.to_zoned_datetime(TimeZone::UTC);
        let mut effects = step(&mut self.state, &now, event);
        if self.state.file.fault.is_none() && !self.state.file.gone {
            let text = self.state.contract_text(&self.state.file.terms);
            self.text = Some(text.clone());
            step(&mut self.state, &now, Event::FilesWritten(text));
        }
        for effect in effects.extract_if(.., |effect| matches!(effect, Effect::Log(_))) {
            if let Effect::Log(fact) = effect {
                self.facts.push(fact);
            }
        }
        effects
    }

    fn work(&mut self, action: Action) -> Done {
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
                    Ok(crate::snapshot::Committed {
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
        let mut hands = Hands {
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
            hands.reply(json!({"reflections": {id: format!("thought {nth}")}, "plans": [plan]}));
        }
        (self.agent)(&mut hands);
        hands.outcome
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

    fn survey(&mut self, since: Option<&str>, protect: &[String]) -> Survey {
        let tree = format!(
            "{:08x}",
            crc32fast::hash(format!("{:?}", self.files).as_bytes())
        );
        self.trees.insert(tree.clone(), self.files.clone());
        let before = &self.trees[since.unwrap_or(&tree)];
        let paths: std::collections::BTreeSet<_> = before.keys().chain(self.files.keys()).collect();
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

    pub fn count(&self, role: Role) -> usize {
        self.turns
            .iter()
            .filter(|(turn, _)| turn.work.role() == role)
            .count()
    }

    #[track_caller]
    pub fn prompt(&self, role: Role, nth: usize) -> &str {
        &self
            .turns
            .iter()
            .filter(|(turn, _)| turn.work.role() == role)
            .nth(nth - 1)
            .unwrap()
            .1
    }

    /// In the order of their sealing.
    pub fn sealed(&self) -> Vec<&str> {
        let sealed = self.facts.iter().filter_map(|fact| match fact {
            Fact::Sealed { task, .. } => Some(task.as_str()),
            _ => None,
        });
        sealed.collect()
    }

    pub fn contract(&self) -> &str {
        self.text.as_deref().unwrap()
    }
}
