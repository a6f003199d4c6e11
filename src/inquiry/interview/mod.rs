//! The form for a new loop: its steps, and what is common to them. Each has a file of its own.

mod approve;
mod checks;
mod draw;
mod fields;
mod goal;
mod grill;
mod red_check;
mod scope;
mod tasks;

use crossterm::event::Event;

use self::fields::Fields;
use super::Output;
use super::brief::{Brief, Stage};
use super::desk::{Delivery, Desk};
use super::errand::{Answer, Job, News, Quickstart, Ticket};
use super::keys::{self, Action, Key};
use super::reply::Reply;
use super::sheet::Sheet;
use super::view::Viewport;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Goal,
    /// One of the agent's questions.
    Question(usize),
    Checks,
    RedCheck,
    Limits,
    Grill,
    Scope,
    Tasks,
    Approve,
}

pub struct Interview {
    pub desk: Desk,
    sheet: Sheet,
    step: Step,
    fields: Option<Fields>,
    viewport: Viewport,
    shows_help: bool,
    /// The draft as it was last saved, with its revision; `None` until it has been loaded.
    saved: Option<(u64, Sheet)>,
    loading: Ticket,
    /// The errand that must end before the form can go on: reading the list, or arming.
    awaited: Option<Ticket>,
    linting: Ticket,
    /// A reply that came while an item was being edited.
    postponed: Option<(Stage, Reply)>,
    quickstart: Quickstart,
    protectable: Vec<String>,
    /// An answer was not the recommended one, so the agent's checks may no longer fit.
    overruled: bool,
    /// The person said yes to a loop with no red check.
    accepts_green: bool,
    /// Flagged commands that the person chose to keep in a task's Verify.
    vouched: Vec<String>,
}

impl Interview {
    pub fn new() -> Self {
        let mut desk = Desk::default();
        let loading = desk.send(Job::Load);
        desk.send(Job::Survey);
        let mut interview = Self {
            desk,
            sheet: Sheet::default(),
            step: Step::Goal,
            fields: None,
            viewport: Viewport::default(),
            shows_help: false,
            saved: None,
            loading,
            awaited: None,
            linting: 0,
            postponed: None,
            quickstart: Quickstart::default(),
            protectable: Vec::new(),
            overruled: false,
            accepts_green: false,
            vouched: Vec::new(),
        };
        interview.go(Step::Goal);
        interview
    }

    pub fn keys(&self) -> Vec<Key> {
        if self.shows_help {
            return vec![Key::new("esc", "close the help", Action::Help)];
        }
        self.step_keys()
    }

    fn step_keys(&self) -> Vec<Key> {
        let mut keys = match (self.edited_item(), self.step) {
            (Some(_), Step::Checks | Step::RedCheck | Step::Grill) => vec![
                Key::new("enter", "keep", Action::Next),
                Key::new("ctrl-t", "try it", Action::Try),
                Key::new("esc", "cancel", Action::Back),
            ],
            (Some(_), _) => vec![
                Key::new("enter", "keep", Action::Next),
                Key::new("esc", "cancel", Action::Back),
            ],
            (None, Step::Goal) => self.goal_keys(),
            (None, Step::Question(_) | Step::Limits) => {
                vec![
                    Key::new("enter", "next", Action::Next),
                    Key::new("esc", "back", Action::Back),
                ]
            }
            (None, Step::Checks | Step::RedCheck) => self.check_keys(),
            (None, Step::Grill) => self.grill_keys(),
            (None, Step::Scope) => self.scope_keys(),
            (None, Step::Tasks) => self.task_keys(),
            (None, Step::Approve) => self.approve_keys(),
        };
        match &self.fields {
            Some(fields) if fields.editor.len() > 1 => keys.extend([
                Key::new("tab", "next field", Action::Focus(1)),
                Key::quiet("shift-tab", "previous field", Action::Focus(-1)),
            ]),
            Some(_) => {}
            None => {
                if self.desk.is_busy() {
                    let meaning = if self.desk.stage().is_some() {
                        "skip the agent"
                    } else {
                        "stop"
                    };
                    keys.insert(0, Key::new("s", meaning, Action::Skip));
                }
                keys.extend([
                    Key::new("esc", "back", Action::Back),
                    Key::new("?", "keys", Action::Help),
                    Key::new("q", "quit", Action::Quit),
                    Key::quiet("↓", "down", Action::Select(1)),
                    Key::quiet("j", "down", Action::Select(1)),
                    Key::quiet("↑", "up", Action::Select(-1)),
                    Key::quiet("k", "up", Action::Select(-1)),
                ]);
            }
        }
        keys.extend(keys::SCROLLING);
        keys
    }

    pub fn input(&mut self, event: &Event) {
        let Some(key) = keys::name(event) else { return };
        if self.awaited.is_some() {
            return;
        }
        self.desk.pressed(&key);
        if std::mem::take(&mut self.shows_help) {
            return;
        }
        match (keys::action(&self.keys(), &key), &mut self.fields) {
            (Some(action), _) => self.act(action, &key),
            (None, Some(fields)) => match fields.editor.input(event) {
                Ok(_) => self.take_down(),
                Err(why) => self.desk.say(why),
            },
            (None, None) => {}
        }
        self.save();
    }

    fn act(&mut self, action: Action, key: &str) {
        match (action, self.edited_item(), self.step) {
            (Action::Quit, ..) => {
                self.desk.cancel();
                self.desk.outputs.push(Output::Closed);
            }
            (Action::Help, ..) => self.shows_help = true,
            (Action::Skip, ..) => self.skip(),
            (Action::Scroll(pages), ..) => self.viewport.scroll_pages(pages),
            (Action::Select(by), _, Step::Approve) => self.viewport.scroll_lines(by),
            (Action::Select(by), ..) => {
                self.select(self.viewport.selected.saturating_add_signed(by))
            }
            (Action::Focus(by), ..) => self.focus(by),
            (Action::Back, Some(_), _) => self.close_item(),
            (Action::Back, None, _) => self.back(),
            (Action::Try, Some(_), _) => self.try_edited_check(key),
            (_, Some(item), Step::Scope) => self.keep_setting(item),
            (_, Some(item), Step::Tasks) => self.keep_task(item),
            (_, Some(item), _) => self.keep_check(item),
            (Action::Next, None, _) if self.desk.stage().is_some() => {
                self.desk.say_while_busy(
                    "The agent is not done yet. Wait, or press s to go on without it.",
                );
            }
            (_, None, Step::Goal) => self.goal_act(action, key),
            (_, None, Step::Question(index)) => self.answer_question(index),
            (_, None, Step::Checks | Step::RedCheck) => self.check_act(action, key),
            (_, None, Step::Limits) => self.begin_grill(),
            (_, None, Step::Grill) => self.grill_act(action),
            (_, None, Step::Scope) => self.scope_act(action),
            (_, None, Step::Tasks) => self.task_act(action),
            (_, None, Step::Approve) => self.approve_act(action),
        }
    }

    pub fn answer(&mut self, answer: Answer) {
        match self.desk.receive(answer) {
            None => return,
            Some(Delivery::Reply(stage, reply)) if self.edited_item().is_some() => {
                self.postponed = Some((stage, reply));
            }
            Some(Delivery::Reply(stage, reply)) => self.hear(stage, reply),
            Some(Delivery::TrialsEnded) => self.trials_ended(),
            Some(Delivery::Failed(ticket)) => {
                if ticket == self.loading {
                    self.saved = Some((0, Sheet::default()));
                }
                self.awaited.take_if(|awaited| *awaited == ticket);
                self.complete_tasks();
            }
            Some(Delivery::News(ticket, news)) => match news {
                News::Loaded { revision, sheet } => self.restore(revision, *sheet),
                News::Surveyed(survey) => self.surveyed(*survey),
                News::Listed(list) => self.listed(list),
                News::Linted { findings, protect } if ticket == self.linting => {
                    self.linted(findings, protect)
                }
                News::Armed(project) => {
                    self.saved = None;
                    self.desk.outputs.push(Output::Armed(project));
                }
                _ => {}
            },
        }
        self.save();
    }

    fn go(&mut self, step: Step) {
        self.step = step;
        self.viewport.reset();
        let editor = match step {
            Step::Goal => Some(self.goal_fields()),
            Step::Question(index) => Some(self.question_field(index)),
            Step::Limits => Some(self.limit_fields()),
            _ => None,
        };
        self.fields = editor.map(|editor| Fields { editor, item: None });
    }

    fn back(&mut self) {
        let step = match self.step {
            Step::Goal | Step::Question(0) => Step::Goal,
            Step::Question(index) => Step::Question(index - 1),
            Step::Checks => self
                .sheet
                .questions
                .len()
                .checked_sub(1)
                .map_or(Step::Goal, Step::Question),
            Step::RedCheck => Step::Checks,
            Step::Limits => Step::RedCheck,
            Step::Grill => Step::Limits,
            Step::Scope => Step::Grill,
            Step::Tasks => Step::Scope,
            Step::Approve => Step::Tasks,
        };
        // A turn was briefed on answers that the person is going back to change.
        self.desk.cancel();
        self.go(step);
    }

    /// A turn that was skipped is not begun again unless the person asks for it.
    fn skip(&mut self) {
        match self.desk.stage() {
            Some(Stage::Checks) => self.sheet.proposed_for = Some(self.sheet.goal.clone()),
            Some(Stage::Grill) => self.sheet.grilled_for = Some(self.grill_subject()),
            _ => {}
        }
        self.desk.cancel();
        self.complete_tasks();
    }

    /// A brief with the goal, and what the person has decided so far.
    fn brief(&self, stage: Stage) -> Brief {
        Brief::new(stage, &self.sheet.goal).with("decisions", self.sheet.decisions())
    }

    fn hear(&mut self, stage: Stage, reply: Reply) {
        match stage {
            Stage::Checks => self.hear_checks(reply),
            Stage::Grill => self.hear_grill(reply),
            Stage::Verify => self.hear_verify(reply.tasks),
            _ => self.hear_tasks(reply.tasks),
        }
        self.select(self.viewport.selected);
    }

    fn select(&mut self, index: usize) {
        let items = match self.step {
            Step::Checks | Step::RedCheck => self.listed_rows().len(),
            Step::Grill => self.sheet.findings.len(),
            Step::Scope => scope::Setting::ALL.len(),
            Step::Tasks => self.sheet.tasks.len(),
            _ => 0,
        };
        self.viewport.select(index.min(items.saturating_sub(1)));
    }

    fn save(&mut self) {
        if let Some((revision, saved)) = &mut self.saved
            && *saved != self.sheet
        {
            *revision += 1;
            saved.clone_from(&self.sheet);
            self.desk.send(Job::Save {
                revision: *revision,
                sheet: Box::new(saved.clone()),
            });
        }
    }
}
