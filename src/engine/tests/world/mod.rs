//! A project in memory: files, a contract, a clock, and an agent that is a closure.

mod jobs;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::Value;

use crate::base::Error;
use crate::check::Check;
use crate::contract::{Contract, Terms};
use crate::engine::state::Commit;
use crate::engine::{
    Effect, Event, Fact, Finish, Order, Resume, Rules, Settle, Start, State, Stop, Turn, step,
};
use crate::settings::Sources;
use crate::task::{Draft, Origin, Place, Plan, Task, TaskSet};
use crate::turn::{Ending, Outcome, Role};

type Files = BTreeMap<String, String>;
type Script = Box<dyn FnMut(&mut Agent<'_>)>;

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
    /// The person checks out another branch while the job after this many more is under way.
    pub switch_after: Option<usize>,
    /// A file that the person saves during the next run of the checks.
    pub saving: Option<(String, String)>,
    /// Each with the files as they were then.
    pub commits: Vec<(Commit, Files)>,
    script: Script,
    trees: BTreeMap<String, Files>,
}

/// What an agent can reach in a turn.
pub struct Agent<'a> {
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

impl Agent<'_> {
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
            switch_after: None,
            saving: None,
            commits: Vec::new(),
            script: Box::new(|_| {}),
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
    pub fn agent(mut self, agent: impl FnMut(&mut Agent<'_>) + 'static) -> Self {
        self.script = Box::new(agent);
        self
    }

    pub fn builder(self, mut builder: impl FnMut(&mut Agent<'_>) + 'static) -> Self {
        self.agent(move |agent| {
            if agent.role == Role::Build {
                builder(agent);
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
            if self.switch_after == Some(0) {
                self.files.insert("HEAD".to_owned(), "other".to_owned());
            }
            self.switch_after = self.switch_after.and_then(|jobs| jobs.checked_sub(1));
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
