//! The plans, each with its Verify: split from the goal by the agent, or a task list's items.

use super::scope::leaves_project;
use super::{Interview, Step};
use crate::base::{Globs, limits, text};
use crate::check::{Binding, Check};
use crate::inquiry::brief::{Brief, Stage};
use crate::inquiry::editor::{Editor, Field};
use crate::inquiry::keys::{Action, Key};
use crate::inquiry::reply::Plan;
use crate::inquiry::sheet::{is_id, verify_entry};
use crate::inquiry::trial::{self, Standing};
use crate::inquiry::view::{Page, Text};
use crate::task::Draft;

/// Something that would stop a task.
enum Snag {
    Protected(String),
    OutOfScope(String),
    /// This entry of its Verify takes an always-halt action of this class.
    Flagged(String, String),
    /// Its Verify cannot run, for this reason.
    Broken(String),
}

impl Snag {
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

impl Interview {
    pub(super) fn begin_tasks(&mut self) {
        self.go(Step::Tasks);
        self.complete_tasks();
    }

    /// The numbered items of the task list, if there is one.
    pub(super) fn list_lines(&self) -> impl Iterator<Item = String> {
        let items = self
            .sheet
            .tasks
            .iter()
            .zip(1..)
            .filter(|_| self.sheet.list.is_some());
        items.map(|(task, number)| format!("{number}. {}", text::line(&task.title, 400)))
    }

    /// A brief with all that bears on how to split the work.
    pub(super) fn plan_brief(&self, stage: Stage) -> Brief {
        let scope = &self.sheet.scope;
        self.brief(stage)
            .with("checks", self.evidence())
            .with("paths", &scope.paths)
            .with(
                "protect",
                scope.protect.iter().filter(|_| self.sheet.protect_is_set),
            )
    }

    pub(super) fn hear_tasks(&mut self, plans: Vec<Plan>) {
        let plans = plans.into_iter().filter(|plan| !plan.title.0.is_empty());
        let tasks: Vec<_> = plans.take(limits::TASKS).map(Plan::draft).collect();
        if !tasks.is_empty() {
            self.sheet.tasks = tasks;
        }
        self.tasks_changed();
    }

    pub(super) fn hear_verify(&mut self, plans: Vec<Plan>) {
        for plan in plans {
            if let Some(task) = self.sheet.tasks.get_mut(plan.item.wrapping_sub(1)) {
                let proposed = plan.draft();
                (task.verify, task.paths) = (proposed.verify, proposed.paths);
            }
        }
        self.tasks_changed();
    }

    fn tasks_changed(&mut self) {
        // This drops ids that name no check.
        self.sheet.renumber();
        self.propose_protection();
        self.complete_tasks();
    }

    /// Without a list there is one task at least, and every target is in some task's Verify.
    pub(super) fn complete_tasks(&mut self) {
        if self.step != Step::Tasks || self.sheet.list.is_some() || self.desk.stage().is_some() {
            return;
        }
        let named = |id: &String| self.sheet.tasks.iter().any(|task| task.verify.contains(id));
        let wanted = |check: &&Check| match self.standing(check) {
            Standing::Target => !named(&check.id),
            Standing::Guard => self.sheet.tasks.is_empty(),
            _ => false,
        };
        let verify: Vec<_> = self
            .sheet
            .checks()
            .filter(wanted)
            .map(|check| check.id.clone())
            .collect();
        match self.sheet.tasks.last_mut() {
            Some(last) => last.verify.extend(verify),
            None => {
                let goal = self.sheet.goal.clone();
                self.sheet.tasks.push(Draft {
                    title: text::line(&goal, 100),
                    goal,
                    verify,
                    ..Draft::default()
                });
            }
        }
    }

    /// A function that finds a task's snags.
    fn snags(&self) -> impl Fn(&Draft) -> Vec<Snag> {
        let scope = &self.sheet.scope;
        let (allowed, protected) = (Globs::new(&scope.paths), Globs::new(&scope.protect));
        move |task| {
            let paths = task.paths.iter().filter_map(|path| {
                // A folder is in scope if what is in it is.
                let within = allowed.matches(path)
                    || allowed.matches(&format!("{}/_", path.trim_end_matches('/')));
                if protected.matches(path) {
                    Some(Snag::Protected(path.clone()))
                } else {
                    (leaves_project(path) || !(scope.paths.is_empty() || within))
                        .then(|| Snag::OutOfScope(path.clone()))
                }
            });
            let own = task
                .verify
                .iter()
                .filter(|entry| !is_id(entry) && !self.vouched.contains(entry));
            let commands = own.filter_map(|entry| {
                let check = Check::parse("", entry);
                match &check.binding {
                    Binding::Unbound(why) => Some(Snag::Broken(why.clone())),
                    _ => Some(Snag::Flagged(
                        entry.clone(),
                        trial::danger(&check, &scope.safety)?.class,
                    )),
                }
            });
            paths.chain(commands).collect()
        }
    }

    fn selected_snags(&self) -> Vec<Snag> {
        self.sheet
            .tasks
            .get(self.viewport.selected)
            .map(self.snags())
            .unwrap_or_default()
    }

    fn has_unread_tasks(&self) -> bool {
        self.sheet
            .tasks
            .iter()
            .any(|task| !self.viewport.has_shown(&identity(task)))
    }

    pub(super) fn task_keys(&self) -> Vec<Key> {
        let next = Key::new(
            "enter",
            if self.has_unread_tasks() {
                "read on"
            } else {
                "next"
            },
            Action::Next,
        );
        let mut keys = vec![Key {
            in_footer: !self.desk.is_busy(),
            ..next
        }];
        if self
            .selected_snags()
            .iter()
            .any(|snag| !matches!(snag, Snag::Broken(_)))
        {
            keys.push(Key::new("y", "allow it", Action::Allow));
        }
        keys.push(Key::new("e", "edit", Action::Edit));
        // A list's items and their order are the list's own.
        if self.sheet.list.is_none() {
            keys.extend([
                Key::new("a", "add", Action::Add),
                Key::new("d", "delete", Action::Delete),
                Key::quiet("J", "move it down", Action::Shift(1)),
                Key::quiet("K", "move it up", Action::Shift(-1)),
            ]);
        }
        if self.desk.has_agent() && !self.desk.is_busy() {
            keys.push(Key::new("r", "ask the agent", Action::AskAgain));
        }
        keys
    }

    pub(super) fn task_act(&mut self, action: Action) {
        let (place, count) = (self.viewport.selected, self.sheet.tasks.len());
        match action {
            Action::Next => self.leave_tasks(),
            Action::AskAgain => {
                let stage = if self.sheet.list.is_some() {
                    Stage::Verify
                } else {
                    Stage::Tasks
                };
                let brief = self.plan_brief(stage).with("list", self.list_lines());
                self.desk.ask(brief, &self.sheet.scope.safety);
            }
            Action::Add => self.edit_item(count, self.task_fields(&Draft::default())),
            Action::Edit if place < count => {
                self.edit_item(place, self.task_fields(&self.sheet.tasks[place]))
            }
            Action::Delete if place < count => {
                self.sheet.tasks.remove(place);
                self.tasks_changed();
                self.select(place);
            }
            Action::Shift(by) if place < count => {
                self.select(place.saturating_add_signed(by));
                self.sheet.tasks.swap(place, self.viewport.selected);
            }
            Action::Allow => self
                .selected_snags()
                .into_iter()
                .for_each(|snag| self.allow(snag)),
            _ => {}
        }
    }

    fn allow(&mut self, snag: Snag) {
        let scope = &mut self.sheet.scope;
        match snag {
            Snag::Protected(path) => {
                let freed: Vec<_> = scope
                    .protect
                    .extract_if(.., |glob| Globs::new([glob]).matches(&path))
                    .collect();
                self.sheet.protect_is_set = true;
                self.desk
                    .say(format!("No longer protected: {}", freed.join(", ")));
            }
            Snag::OutOfScope(path) if leaves_project(&path) => {
                self.desk.say(format!(
                    "{path} is outside the project, where a loop cannot work."
                ));
            }
            Snag::OutOfScope(path) => scope.paths.push(path),
            Snag::Flagged(entry, _) => self.vouched.push(entry),
            Snag::Broken(_) => {}
        }
    }

    fn leave_tasks(&mut self) {
        let snags = self.sheet.tasks.iter().map(self.snags());
        let blocked = snags
            .into_iter()
            .position(|snags| snags.iter().any(Snag::blocks));
        if self.has_unread_tasks() {
            self.viewport.read_on();
        } else if let Some(place) = blocked {
            self.select(place);
            self.desk.say(format!(
                "Settle the Verify of task {} first: e edits it.",
                place + 1
            ));
        } else {
            self.go(Step::Approve);
        }
    }

    fn task_fields(&self, task: &Draft) -> Editor {
        let (ids, own): (Vec<_>, Vec<_>) =
            task.verify.iter().cloned().partition(|entry| is_id(entry));
        let verify = [ids.join(", ")]
            .into_iter()
            .chain(own)
            .collect::<Vec<_>>()
            .join("\n");
        let verify = Field::new(
            "Verify",
            verify.trim(),
            "check ids, or a command a line (ctrl-j)",
        );
        match self.sheet.list {
            Some(_) => Editor::new([verify]),
            None => Editor::new([Field::new("Task", &task.title, "what to do"), verify]),
        }
    }

    pub(super) fn keep_task(&mut self, place: usize) {
        let has_title = self.sheet.list.is_none();
        let (title, typed) = (self.typed_line(0), self.typed(usize::from(has_title)));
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
            .find(|entry| is_id(entry) && self.sheet.check(entry).is_none())
        {
            return self.desk.say(format!("There is no check {id}."));
        }
        if has_title && title.is_empty() {
            return self.desk.say("Say what the task is.");
        }
        if place == self.sheet.tasks.len() {
            self.sheet.tasks.push(Draft::default());
        }
        let task = &mut self.sheet.tasks[place];
        task.verify = verify;
        if has_title && task.title != title {
            (task.goal, task.title) = (title.clone(), title);
        }
        self.select(place);
        self.close_item();
        self.complete_tasks();
    }

    pub(super) fn write_tasks(&self, page: &mut Page<'_>) {
        let question = match &self.sheet.list {
            Some(list) => format!(
                "Work through {} of {list}?",
                text::count(self.sheet.tasks.len(), "item")
            ),
            None => "Is this the work, in this order?".to_owned(),
        };
        page.ask(
            &question,
            "Each is one turn of the agent. Then loopui runs its Verify.",
        );
        let snags = self.snags();
        for (task, number) in self.sheet.tasks.iter().zip(1..) {
            write_task(&mut page.body, task, number, &snags(task));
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

fn write_task(body: &mut Text<'_>, task: &Draft, number: usize, snags: &[Snag]) {
    let theme = body.theme;
    let selected = body.showing(&identity(task), |body| {
        let selected = body.item(&format!("{number:>2}."), theme.dim, &task.title, theme.text);
        match task.verify.join(", ").as_str() {
            "" => body.detail("Verify: the builder proposes one", theme.dim),
            verify => body.detail(&format!("Verify: {verify}"), theme.accent),
        }
        selected
    });
    for snag in snags {
        body.detail(&format!("! {}", snag.words()), theme.warn);
    }
    if selected {
        for step in &task.steps {
            body.detail(&format!("· {step}"), theme.dim);
        }
    }
}
