//! What a loop that improves a number began with, reached and kept.

use super::page::Page;
use crate::base::text;
use crate::engine::Figure;
use crate::status::Status;

pub fn figures(page: &mut Page, status: &Status) {
    let experiments = &status.experiments;
    let Some((first, best)) = experiments.first().zip(experiments.best()) else {
        return;
    };
    let (kept, all) = (experiments.kept().count(), experiments.0.len());
    page.section("The number");
    page.item(format!("first: {first}"));
    page.item(match kept {
        0 => format!("none of {} was kept", text::count(all, "experiment")),
        _ => format!(
            "best: {best}{}, with {kept} of {all} experiments kept",
            change(first, best)
        ),
    });
    for experiment in experiments.kept() {
        if let Some((own, before)) = experiment.figures {
            let [from, to] = [before.median, own.median].map(Figure::round);
            page.item(format!(
                "turn {}: {from} → {to}{}",
                experiment.turn,
                change(before, own)
            ));
        }
        if !experiment.summary.is_empty() {
            page.detail(format!("the agent says: {}", experiment.summary));
        }
    }
}

pub fn taken_back(page: &mut Page, status: &Status) {
    page.section("Experiments that were not kept, latest first");
    let others = status.experiments.0.iter().rev().filter(|it| !it.is_kept());
    page.list(others, |page, it| {
        page.item(format!("turn {}: {it}", it.turn))
    });
}

fn change(from: Figure, to: Figure) -> String {
    let percent = (to.median - from.median) / from.median.abs() * 100.0;
    match percent.is_finite() {
        true => format!(", {percent:+.1}%"),
        false => String::new(),
    }
}
