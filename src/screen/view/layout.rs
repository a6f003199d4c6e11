//! Where things go. The main area keeps its size while an agent works in it.

use ratatui::layout::Rect;

use super::{ledger, tension, wall};
use crate::keys::View;
use crate::paint::{split_columns, split_rows};
use crate::screen::look::Context;
use crate::screen::state::{State, rows};

/// From this width the panels stand beside the main area; below it they lie under it.
const WIDE: u16 = 110;
const STRIP_ROWS: u16 = 7;
/// A main area needs this many rows, borders included, before panels get any.
const MAIN_ROWS: u16 = 8;
const STRIP_CELLS: u16 = 50;
const LIVE_OUTPUT_ROWS: usize = 3;

pub struct Plan {
    /// The agent's pane, or the details of another view.
    pub main: Rect,
    pub panels: Vec<Panel>,
}

/// A box that shares its top border with the panel above, and its bottom with the one below.
pub struct Panel {
    pub view: View,
    pub area: Rect,
    pub first: bool,
    pub is_empty: bool,
}

/// The header, the body and the footer.
pub fn bands(area: Rect) -> [Rect; 3] {
    let [top, rest] = split_rows(area, 1);
    let [body, foot] = split_rows(rest, rest.height.saturating_sub(1));
    [top, body, foot]
}

/// The form's area and the pane's, either of which may be empty.
pub fn around_form(body: Rect, with_pane: bool, typing: bool) -> [Rect; 2] {
    match (with_pane, body.width >= WIDE, typing) {
        (false, ..) => [body, Rect::ZERO],
        (true, true, _) => split_columns(body, body.width / 2),
        (true, false, true) => [Rect::ZERO, body],
        (true, false, false) => split_rows(body, body.height - body.height / 3),
    }
}

pub fn plan(body: Rect, state: &State, cx: Context<'_>) -> Plan {
    // A doubt is judged by its diff, which needs the rows.
    let has_doubt = state.view == View::Wall && cx.status.doubts.iter().any(|it| it.is_held);
    if state.zoomed
        || (has_doubt && body.width < WIDE)
        || body.height < MAIN_ROWS + STRIP_ROWS
        || body.width < STRIP_CELLS
    {
        Plan {
            main: body,
            panels: Vec::new(),
        }
    } else if body.width >= WIDE {
        beside(body, cx)
    } else {
        under(body, state.view, cx)
    }
}

fn beside(body: Rect, cx: Context<'_>) -> Plan {
    let cells = (body.width / 3).clamp(40, 64);
    let [main, side] = split_columns(body, body.width - cells);
    let mut wanted_rows = vec![
        (View::Checks, rows(View::Checks, cx) + LIVE_OUTPUT_ROWS),
        (View::Ledger, ledger::notable(cx).count() * 2),
        (View::Tension, tension::panel_rows(cx)),
        (View::Wall, wall::panel(cells - 4, cx).len()),
        (View::Tasks, rows(View::Tasks, cx)),
    ];
    if body.height >= 30 {
        wanted_rows.push((View::Timeline, usize::MAX));
    }
    Plan {
        main,
        panels: stack(side, &wanted_rows),
    }
}

fn under(body: Rect, view: View, cx: Context<'_>) -> Plan {
    let mut wanted_rows = vec![
        (View::Ledger, ledger::notable(cx).count()),
        (View::Tension, tension::panel_rows(cx)),
    ];
    let mut height = STRIP_ROWS.max(body.height / 4);
    let mut rest = body;
    let mut across = Vec::new();
    let wanted = wall::panel(body.width / 2 - 4, cx).len();
    if view == View::Wall {
        // The main area is the Wall panel then, and needs the rows.
        height -= 2;
    } else if cx.status.wall.is_some() && wanted > usize::from(height + 1 - STRIP_ROWS) {
        // A wall shows whole, so a long one gets the full width.
        height -= 2;
        let most = body.height.saturating_sub(height + MAIN_ROWS).max(3);
        let rows = most.min(wall::panel(body.width - 4, cx).len() as u16 + 2);
        let [above, area] = split_rows(body, body.height - rows);
        (rest, across) = (above, stack(area, &[(View::Wall, 1)]));
    } else {
        wanted_rows.push((View::Wall, wanted));
    }
    let tasks = (View::Tasks, rows(View::Tasks, cx));
    if least_rows(&wanted_rows) + least_rows(&[tasks]) < usize::from(height) {
        wanted_rows.push(tasks);
    }
    let [main, strip] = split_rows(rest, rest.height - height);
    let [left, right] = split_columns(strip, body.width.div_ceil(2));
    let mut panels = stack(left, &[(View::Checks, 1)]);
    panels.extend(stack(right, &wanted_rows).into_iter().chain(across));
    Plan { main, panels }
}

/// A title for each panel, and a row for each that is not empty.
fn least_rows(wanted_rows: &[(View, usize)]) -> usize {
    wanted_rows.iter().map(|&(_, rows)| 1 + rows.min(1)).sum()
}

/// Gives each panel the least that it needs, the wall all that it wants, and shares out the rest in turn.
fn stack(area: Rect, wanted_rows: &[(View, usize)]) -> Vec<Panel> {
    let mut heights = Vec::from_iter(wanted_rows.iter().map(|&(_, rows)| rows.min(1)));
    let mut spare = usize::from(area.height).saturating_sub(least_rows(wanted_rows) + 1);
    while spare > 0 {
        let mut wanting: Vec<_> = (0..wanted_rows.len())
            .filter(|&i| heights[i] < wanted_rows[i].1)
            .collect();
        if let Some(&wall) = wanting.iter().find(|&&i| wanted_rows[i].0 == View::Wall) {
            wanting = vec![wall];
        } else if wanting.is_empty() {
            wanting.push(
                heights
                    .iter()
                    .position(|&rows| rows > 0)
                    .unwrap_or(heights.len() - 1),
            );
        }
        for index in wanting.into_iter().take(spare) {
            heights[index] += 1;
            spare -= 1;
        }
    }
    let mut y = area.y;
    let panel = |(&(view, wanted), rows): (&(View, usize), usize)| {
        let (first, height) = (y == area.y, rows as u16 + 2);
        let area = Rect { y, height, ..area }.intersection(area);
        y += height - 1;
        Panel {
            view,
            area,
            first,
            is_empty: wanted == 0,
        }
    };
    wanted_rows.iter().zip(heights).map(panel).collect()
}
