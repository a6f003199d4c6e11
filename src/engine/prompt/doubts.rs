//! What a refuter and a builder are told of doubts.

use itertools::Itertools;

use super::parts::bullets;
use crate::base::text;
use crate::doubt::Doubt;
use crate::engine::state::{State, Work};
use crate::task::Task;
use crate::turn::template::fenced;

const DOUBTS: usize = 4;
const WORDS_BYTES: usize = 16_000;

pub fn values(state: &State, work: &Work) -> Vec<(&'static str, String)> {
    let Some(doubted) = state.doubt_under(work) else {
        let slug = state.subject(work).unwrap_or_default();
        let doubts = state.doubts_to_repair(slug).take(DOUBTS);
        let told = Vec::from_iter(doubts.map(|it| describe(&it.doubt)));
        return vec![("doubts", told.join("\n\n"))];
    };
    let is_its_own = |task: &&Task| Some(&task.slug) == doubted.task.as_ref();
    let (mut own, mut others): (Vec<_>, Vec<_>) = state.approved_tasks().partition(is_its_own);
    if others.len() == 1 && own.is_empty() {
        own = std::mem::take(&mut others);
    }
    let plan = |task: &Task| task.plan.clone();
    let own = own.into_iter().find_map(plan).map(|it| it.brief(""));
    let others = others
        .into_iter()
        .filter_map(plan)
        .map(|it| it.title().to_owned());
    let notes = state.doubts.notes.join("\n\n");
    vec![
        ("doubts", describe(&doubted.doubt)),
        (
            "approved_task",
            text::ends(&text::plain(&own.unwrap_or_default()), WORDS_BYTES),
        ),
        ("approved_tasks", bullets(&Vec::from_iter(others))),
        (
            "own_decisions",
            bullets(&Vec::from_iter(state.own_decisions().cloned())),
        ),
        ("own_notes", text::ends(&notes, WORDS_BYTES)),
    ]
}

fn describe(doubt: &Doubt) -> String {
    let results = doubt.results().map(|(when, it)| {
        let outcome = if it.passed { "passes" } else { "fails" };
        format!("{} {outcome} {when}: {}\n", doubt.check, it.headline)
    });
    let failure = doubt.results().find(|(_, it)| !it.passed);
    let measured = format!("{}\n{}", doubt.measured, results.collect::<String>());
    let excerpt = failure.map_or("", |(_, it)| &it.excerpt);
    let blocks = [measured.as_str(), &doubt.diff, excerpt].map(fenced);
    let blocks = blocks.iter().filter(|it| !it.is_empty()).join("\n");
    format!("### `{}`, on {}\n{blocks}", doubt.kind, doubt.check)
}
