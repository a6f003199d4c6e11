//! What keys do in the overview. Whatever needs a closer look opens the loop's own screen.

use itertools::Itertools;

use crate::base::text;
use crate::engine::Resume;
use crate::fleet::Loop;
use crate::keys::Action;
use crate::screen::look::Context;
use crate::screen::overlay::{Chosen, Menu, Prompt, Subject};
use crate::screen::scene::{FirstStep, Landing, LoopRequest, Origin, Request};
use crate::screen::state::State;
use crate::status::{Act, Status};

impl State {
    pub(super) fn act_in_overview(&mut self, action: Action, cx: Context<'_>) {
        match (action, &self.origin) {
            (Action::Move(motion), _) => {
                return self.overview.step(motion.rows(self.overview.height));
            }
            (Action::Back, _) if !self.overview.filter.is_empty() => {
                return self.overview.filter.clear();
            }
            (Action::Back | Action::Overview, Origin::Loop(project)) => {
                let mut listed = self.overview.all().iter();
                let found =
                    listed.find(|it| it.project == *project && self.overview.busy.is_empty());
                return self
                    .requests
                    .extend(found.map(|it| request(it, LoopRequest::Open(None))));
            }
            (Action::Quit, _) => return self.ask(Request::Quit),
            (Action::NewLoop, _) => return self.ask(Request::NewLoopInCheckout),
            (Action::Search, _) => {
                let prompt = Prompt::new(Subject::Filter, "Filter", "", &self.overview.filter);
                return self.open_dialog(prompt);
            }
            _ => {}
        }
        let Some(it) = self.overview.selected().cloned() else {
            return;
        };
        let status = &it.status;
        // A contract that came with a clone has commands to show before it runs them.
        let is_unseen = status.checked_tree.is_none() && it.project.worktree_name().is_none();
        let menu = match action {
            Action::Open => return self.ask(request(&it, LoopRequest::Open(None))),
            Action::Diff => {
                return self.ask(request(&it, LoopRequest::Open(Some(FirstStep::Review))));
            }
            Action::Run | Action::Answer if is_unseen => {
                return self.ask(request(&it, LoopRequest::Open(None)));
            }
            Action::Run if status.remedies().iter().all(|it| !it.is_needed) => {
                let resume = status
                    .wall
                    .as_ref()
                    .map(|_| at_its_wall(status, Resume::default()));
                return self.ask(request(&it, LoopRequest::Drive(resume)));
            }
            Action::Run | Action::Answer => remedies(&it, cx),
            Action::Pause => return self.ask(request(&it, LoopRequest::Pause)),
            Action::Halt => halting(&it),
            Action::Land => landing(&it),
            Action::Abandon => abandoning(&it),
            Action::RunQueue => {
                let names = self.overview.queue().iter().map(|it| &it.name).join(", ");
                let body = format!(
                    "In this order: {names}.\nIt goes on without this terminal. Start now, or at a time such as 01:00:"
                );
                let subject = Subject::QueueTime(it.project);
                return self.open_dialog(Prompt::new(subject, "Run the queue", &body, "now"));
            }
            _ => return,
        };
        self.open_dialog(menu);
    }

    /// Takes a remedy, or first asks for the words that it needs.
    pub(super) fn take_remedy(&mut self, it: Box<Loop>, act: Act) {
        let subject = Subject::Remedy(it.clone(), act.clone());
        match act {
            Act::Raise(limit) => self.open_dialog(Prompt::raising(subject, limit, &it.status)),
            Act::Answer | Act::Note => {
                let (title, (asked, proposal)) = (format!("To {}", it.name), it.status.question());
                self.open_dialog(Prompt::new(subject, &title, &asked, &proposal));
            }
            _ => self.requests.extend(answer(&it, &act, None).ok()),
        }
    }
}

/// The request that takes this remedy, or why the words will not do.
pub(super) fn answer(it: &Loop, act: &Act, typed: Option<&str>) -> Result<Request, String> {
    let resume = act.take(typed, &it.status).map_err(|fault| fault.message)?;
    Ok(request(
        it,
        LoopRequest::Drive(Some(at_its_wall(&it.status, resume))),
    ))
}

fn remedies(it: &Loop, cx: Context<'_>) -> Menu {
    let status = &it.status;

    let open = Chosen::Ask(request(it, LoopRequest::Open(None)));
    let mut menu = Menu::new(it.name.clone(), status.question().0);
    if !status.held.is_empty() {
        menu = menu.choice(None, "open it, to see what is held", open.clone());
    }
    for remedy in status.remedies() {
        let is_simple = match &remedy.act {
            Act::Discard => true,
            Act::Widen(paths) => !paths.is_empty() && status.held.edit.is_none(),
            Act::Raise(_) | Act::Note | Act::Resume => status.held.is_empty(),
            Act::Answer => status.held.is_empty() && status.questions.len() <= 1,
            _ => false,
        };
        let key = cx.keys.first(remedy.act.action());
        menu = match is_simple {
            true => menu.choice(
                key,
                remedy.label,
                Chosen::Remedy(Box::new(it.clone()), remedy.act),
            ),
            false => menu.choice(key, format!("open it, to {}", remedy.label), open.clone()),
        };
    }
    menu
}

fn halting(it: &Loop) -> Menu {
    let body = "Its files stay, and a task that is cut short is built again on resuming.";
    Menu::new(format!("Halt {} now?", text::line(&it.name, 40)), body)
        .yes("yes, halt it", request(it, LoopRequest::Halt))
        .no("no")
}

fn landing(it: &Loop) -> Menu {
    let body = match it.project.worktree_name() {
        Some(_) => {
            "Its work is merged with the checkout's branch. The branch moves only if the checks pass on the merged files."
        }
        None => "Its changes are committed, if the checks pass on that commit.",
    };
    let title = format!("Land {}?", text::line(&it.name, 40));
    let land = |how| request(it, LoopRequest::Land(how));
    let (mend, push) = (land(Landing::MergeOrMend), land(Landing::PullRequest));
    Menu::new(title, format!("{}\n\n{body}", it.goal()))
        .yes("yes, land it", land(Landing::Merge))
        .request(
            'm',
            "land it, or else write a loop that mends the merge",
            mend,
        )
        .request('p', "push it, and open a pull request", push)
        .no("no")
}

fn abandoning(it: &Loop) -> Menu {
    let lost = match it.project.worktree_name() {
        Some(_) => "Its worktree is removed, with any work that has not landed.",
        None => "Its contract and its tasks are cleared away.",
    };
    let body = format!("{}\n\n{lost} Its report and diff are kept.", it.goal());
    Menu::new(format!("Abandon {}?", text::line(&it.name, 40)), body)
        .no("no")
        .yes("yes, abandon it", request(it, LoopRequest::Abandon))
}

/// An answer is refused if another wall stands by the time that it arrives.
fn at_its_wall(status: &Status, resume: Resume) -> Box<Resume> {
    let wall = status.wall.as_ref().map(|wall| wall.id.clone());
    Box::new(Resume { wall, ..resume })
}

fn request(it: &Loop, what: LoopRequest) -> Request {
    Request::Loop(it.project.clone(), what)
}
