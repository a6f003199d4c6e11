//! The form against a make-believe project: keys in, and requests answered without any I/O.

mod binding;
mod checks;
mod goals;
mod held_out;
mod pages;
mod plans;

use std::time::Duration;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use serde_json::{Value, json};

use super::draft::{Imported, LoopDraft};
use super::io::{
    AgentInfo, FormAgent, HeldOutSource, IoResult, List, NewWorktree, Operation, ProjectInfo,
    Protectable, Quickstart, Suite,
};
use super::prompt::StagePrompt;
use super::reply::Reply;
use super::trial::Trial;
use super::*;
use crate::base::Error;
use crate::check::{Outcome, Verdict, lint};
use crate::discovery::{Offer, Stage};
use crate::paint::Targets;
use crate::task::Draft;
use crate::theme::Theme;

fn keymap() -> Keymap {
    Keymap::new(&[].into()).unwrap()
}

pub fn verdict(outcome: Outcome) -> Verdict {
    let (headline, excerpt) = match outcome {
        Outcome::Pass => ("12 passed", ""),
        _ => ("0 passed, 1 failed: week_53", "left: 52\nright: 53"),
    };
    Verdict {
        outcome,
        headline: headline.into(),
        excerpt: excerpt.into(),
        signature: String::new(),
        tests_run: None,
        duration: Duration::from_millis(1400),
        ..Verdict::default()
    }
}

/// A command with `week` in it is red, one with `flaky` sometimes, and `nosuch` is not installed.
fn trial_of(command: &str) -> Trial {
    let outcome = match command {
        _ if command.contains("nosuch") => Outcome::Missing("nosuch".into()),
        _ if command.contains("week") || command.contains("flaky") => Outcome::Fail,
        _ => Outcome::Pass,
    };
    let tests_run = command.contains("unwritten").then_some(0);
    let first = Trial::with(
        None,
        Verdict {
            tests_run,
            ..verdict(outcome)
        },
    );
    if command.contains("flaky") {
        return Trial::with(Some(first), verdict(Outcome::Pass));
    }
    first
}

struct Bench {
    form: Form,
    size: (u16, u16),
    has_agent: bool,
    offers_sandbox: bool,
    answers_inspect: bool,
    last_inspect: u64,
    /// The one that the latest request was made for.
    choice: Option<AgentChoice>,
    draft: LoopDraft,
    lint: Vec<lint::Finding>,
    /// The turn that is going on.
    turn: Option<(u64, StagePrompt)>,
    ran: Vec<String>,
    created: Option<(Terms, Vec<Draft>, Option<String>)>,
    accepted: Option<Check>,
    closed: bool,
    keys: usize,
    last_id: u64,
}

impl Bench {
    fn open(form: Form, has_agent: bool, draft: LoopDraft) -> Self {
        let mut bench = Self {
            form,
            size: (80, 22),
            has_agent,
            offers_sandbox: false,
            answers_inspect: true,
            last_inspect: 0,
            choice: None,
            draft,
            lint: vec![],
            turn: None,
            ran: vec![],
            created: None,
            accepted: None,
            closed: false,
            keys: 0,
            last_id: 0,
        };
        bench.serve();
        bench
    }

    fn new(has_agent: bool) -> Self {
        Self::open(
            Form::new_loop(&keymap(), &[]),
            has_agent,
            LoopDraft::default(),
        )
    }

    /// At the checks, with the agent's turn going on if there is an agent.
    fn with_goal(has_agent: bool) -> Self {
        let mut bench = Self::new(has_agent);
        bench.types("Parse ISO week dates").press("enter");
        bench
    }

    /// At the loopholes, with one target, C1, and the agent's turn going on.
    fn at_loopholes() -> Self {
        let mut bench = Self::with_goal(true);
        let check = "Weeks parse — `cargo test week` → passed ≥ 3";
        bench.reply(json!({"checks": [{"check": check, "why": "covers week 53"}]}));
        bench.press("enter enter enter");
        bench
    }

    fn info(&self) -> ProjectInfo {
        let found = AgentInfo {
            name: self.choice.as_ref().map_or("claude", |it| &it.agent).into(),
            model: self.choice.as_ref().and_then(|it| it.model.clone()),
            is_built_in: true,
            permissions: "edit files and run commands, in its sandbox".into(),
            measures_cost: false,
        };
        let none = Error::usage("no agent was found").hint("install one");
        let agent = if self.has_agent { Ok(found) } else { Err(none) };
        let offers = [(Stage::Test, "cargo test"), (Stage::Build, "cargo build")];
        ProjectInfo {
            package: None,
            preparation: super::draft::Preparation {
                setup: "npm ci".into(),
                copy: vec![".env".into()],
            },
            offers: offers
                .map(|(stage, command)| Offer {
                    stage,
                    command: command.into(),
                })
                .into(),
            list: Some("specs/weeks/tasks.md".into()),
            contract: None,
            suites: vec![Suite {
                pattern: "tests/**".into(),
                files: vec!["tests/week.rs".into()],
            }],
            inquirer: agent.clone(),
            builder: agent,
            by_flag: false,
            has_commit: true,
            has_loop: false,
            worktrees: vec!["first".into(), "second".into()],
            sandbox_is_on: false,
            offers_sandbox: self.offers_sandbox,
        }
    }

    fn serve(&mut self) {
        for output in self.form.take_outputs() {
            match output {
                Output::Io(IoRequest {
                    id,
                    operation,
                    agent,
                }) => {
                    if let FormAgent::New(choice) = agent {
                        self.choice = choice;
                    }
                    self.perform(id, operation)
                }
                Output::Help | Output::PickAgent => {}
                Output::Cancel => self.turn = None,
                Output::Check(check) => self.accepted = Some(check),
                Output::Closed | Output::Queued | Output::Created(_) => self.closed = true,
            }
        }
    }

    fn perform(&mut self, id: u64, operation: Operation) {
        self.last_id = id;
        match operation {
            Operation::Load => self.respond(id, IoResult::Loaded(self.draft.clone().into(), 1)),
            Operation::Save(draft, _) => {
                self.draft = serde_json::from_str(&serde_json::to_string(&draft).unwrap()).unwrap();
            }
            Operation::Inspect if !self.answers_inspect => self.last_inspect = id,
            Operation::Inspect => self.respond(id, IoResult::Inspected(self.info().into())),
            Operation::ReadFile(path) if path == "LOOP.md" => self.respond(
                id,
                IoResult::Imported(Imported::new(path, goals::charter()).into()),
            ),
            Operation::ReadFile(path) => {
                let item = |title: &str| Draft {
                    title: title.into(),
                    list_item: Some(title.into()),
                    ..Draft::default()
                };
                let items = [
                    "T1 Write the tests",
                    "T2 Parse weeks",
                    "T3 Say so in the docs",
                ]
                .map(item)
                .into();
                let quickstart = Quickstart {
                    text: "Run `cargo run -- W53`".into(),
                    checks: vec!["cargo run -- W53".into(), "cargo test".into()],
                };
                self.respond(
                    id,
                    IoResult::Listed(List {
                        path,
                        taken: crate::import::TaskList {
                            tasks: items,
                            ..Default::default()
                        },
                        quickstart,
                    }),
                );
            }
            Operation::Ask(prompt, _) => self.turn = Some((id, prompt)),
            Operation::Try { checks, .. } => {
                for check in checks {
                    let command = check.probe().unwrap().command.clone();
                    self.respond(id, IoResult::Tried(check, trial_of(&command)));
                    self.ran.push(command);
                }
            }
            Operation::HoldOut(HeldOutSource::Files(_)) => {
                self.respond(id, IoResult::HeldOut("/state/held-out".into()))
            }
            Operation::HoldOut(HeldOutSource::Folder(folder)) => {
                self.respond(id, IoResult::HeldOut(folder))
            }
            Operation::Lint { .. } => {
                let protect = Protectable {
                    files: vec!["tests/week.rs".into()],
                    unfinished: Vec::new(),
                };
                self.respond(
                    id,
                    IoResult::Linted {
                        findings: self.lint.clone(),
                        protect,
                    },
                );
            }
            Operation::CreateLoop {
                terms,
                tasks,
                worktree,
                ..
            } => {
                self.created = {
                    let place = |it: NewWorktree| {
                        it.after.map_or(it.name.clone(), |after| {
                            format!("{} after {after}", it.name)
                        })
                    };
                    Some((*terms, tasks, worktree.map(place)))
                }
            }
            Operation::TrySandbox(..) => {
                self.respond(id, IoResult::TriedSandbox(Ok(())));
                self.respond(id, IoResult::Ended(Ok(())));
            }
        }
    }

    fn respond(&mut self, id: u64, result: IoResult) {
        self.form.receive(IoResponse {
            id,
            result: Box::new(result),
        });
        self.serve();
    }

    fn reply(&mut self, json: Value) -> &mut Self {
        let (id, prompt) = self.turn.take().expect("a turn is going on");
        self.respond(
            id,
            IoResult::Replied(prompt.stage, Reply::read(json).unwrap()),
        );
        self.respond(id, IoResult::Ended(Ok(())));
        self
    }

    fn prompt(&self) -> String {
        self.turn
            .as_ref()
            .expect("a turn is going on")
            .1
            .text(&[].into())
    }

    fn send(&mut self, code: KeyCode, modifiers: KeyModifiers) {
        self.form.input(&Event::Key(KeyEvent::new(code, modifiers)));
        self.serve();
    }

    fn types(&mut self, text: &str) -> &mut Self {
        text.chars()
            .for_each(|c| self.send(KeyCode::Char(c), KeyModifiers::NONE));
        self
    }

    /// Presses these keys, with a look at the screen before each.
    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            self.screen();
            let key: KeyEvent = crokey::parse(key).unwrap().into();
            self.send(key.code, key.modifiers);
            self.keys += 1;
        }
        self
    }

    /// The form, and under it the footer's keys.
    fn screen(&mut self) -> String {
        let area = Rect::new(0, 0, self.size.0, self.size.1);
        let mut buffer = Buffer::empty(area);
        let (theme, mut targets) = (Theme::colourless(), Targets::default());
        self.form.draw(
            &mut Canvas::new(&mut buffer, &theme, &mut targets),
            area,
            "⠋",
        );
        let rows = buffer.content.chunks(self.size.0.max(1).into());
        let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>() + "\n");
        let hints: Vec<_> = self
            .form
            .hints()
            .iter()
            .map(|hint| format!("{} {}", hint.key, hint.does))
            .collect();
        rows.collect::<String>() + &hints.join("  ")
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }

    #[track_caller]
    fn created(&mut self) -> (Terms, Vec<Draft>, Option<String>) {
        self.created
            .take()
            .unwrap_or_else(|| panic!("not created:\n{}", self.screen()))
    }
}

fn texts(terms: &Terms) -> Vec<String> {
    terms
        .checks
        .iter()
        .map(|check| format!("{}. {}", check.id, check.text))
        .collect()
}
