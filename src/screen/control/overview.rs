//! What keys do in the overview. Whatever needs a closer look opens the loop's own screen.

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
                return self.dialog = Some(prompt.into());
            }
            _ => {}
        }
        let Some(it) = self.overview.selected().cloned() else {
            return;
        };
        let (name, status) = (text::line(&it.name, 40), &it.status);
        // A contract that came with a clone has commands to show before it runs them.
        let is_unseen = status.checked_tree.is_none() && it.project.worktree_name().is_none();
        let menu = match action {
            Action::Open => return self.ask(request(&it, LoopRequest::Open(None))),
            Action::Diff => {
                return self.ask(request(&it, LoopRequest::Open(Some(FirstStep::Review))));
            }
            Action::Run if is_unseen => return self.ask(request(&it, LoopRequest::Open(None))),
            Action::Run if status.remedies().iter().all(|it| !it.is_needed) => {
                let resume = status
                    .wall
                    .as_ref()
                    .map(|_| at_its_wall(status, Resume::default()));
                return self.ask(request(&it, LoopRequest::Drive(resume)));
            }
            Action::Run | Action::Answer => remedies(&it, cx),
            Action::Pause => return self.ask(request(&it, LoopRequest::Pause)),
            Action::Halt => {
                let body =
                    "Its files stay, and a task that is cut short is built again on resuming.";
                Menu::new(format!("Halt {name} now?"), body)
                    .yes("yes, halt it", request(&it, LoopRequest::Halt))
                    .no("no")
            }
            Action::Land => {
                let body = match it.project.worktree_name() {
                    Some(_) => {
                        "Its work is merged with the checkout's branch. The branch moves only if the checks pass on the merged files."
                    }
                    None => "Its changes are committed, if the checks pass on that commit.",
                };
                let land = |how| request(&it, LoopRequest::Land(how));
                Menu::new(format!("Land {name}?"), format!("{}\n\n{body}", it.goal()))
                    .yes("yes, land it", land(Landing::Merge))
                    .choice(
                        Some('m'.into()),
                        "land it, or else write a loop that mends the merge",
                        Chosen::Ask(land(Landing::MergeOrMend)),
                    )
                    .choice(
                        Some('p'.into()),
                        "push it, and open a pull request",
                        Chosen::Ask(land(Landing::PullRequest)),
                    )
                    .no("no")
            }
            Action::Abandon => {
                let body = match it.project.worktree_name() {
                    Some(_) => "Its worktree is removed, with any work that has not landed.",
                    None => "Its contract and its tasks are cleared away.",
                };
                Menu::new(
                    format!("Abandon {name}?"),
                    format!("{}\n\n{body} Its report and diff are kept.", it.goal()),
                )
                .no("no")
                .yes("yes, abandon it", request(&it, LoopRequest::Abandon))
            }
            Action::RunQueue => {
                let names = self.overview.queue().into_iter().map(|it| it.name.clone());
                let body = format!(
                    "In this order: {}.\nIt goes on without this terminal. Start now, or at a time such as 01:00:",
                    Vec::from_iter(names).join(", ")
                );
                let prompt = Prompt::new(
                    Subject::QueueTime(it.project.clone()),
                    "Run the queue",
                    &body,
                    "now",
                );
                return self.dialog = Some(prompt.into());
            }
            _ => return,
        };
        self.dialog = Some(menu.into());
    }

    /// Takes a remedy, or first asks for the words that it needs.
    pub(super) fn take_remedy(&mut self, it: Box<Loop>, act: Act) {
        let status = &it.status;
        let (title, body, proposal) = match &act {
            Act::Raise(limit) => (
                format!("Raise the {}", limit.name()),
                format!("{} used. The new limit:", limit.usage(status)),
                limit.proposal(status),
            ),
            Act::Answer | Act::Note => {
                let (asked, proposal) = status.question();
                (format!("To {}", it.name), asked, proposal)
            }
            _ => return self.requests.extend(answer(&it, &act, None).ok()),
        };
        self.dialog = Some(Prompt::new(Subject::Remedy(it, act), &title, &body, &proposal).into());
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
    let key = |action| cx.keys.keys(action).first().copied();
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
        let key = key(remedy.act.action());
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

/// An answer is refused if another wall stands by the time that it arrives.
fn at_its_wall(status: &Status, resume: Resume) -> Box<Resume> {
    let wall = status.wall.as_ref().map(|wall| wall.id.clone());
    Box::new(Resume { wall, ..resume })
}

fn request(it: &Loop, what: LoopRequest) -> Request {
    Request::Loop(it.project.clone(), what)
}
