//! The plans, each with its Verify: split from the goal by the agent, or a task list's items.

use itertools::Itertools;

use super::scope::leaves_project;
use super::{LoopForm, Step};
use crate::base::{Globs, limits, text};
use crate::check::{Binding, Check};
use crate::inquiry::draft::{is_id, verify_entry};
use crate::inquiry::fields::Fields;
use crate::inquiry::page::FormPage;
use crate::inquiry::prompt::{Stage, StagePrompt};
use crate::inquiry::reply::Plan;
use crate::inquiry::state::PageKey;
use crate::inquiry::trial::{self, TrialStatus};
use crate::keys::FormAction;
use crate::paint::Field;
use crate::task::Draft;

/// Something that would stop a task.
enum TaskProblem {
    Protected(String),
    OutOfScope(String),
    /// This entry of its Verify takes an always-halt action of this class.
    Flagged(String, String),
    /// Its Verify cannot run, for this reason.
    Broken(String),
}

impl TaskProblem {
    fn words(&self) -> String {
        match self {
            Self::Protected(path) => format!("It needs {path}, which is protected."),
            Self::OutOfScope(path) => format!("It needs {path}, which is out of scope."),
            Self::Flagged(_, class) => format!("Its Verify takes an always-halt action ({class})."),
            Self::Broken(why) => format!("Its Verify cannot run: {why}"),
        }
    }

    /// The plan's paths are only a forecast, but its Verify will run as it is.
    fn blocks(&self) -> bool {
        matches!(self, Self::Flagged(..) | Self::Broken(_))
    }
}

impl LoopForm {
    pub(super) fn begin_tasks(&mut self) {
        if !self.draft.has_tasks() {
            return self.begin_approve();
        }
        self.go(Step::Tasks);
        self.complete_tasks();
    }

    /// The numbered items of the task list, if there is one.
    pub(super) fn list_lines(&self) -> impl Iterator<Item = String> {
        let items = self
            .draft
            .tasks
            .iter()
            .zip(1..)
            .filter(|_| self.draft.list.is_some());
        items.map(|(task, number)| format!("{number}. {}", text::line(&task.title, 400)))
    }

    /// A prompt with all that bears on how to split the work.
    pub(super) fn plan_prompt(&self, stage: Stage) -> StagePrompt {
        let scope = &self.draft.scope;
        self.prompt(stage)
            .with("checks", self.evidence())
            .with("paths", &scope.paths)
            .with(
                "protect",
                scope.protect.iter().filter(|_| self.draft.protect_is_set),
            )
    }

    pub(super) fn take_tasks(&mut self, plans: Vec<Plan>) {
        let plans = plans.into_iter().filter(|plan| !plan.title.0.is_empty());
        let tasks: Vec<_> = plans.take(limits::TASKS).map(Plan::draft).collect();
        if !tasks.is_empty() {
            self.draft.tasks = tasks;
        }
        self.tasks_changed();
    }

    pub(super) fn take_verify(&mut self, plans: Vec<Plan>) {
        for plan in plans {
            if let Some(task) = self.draft.tasks.get_mut(plan.item.wrapping_sub(1)) {
                let proposed = plan.draft();
                (task.verify, task.paths) = (proposed.verify, proposed.paths);
            }
        }
        self.tasks_changed();
    }

    fn tasks_changed(&mut self) {
        // This drops ids that name no check.
        self.draft.renumber();
        self.propose_protection();
        self.complete_tasks();
    }

    /// Without a list there is one task at least, and every target is in some task's Verify.
    pub(super) fn complete_tasks(&mut self) {
        if self.step != Step::Tasks || self.draft.list.is_some() || self.state.stage().is_some() {
            return;
        }
        let named = |id: &String| self.draft.tasks.iter().any(|task| task.verify.contains(id));
        let wanted = |check: &&Check| match self.trial_status(check) {
            TrialStatus::Target => !named(&check.id),
            TrialStatus::Guard => self.draft.tasks.is_empty(),
            _ => false,
        };
        let verify: Vec<_> = self
            .draft
            .checks()
            .filter(wanted)
            .map(|check| check.id.clone())
            .collect();
        match self.draft.tasks.last_mut() {
            Some(last) => last.verify.extend(verify),
            None => {
                self.draft.tasks.push(Draft {
                    title: text::line(&self.draft.title(), 100),
                    goal: self.draft.title(),
                    verify,
                    ..Draft::default()
                });
            }
        }
    }

    /// A function that finds a task's problems.
    fn problems(&self) -> impl Fn(&Draft) -> Vec<TaskProblem> {
        let scope = &self.draft.scope;
        let allowed = Globs::new(&scope.paths);
        move |task| {
            let paths = task.paths.iter().filter_map(|path| {
                // A folder is in scope if what is in it is.
                let within = allowed.matches(path)
                    || allowed.matches(&format!("{}/_", path.trim_end_matches('/')));
                if self.is_protected(path) {
                    Some(TaskProblem::Protected(path.clone()))
                } else {
                    (leaves_project(path) || !(scope.paths.is_empty() || within))
                        .then(|| TaskProblem::OutOfScope(path.clone()))
                }
            });
            let own = task
                .verify
                .iter()
                .filter(|entry| !is_id(entry) && !self.allowed_commands.contains(entry));
            let commands = own.filter_map(|entry| {
                let check = Check::parse("", entry);
                match &check.binding {
                    Binding::Unbound(why) => Some(TaskProblem::Broken(why.clone())),
                    _ => Some(TaskProblem::Flagged(
                        entry.clone(),
                        trial::danger(&check, &scope.safety)?.class,
                    )),
                }
            });
            paths.chain(commands).collect()
        }
    }

    fn selected_problems(&self) -> Vec<TaskProblem> {
        self.draft
            .tasks
            .get(self.viewport.selected)
            .map(self.problems())
            .unwrap_or_default()
    }

    fn has_unread_tasks(&self) -> bool {
        self.draft
            .tasks
            .iter()
            .any(|task| !self.viewport.has_shown(&identity(task)))
    }

    pub(super) fn task_keys(&self) -> Vec<PageKey> {
        let next = PageKey::new(
            FormAction::Next,
            if self.has_unread_tasks() {
                "read on"
            } else {
                "next"
            },
        );
        let mut keys = vec![PageKey {
            in_footer: !self.state.is_busy(),
            ..next
        }];
        if self
            .selected_problems()
            .iter()
            .any(|problem| !matches!(problem, TaskProblem::Broken(_)))
        {
            keys.push(PageKey::new(FormAction::Yes, "allow it"));
        }
        keys.push(PageKey::new(FormAction::Edit, "edit"));
        // A list's items and their order are the list's own.
        if self.draft.list.is_none() {
            keys.extend([
                PageKey::new(FormAction::Add, "add"),
                PageKey::new(FormAction::Delete, "delete"),
                PageKey::quiet(FormAction::Reorder(1), "move it down"),
                PageKey::quiet(FormAction::Reorder(-1), "move it up"),
            ]);
        }
        if self.state.can_ask() {
            keys.push(PageKey::new(FormAction::AskAgain, "ask the agent"));
        }
        keys
    }

    pub(super) fn task_act(&mut self, action: FormAction) {
        let (place, count) = (self.viewport.selected, self.draft.tasks.len());
        match action {
            FormAction::Next => self.leave_tasks(),
            FormAction::AskAgain => {
                let stage = if self.draft.list.is_some() {
                    Stage::Verify
                } else {
                    Stage::Tasks
                };
                let prompt = self.plan_prompt(stage).with("list", self.list_lines());
                self.ask(prompt);
            }
            FormAction::Add => self.edit_item(count, self.task_fields(&Draft::default())),
            FormAction::Edit if place < count => {
                self.edit_item(place, self.task_fields(&self.draft.tasks[place]))
            }
            FormAction::Delete if place < count => {
                self.draft.tasks.remove(place);
                self.tasks_changed();
                self.select(place);
            }
            FormAction::Reorder(by) if place < count => {
                self.select(place.saturating_add_signed(by));
                self.draft.tasks.swap(place, self.viewport.selected);
            }
            FormAction::Yes => self
                .selected_problems()
                .into_iter()
                .for_each(|problem| self.allow(problem)),
            _ => {}
        }
    }

    fn allow(&mut self, problem: TaskProblem) {
        let scope = &mut self.draft.scope;
        match problem {
            TaskProblem::Protected(path) => {
                let freed: Vec<_> = scope
                    .protect
                    .extract_if(.., |glob| Globs::new([glob]).matches(&path))
                    .collect();
                self.draft.protect_is_set = true;
                self.state
                    .say(format!("No longer protected: {}", freed.join(", ")));
            }
            TaskProblem::OutOfScope(path) if leaves_project(&path) => {
                self.state.say(format!(
                    "{path} is outside the project, where a loop cannot work."
                ));
            }
            TaskProblem::OutOfScope(path) => scope.paths.push(path),
            TaskProblem::Flagged(entry, _) => self.allowed_commands.push(entry),
            TaskProblem::Broken(_) => {}
        }
    }

    fn leave_tasks(&mut self) {
        let blocked = (self.draft.tasks.iter().map(self.problems()))
            .position(|problems| problems.iter().any(TaskProblem::blocks));
        if self.has_unread_tasks() {
            self.viewport.read_on();
        } else if let Some(place) = blocked {
            self.select(place);
            let (number, edit) = (place + 1, self.state.key(FormAction::Edit));
            self.state.say(format!(
                "Mend the Verify of task {number} first: {edit} edits it."
            ));
        } else {
            self.begin_approve();
        }
    }

    fn task_fields(&self, task: &Draft) -> Fields {
        let (ids, own): (Vec<_>, Vec<_>) =
            task.verify.iter().cloned().partition(|entry| is_id(entry));
        let verify = [ids.join(", ")].into_iter().chain(own).join("\n");
        let verify = Field::new(
            "Verify",
            verify.trim(),
            "check ids, or a command a line (ctrl-j)",
        );
        match self.draft.list {
            Some(_) => Fields::new([verify]),
            None => Fields::new([Field::new("Task", &task.title, "what to do"), verify]),
        }
    }

    pub(super) fn keep_task(&mut self, place: usize) {
        let has_title = self.draft.list.is_none();
        let (title, typed) = (
            self.fields.line(0),
            self.fields.text(usize::from(has_title)),
        );
        let mut verify = Vec::new();
        for line in typed.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let words = line.split([',', ' ']).filter(|word| !word.is_empty());
            if words.clone().all(is_id) {
                verify.extend(words.map(verify_entry));
            } else {
                verify.push(verify_entry(line));
            }
        }
        if let Some(id) = verify
            .iter()
            .find(|entry| is_id(entry) && self.draft.check(entry).is_none())
        {
            return self.state.say(format!("There is no check {id}."));
        }
        if has_title && title.is_empty() {
            return self.state.say("Say what the task is.");
        }
        if place == self.draft.tasks.len() {
            self.draft.tasks.push(Draft::default());
        }
        let task = &mut self.draft.tasks[place];
        task.verify = verify;
        if has_title && task.title != title {
            (task.goal, task.title) = (title.clone(), title);
        }
        self.select(place);
        self.close_item();
        self.tasks_changed();
    }

    pub(super) fn write_tasks(&self, page: &mut FormPage<'_>) {
        let question = match &self.draft.list {
            Some(list) => format!(
                "Work through {} of {list}?",
                text::count(self.draft.tasks.len(), "item")
            ),
            None => "Is this the work, in this order?".to_owned(),
        };
        page.ask(
            &question,
            "Each is one turn of the agent. Then loopui runs its Verify: the checks that show it done.",
        );
        if self.draft.list.is_some() && !self.draft.list_account.is_empty() {
            page.paragraph(&self.draft.list_account.join(" "), page.theme.dim);
        }
        let problems = self.problems();
        for (task, number) in self.draft.tasks.iter().zip(1..) {
            write_task(page, task, number, &problems(task));
        }
    }
}

/// Changes when there is something new to read.
fn identity(task: &Draft) -> String {
    let own = task.verify.iter().filter(|entry| !is_id(entry));
    own.fold(task.title.clone(), |identity, entry| {
        identity + "\n" + entry
    })
}

fn write_task(page: &mut FormPage<'_>, task: &Draft, number: usize, problems: &[TaskProblem]) {
    let theme = page.theme;
    let selected = page.showing(&identity(task), |page| {
        let selected = page.item(&format!("{number:>2}."), theme.dim, &task.title, theme.text);
        match task.verify.join(", ").as_str() {
            "" => page.detail("Verify: the agent will propose one", theme.dim),
            verify => page.detail(&format!("Verify: {verify}"), theme.accent),
        }
        selected
    });
    for problem in problems {
        page.detail(&format!("! {}", problem.words()), theme.warn);
    }
    if selected {
        for step in &task.steps {
            page.detail(&format!("· {step}"), theme.dim);
        }
    }
}
