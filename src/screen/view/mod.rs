//! Draws the state. A frame costs what shows in it, however long the loop's lists are.

mod agent;
mod checks;
mod experiments;
mod findings;
mod footer;
mod header;
mod layout;
mod ledger;
mod log;
mod main_area;
mod panels;
mod tasks;
mod tension;
mod timeline;
mod wall;

use std::time::Duration;

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

pub use agent::echo;
pub use timeline::title as turn_title;

use super::ability::obstacle;
use super::look::Context;
use super::overlay::Dialog;
use super::overview;
use super::scene::Mode;
use super::state::{PaneMode, State, rows};
use crate::inquiry::Form;
use crate::keys::View;
use crate::paint::{Canvas, Page, figure};
use crate::status::Activity;

/// Wide enough that no row of a list is cut short.
const TEXT_CELLS: u16 = 2000;

/// Returns where the terminal's cursor belongs.
pub fn draw(buffer: &mut Buffer, state: &mut State, cx: Context<'_>) -> Option<Position> {
    let [top, body, foot] = layout::bands(buffer.area);
    let beside_form = state.form().map(|form| {
        layout::around_form(
            body,
            form.shows_agent() || state.pane == PaneMode::Typing,
            state.pane == PaneMode::Typing,
        )
    });

    let mut targets = std::mem::take(&mut state.targets);
    let canvas = &mut Canvas::new(buffer, cx.theme, &mut targets);
    if let (Some([area, _]), Some(inquiry)) = (beside_form, &mut state.inquiry)
        && !area.is_empty()
    {
        let spinner = figure::spinner(figure::between(Timestamp::UNIX_EPOCH, cx.now));
        inquiry.form.draw(canvas, area, spinner);
    }
    header::draw(canvas, top, state, cx);
    let mut cursor = match (beside_form, &mut state.reader) {
        (Some([_, area]), _) => agent::draw(canvas, area, state, cx),
        (None, Some(reader)) => {
            reader.draw(canvas, body);
            None
        }
        (None, None) if cx.mode == Mode::Overview => {
            state.overview.draw(canvas, body, cx);
            None
        }
        (None, None) => match &mut state.review {
            Some(review) => {
                review.draw(canvas, body, cx);
                None
            }
            None => views(canvas, body, state, cx),
        },
    };
    if dialogs(canvas, body, state, cx) {
        cursor = None;
    }
    footer::draw(canvas, foot, state, cx);
    state.targets = targets;

    cx.theme.fill(buffer);
    cursor
}

fn views(
    canvas: &mut Canvas<'_>,
    body: Rect,
    state: &mut State,
    cx: Context<'_>,
) -> Option<Position> {
    let plan = layout::plan(body, state, cx);
    panels::draw(canvas, &plan.panels, state, cx);
    let cursor = match state.view {
        View::Agent => agent::draw(canvas, plan.main, state, cx),
        view => {
            let listed = plan.panels.iter().any(|panel| panel.view == view);
            main_area::draw(canvas, plan.main, listed, state, cx);
            None
        }
    };
    main_area::tabs(canvas, &plan, state, cx);
    cursor
}

/// False if there is none.
fn dialogs(canvas: &mut Canvas<'_>, body: Rect, state: &mut State, cx: Context<'_>) -> bool {
    let mut open = [state.dialog.take(), state.message.take()];
    for dialog in open.iter_mut().flatten() {
        canvas.fade(body);
        match dialog {
            Dialog::Menu(menu) => menu.draw(canvas, body),
            Dialog::Prompt(prompt) => prompt.draw(canvas, body),
            Dialog::Picker(picker) => picker.draw(canvas, body),
            Dialog::Help(help) => {
                help.draw(canvas, body, cx.keys, |action| obstacle(action, state, cx))
            }
        }
    }
    [state.dialog, state.message] = open;
    state.dialog.is_some() || state.message.is_some()
}

/// One row of a view's list.
fn row(view: View, index: usize, cells: u16, cx: Context<'_>) -> Line<'static> {
    match view {
        View::Checks => checks::row(&cx.status.checks[index], cells, cx),
        View::Tasks => tasks::row(index, cells, cx),
        View::Timeline => timeline::row(&cx.status.turns[index], cells, cx),
        View::Log => log::row(&cx.log[index], cells, cx),
        View::Findings => findings::row(&cx.status.findings[index], cells, cx),
        View::Agent | View::Ledger | View::Tension | View::Wall | View::Report => Line::default(),
    }
}

/// The whole of the current view, to search or copy.
pub fn as_text(state: &State, cx: Context<'_>) -> String {
    let mut page = Page::new(cx.theme, TEXT_CELLS, usize::MAX);
    match state.view {
        View::Log => cx
            .log
            .iter()
            .for_each(|logged| log::entry(&mut page, logged, cx)),
        view @ (View::Checks | View::Tasks | View::Timeline | View::Findings) => {
            for index in 0..rows(view, cx) {
                page.gap();
                main_area::detail(&mut page, Some(index), state, cx);
            }
        }
        _ => main_area::detail(&mut page, None, state, cx),
    }
    page.into_lines()
        .iter()
        .map(|line| format!("{line}\n"))
        .collect()
}

pub fn next_tick(state: &State, cx: Context<'_>) -> Option<Duration> {
    let spins = cx.live.check.is_some() || state.form().is_some_and(Form::animates);
    let activity = match cx.status.activity {
        Some(Activity::Turn { since, .. }) => {
            Some(figure::clock_step(figure::between(since, cx.now)))
        }
        Some(Activity::Waiting { until, .. }) if until > cx.now => Some(Duration::from_nanos(
            u64::from(figure::between(cx.now, until).subsec_nanos()) + 1,
        )),
        _ => None,
    };
    let toast = state.toast.as_ref().filter(|toast| toast.1 > cx.now);
    [
        spins.then_some(figure::SPINNER_STEP),
        activity,
        overview::next_tick(&state.overview, cx),
        cx.status
            .clock
            .map(|_| figure::clock_step(header::time_spent(cx))),
        toast.map(|toast| figure::between(cx.now, toast.1)),
    ]
    .into_iter()
    .flatten()
    .min()
}
