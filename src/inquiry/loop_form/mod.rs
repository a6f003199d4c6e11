//! The form for a new loop: its steps, and what is common to them. Each has a file of its own.

mod approve;
mod checks;
mod first_run;
mod goal;
mod held_out;
mod loopholes;
mod protection;
mod sandbox;
mod scope;
mod tasks;
mod worktree;

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::draft::LoopDraft;
use super::fields::Fields;
use super::io::{FormAgent, IoResponse, IoResult, Operation, Protectable, Quickstart, RequestId};
use super::page::FormPage;
use super::prompt::{Stage, StagePrompt};
use super::reply::{Reply, given};
use super::state::{FormState, PageKey};
use super::viewport::Viewport;
use super::{Output, Pages};
use crate::keys::{FormAction, Motion};
use crate::paint::Canvas;
use crate::settings::{AgentChoice, ListedCommand};

const STEPS: [&str; 7] = [
    "Goal",
    "Checks",
    "First run",
    "Loopholes",
    "Scope",
    "Tasks",
    "Approve",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Step {
    #[default]
    Goal,
    /// One of the agent's questions.
    Question(usize),
    Checks,
    FirstRun,
    Limits,
    Loopholes,
    /// A side step from the loopholes.
    HeldOut,
    Scope,
    Tasks,
    Approve,
}

#[derive(Default)]
pub struct LoopForm {
    state: FormState,
    draft: LoopDraft,
    step: Step,
    fields: Fields,
    /// The place of the item that the fields edit, or one past the last for a new one.
    edited: Option<usize>,
    viewport: Viewport,

    /// The draft as it was last saved, with its revision; `None` until it has been loaded.
    saved: Option<(u64, LoopDraft)>,
    loading: RequestId,
    inspecting: RequestId,
    linting: RequestId,
    /// A reply that came while an item was being edited.
    postponed: Option<(Stage, Reply)>,
    project_commands: Vec<ListedCommand>,
    quickstart: Quickstart,
    protectable: Protectable,
    held_out: held_out::Proposal,
    /// An answer was not the recommended one, so the agent's checks may no longer fit.
    answers_changed: bool,
    /// The person said yes to a loop with no red check.
    accepts_green: bool,
    /// Flagged commands that the person chose to keep in a task's Verify.
    allowed_commands: Vec<String>,
    /// Whether the loop can run in the sandbox, or why not.
    sandbox_trial: Option<Result<(), String>>,
}

impl Pages for LoopForm {
    fn state(&self) -> &FormState {
        &self.state
    }

    fn state_mut(&mut self) -> &mut FormState {
        &mut self.state
    }

    fn keys(&self) -> Vec<PageKey> {
        use FormAction::{Agent, Back, Focus, Next, Skip, StartOver, Try};
        let mut keys = match (self.edited, self.step) {
            (Some(_), _) => vec![PageKey::new(Next, "keep")],
            (None, Step::Goal | Step::Question(_) | Step::Limits) => {
                vec![PageKey::new(Next, "next")]
            }
            (None, Step::Checks | Step::FirstRun) => self.check_keys(),
            (None, Step::Loopholes) => self.loophole_keys(),
            (None, Step::HeldOut) => self.held_out_keys(),
            (None, Step::Scope) => self.scope_keys(),
            (None, Step::Tasks) => self.task_keys(),
            (None, Step::Approve) => self.approve_keys(),
        };
        keys.extend(self.edits_check().then(|| PageKey::new(Try, "try it")));
        keys.push(match (self.edited, self.step) {
            (Some(_), _) => PageKey::new(Back, "cancel"),
            (None, Step::Goal) => PageKey::new(Back, "quit"),
            (None, _) => PageKey::new(Back, "back"),
        });
        match (self.fields.all.len(), self.state.stage()) {
            (0, Some(_)) => keys.insert(0, PageKey::new(Skip, "skip the agent")),
            (0, None) if self.state.is_trying() => keys.insert(0, PageKey::new(Skip, "stop")),
            (0 | 1, _) => {}
            _ => keys.extend([
                PageKey::new(Focus(1), "next field"),
                PageKey::quiet(Focus(-1), "previous field"),
            ]),
        }
        if matches!(self.step, Step::Goal | Step::Approve) {
            keys.push(PageKey::new(Agent, "agent"));
        }
        if self.step == Step::Goal && self.draft != LoopDraft::default() {
            keys.push(PageKey::new(StartOver, "start over"));
        }
        keys
    }

    fn is_typing(&self) -> bool {
        !self.fields.all.is_empty()
    }

    fn act(&mut self, action: FormAction) {
        match (action, self.edited, self.step) {
            (FormAction::Skip, ..) => self.skip(),
            (FormAction::Agent, ..) => self.pick_agent(),
            (FormAction::Focus(by), ..) => self.focus(by),
            (FormAction::Back, Some(_), _) => self.close_item(),
            (FormAction::Back, None, _) => self.back(),
            (FormAction::Try, Some(_), _) => self.try_edited_check(),
            (_, Some(item), Step::Scope) => self.keep_setting(item),
            (_, Some(item), Step::Tasks) => self.keep_task(item),
            (_, Some(_), Step::HeldOut) => self.keep_held_out_folder(),
            (_, Some(_), Step::Approve) => self.keep_preparation(),
            (_, Some(item), _) => self.keep_check(item),
            (FormAction::Next, None, _) if self.state.stage().is_some() => {
                self.state.ask_to_wait("The agent is not done yet.")
            }
            (_, None, Step::Goal) => self.goal_act(action),
            (_, None, Step::Question(index)) => self.answer_question(index),
            (_, None, Step::Checks | Step::FirstRun) => self.check_act(action),
            (_, None, Step::Limits) => self.begin_loopholes(),
            (_, None, Step::Loopholes) => self.loophole_act(action),
            (_, None, Step::HeldOut) => self.held_out_act(action),
            (_, None, Step::Scope) => self.scope_act(action),
            (_, None, Step::Tasks) => self.task_act(action),
            (_, None, Step::Approve) => self.approve_act(action),
        }
        self.save();
    }

    fn move_by(&mut self, motion: Motion) {
        if matches!(motion, Motion::Up | Motion::Down)
            && !matches!(self.step, Step::HeldOut | Step::Approve)
        {
            self.select(self.viewport.selected.saturating_add_signed(motion.rows(1)));
        } else {
            self.viewport.scroll(motion);
        }
    }

    /// The fields of the goal and the limits go into the draft at every key, and so are saved.
    fn type_text(&mut self, event: &Event) {
        if self.state.awaited.is_none()
            && let Err(why) = self.fields.input(event)
        {
            return self.state.say(why);
        }
        let [first, second] = [0, 1].map(|index| self.fields.line(index));
        match self.step {
            Step::Goal => {
                self.draft.goal = self.fields.text(0);
                self.name_file(given(second));
            }
            Step::Limits => (self.draft.never, self.draft.speed) = (first, second),
            _ => {}
        }
        self.save();
    }

    fn receive(&mut self, response: IoResponse) {
        let id = response.id;
        match self.state.receive(response) {
            Some(IoResult::Replied(stage, reply)) if self.edited.is_some() => {
                self.postponed = Some((stage, reply))
            }
            Some(IoResult::Replied(stage, reply)) => self.take_reply(stage, reply),
            Some(IoResult::Tried(..)) => self.trials_ended(),
            Some(IoResult::Ended(_)) if id == self.loading => {
                self.saved = Some((0, LoopDraft::default()))
            }
            Some(IoResult::Ended(_)) => self.complete_tasks(),
            Some(IoResult::Loaded(draft, revision)) => self.restore(revision, *draft),
            Some(IoResult::Inspected(info)) if id == self.inspecting => {
                self.inspected(*info);
                self.try_sandbox();
            }
            Some(IoResult::TriedSandbox(result)) => self.sandbox_trial = Some(result),
            Some(IoResult::Imported(imported)) => self.imported(*imported),
            Some(IoResult::Listed(list)) => self.listed(list),
            Some(IoResult::Linted { findings, protect }) if id == self.linting => {
                self.linted(findings, protect)
            }
            Some(IoResult::HeldOut(folder)) => self.add_held_out_check(&folder),
            Some(IoResult::Created(project)) => {
                self.saved = None;
                let output = if self.is_queued() {
                    Output::Queued
                } else {
                    Output::Created(project)
                };
                self.state.outputs.push(output);
            }
            _ => return,
        }
        self.save();
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, spinner: &str) {
        let place = match self.step {
            Step::Goal => 0,
            Step::Question(_) | Step::Checks => 1,
            Step::FirstRun => 2,
            Step::Limits | Step::Loopholes | Step::HeldOut => 3,
            Step::Scope => 4,
            Step::Tasks => 5,
            Step::Approve => 6,
        };
        let title = format!("New loop · {} {}/{}", STEPS[place], place + 1, STEPS.len());
        let mut page = FormPage::open(canvas, area, &title, self.viewport.selected);
        page.steps(&STEPS, place);
        match self.step {
            _ if self.edits_check() => self.write_edited_check(&mut page),
            Step::Goal => self.write_goal(&mut page),
            Step::Question(index) => self.write_question(&mut page, index),
            Step::Checks => self.write_checks(&mut page),
            Step::FirstRun => self.write_first_run(&mut page),
            Step::Limits => Self::write_limits(&mut page),
            Step::Loopholes => self.write_loopholes(&mut page),
            Step::HeldOut => self.write_held_out(&mut page),
            Step::Scope => self.write_scope(&mut page),
            Step::Tasks => self.write_tasks(&mut page),
            Step::Approve => self.write_approve(&mut page),
        }
        page.finish(
            canvas,
            &mut self.viewport,
            &mut self.fields,
            &self.state,
            spinner,
        );
    }

    fn choose_agent(&mut self, choice: AgentChoice) {
        self.draft.agent = Some(choice);
        self.inspect();
        self.save();
    }
}

impl LoopForm {
    pub fn new(mut state: FormState, commands: &[ListedCommand]) -> Self {
        let loading = state.send(Operation::Load);
        let mut form = Self {
            state,
            loading,
            project_commands: commands.to_vec(),
            ..Self::default()
        };
        form.inspect();
        form.go(Step::Goal);
        form
    }

    /// Learns of the project, and of the agent that the draft names.
    fn inspect(&mut self) {
        self.state.agent = FormAgent::New(self.draft.agent.clone());
        self.inspecting = self.state.send(Operation::Inspect);
    }

    fn pick_agent(&mut self) {
        if self.state.info.as_ref().is_some_and(|info| info.by_flag) {
            return self
                .state
                .say("A flag has chosen the agent. Open loopui without it to pick one here.");
        }
        self.state.outputs.push(Output::PickAgent);
    }

    /// The agent that would build, with its model if one is set.
    fn builder(&self) -> Option<String> {
        let builder = self.state.info.as_ref()?.builder.as_ref().ok()?;
        let model = builder
            .model
            .as_ref()
            .map(|model| format!(", with {model}"));
        Some(format!("{}{}", builder.name, model.unwrap_or_default()))
    }

    fn go(&mut self, step: Step) {
        (self.step, self.edited) = (step, None);
        self.viewport.reset();
        self.fields = match step {
            Step::Goal => self.goal_fields(),
            Step::Question(index) => self.question_field(index),
            Step::Limits => self.limit_fields(),
            _ => Fields::default(),
        };
    }

    fn edit_item(&mut self, item: usize, fields: Fields) {
        (self.edited, self.fields) = (Some(item), fields);
    }

    fn edits_check(&self) -> bool {
        self.edited.is_some()
            && !matches!(
                self.step,
                Step::HeldOut | Step::Scope | Step::Tasks | Step::Approve
            )
    }

    fn close_item(&mut self) {
        (self.edited, self.fields) = (None, Fields::default());
        if let Some((stage, reply)) = self.postponed.take() {
            self.take_reply(stage, reply);
        }
    }

    fn back(&mut self) {
        let before_question =
            |index: usize| index.checked_sub(1).map_or(Step::Goal, Step::Question);
        let step = match self.step {
            Step::Goal => return self.state.close(Output::Closed),
            Step::Question(index) => before_question(index),
            Step::Checks => before_question(self.draft.questions.len()),
            Step::FirstRun => Step::Checks,
            Step::Limits => Step::FirstRun,
            Step::Loopholes => Step::Limits,
            Step::HeldOut | Step::Scope => Step::Loopholes,
            Step::Tasks => Step::Scope,
            Step::Approve if !self.draft.has_tasks() => Step::Scope,
            Step::Approve => Step::Tasks,
        };
        // A running turn was given answers that the person is going back to change.
        self.state.cancel();
        self.go(step);
    }

    /// A turn that was skipped is not begun again unless the person asks for it.
    fn skip(&mut self) {
        match self.state.stage() {
            Some(Stage::Checks) => self.draft.proposed_for = Some(self.draft.goal.clone()),
            Some(Stage::Loopholes) => {
                self.draft.loopholes_sought_for = Some(self.loophole_subject())
            }
            _ => {}
        }
        self.state.cancel();
        self.complete_tasks();
    }

    /// A prompt with the goal, and what the person has decided so far.
    fn prompt(&self, stage: Stage) -> StagePrompt {
        StagePrompt::new(stage, &self.draft.goal).with("decisions", self.draft.decisions())
    }

    fn ask(&mut self, prompt: StagePrompt) {
        self.state.ask(prompt, &self.draft.scope.safety);
    }

    fn take_reply(&mut self, stage: Stage, reply: Reply) {
        match stage {
            Stage::Checks => self.take_checks(reply),
            Stage::Loopholes => self.take_loopholes(reply),
            Stage::HeldOut => self.take_held_out(reply),
            Stage::Verify => self.take_verify(reply.tasks),
            _ => self.take_tasks(reply.tasks),
        }
        self.select(self.viewport.selected);
    }

    fn select(&mut self, index: usize) {
        let items = match self.step {
            Step::Checks | Step::FirstRun => self.listed_rows().len(),
            Step::Loopholes => self.draft.findings.len(),
            Step::Scope => <scope::Setting as strum::VariantArray>::VARIANTS.len(),
            Step::Tasks => self.draft.tasks.len(),
            _ => 0,
        };
        self.viewport.select(index.min(items.saturating_sub(1)));
    }

    fn save(&mut self) {
        if let Some((revision, saved)) = &mut self.saved
            && *saved != self.draft
        {
            *revision += 1;
            saved.clone_from(&self.draft);
            self.state
                .send(Operation::Save(Box::new(saved.clone()), *revision));
        }
    }
}
