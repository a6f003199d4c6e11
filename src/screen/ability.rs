//! Why an action can do nothing just now. Dispatch, the footer and the help all ask here.

use super::look::Context;
use super::offer;
use super::review::{Recheck, Review};
use super::scene::Mode;
use super::state::State;
use crate::keys::{Action, ReviewAction, TaskAction, View};
use crate::status::{LoopState, TaskStanding};

type Allowed = Result<(), &'static str>;

pub fn obstacle(action: Action, state: &State, cx: Context<'_>) -> Option<&'static str> {
    match cx.mode {
        Mode::Overview => state.overview.obstacle(action),
        Mode::Drive | Mode::Watch => ability(action, state, cx).err(),
    }
}

pub fn allowed(action: Action, state: &State, cx: Context<'_>) -> bool {
    obstacle(action, state, cx).is_none()
}

fn need(condition: bool, otherwise: &'static str) -> Allowed {
    if condition { Ok(()) } else { Err(otherwise) }
}

fn ability(action: Action, state: &State, cx: Context<'_>) -> Allowed {
    let status = cx.status;
    let writable = need(cx.mode == Mode::Drive, "watch only reads");
    let unfinished = need(status.state != LoopState::Done, "the goal is met");
    let contract = need(status.terms.is_some(), "there is no contract");
    let parses = need(status.fault.is_none(), "the contract does not parse");
    let amendable = writable.and(unfinished).and(parses).and(contract);
    let driving = writable.and(need(cx.is_driving(), "the loop is not running"));
    let stopped = need(!cx.is_driving(), "pause or halt the loop first");
    let hosting = need(cx.pane.is_hosting(), "no agent is running");
    let review = state.review.as_ref();
    match action {
        Action::Run => amendable.and(need(
            status.state != LoopState::Running || status.pausing,
            "the loop is running",
        )),
        Action::Pause => driving.and(need(!status.pausing, "it is pausing already")),
        Action::Halt => driving,
        Action::Note | Action::PickAgent | Action::Answer | Action::Raise | Action::Widen => {
            amendable
        }
        Action::RunChecks => amendable
            .and(stopped)
            .and(need(cx.live.check.is_none(), "they are running")),
        Action::Edit => writable
            .and(unfinished)
            .and(contract.or(need(parses.is_err(), "there is no contract"))),
        Action::Diff => need(status.first_tree.is_some(), "no turn has run"),
        Action::Undo => writable.and(stopped).and(need(
            state.undo_from(cx).is_some(),
            "no turn's change to take back",
        )),
        Action::Talk => writable
            .and(stopped)
            .and(need(cx.live.talks, "this agent holds no conversations"))
            .and(need(hosting.is_err(), "an agent is in the pane already")),
        Action::NewLoop => writable.and(parses).and(stopped),
        Action::Overview => need(cx.mode == Mode::Drive, "watch stays with its loop"),
        Action::Land | Action::Review(ReviewAction::Land) => {
            writable.and(need(unfinished.is_err(), "the goal is not met"))
        }
        Action::RunQueue | Action::Abandon => Err("that is done among all loops"),
        Action::Review(ReviewAction::TakeBack) => writable.and(stopped).and(need(
            review.and_then(Review::path).is_some(),
            "no file is selected",
        )),
        Action::Review(ReviewAction::Comment) => writable,
        Action::Review(ReviewAction::Send) => need(
            review.is_some_and(|it| !it.comments.is_empty()),
            "there is no comment",
        ),
        Action::Review(ReviewAction::Checks) => {
            let is_running = review.is_some_and(|it| matches!(it.recheck, Recheck::Running));
            writable
                .and(stopped)
                .and(need(!is_running, "they are running"))
        }
        Action::Task(action) => amendable.and(task_ability(action, state, cx)),
        Action::Bind => amendable.and(stopped),
        Action::SignOff => amendable
            .and(need(
                !state.to_sign_off(cx).is_empty(),
                "nothing waits for a person",
            ))
            .and(stopped),
        Action::Allow => amendable.and(need(
            offer::act(action, status).is_some(),
            "no action was stopped",
        )),
        Action::Accept | Action::Discard => writable.and(need(
            offer::act(action, status).is_some(),
            "nothing is held",
        )),
        Action::Best => writable
            .and(need(
                offer::act(action, status).is_some(),
                "no earlier turn was better",
            ))
            .and(stopped),
        Action::Show(View::Report) => contract,
        Action::Show(View::Findings) => need(!status.findings.is_empty(), "no review found any"),
        Action::Agent => hosting,
        Action::Open => match state.view {
            View::Agent => hosting,
            View::Ledger | View::Tension => contract,
            View::Wall => need(status.needs_a_person(), "nothing is in the way"),
            View::Report => need(state.report.is_some(), "it is being written"),
            view => need(
                state.selected(view, cx).is_some(),
                "there is nothing to open",
            ),
        },
        _ => Ok(()),
    }
}

fn task_ability(action: TaskAction, state: &State, cx: Context<'_>) -> Allowed {
    use TaskStanding::{Active, Done, Dropped, Failed, Missing, ToDo, Waiting};
    let selected = state.selected_task(cx);
    match (action, selected.map(|task| cx.status.standing_of(task))) {
        (TaskAction::Add, _) => Ok(()),
        (_, None) => Err("select a task in the Tasks view first"),
        (_, Some(Missing)) => Err("it has no plan"),
        (TaskAction::Retry, Some(ToDo | Waiting)) => Err("it is still to do"),
        (TaskAction::Retry, _) => Ok(()),
        (_, Some(Done)) => Err("it is done"),
        (_, Some(Dropped)) => Err("it is dropped"),
        (TaskAction::Move(_), Some(Active | Failed)) => Err("the active task comes first"),
        _ => Ok(()),
    }
}
