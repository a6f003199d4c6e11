//! Scores over time: the sparkline, the timeline's rows, and the chart of experiments.

use super::Rig;
use super::loops::{self, turn};
use crate::check::Score;
use crate::contract::Standing;
use crate::engine::{
    Best, BuildResult, Experiment, ExperimentResult, Figure, Judgement, Reading, ScoreChange,
};
use crate::status::Status;
use crate::turn::Role;

const SLUG: &str = "burn-down-the-lint-errors-in-the-billing-package";

fn burn_down() -> Status {
    let errors = |count| Reading::Fail(Some(Score::errors(count)));
    let builds = [
        (errors(150), BuildResult::Gained),
        (errors(66), BuildResult::Gained),
        (
            Reading::Fail(Some(Score::did_not_load(1))),
            BuildResult::Worse,
        ),
        (errors(137), BuildResult::Failed),
        (errors(137), BuildResult::Repeated),
    ];
    let mut status = loops::paused();
    (status.turns, status.tension, status.regressions) = Default::default();
    status.checks[1] = loops::check("C2", "`ruff check .`");
    let row = &mut status.checks[1];
    let mut last = errors(218);
    for ((after, result), number) in builds.into_iter().zip(1..) {
        let (id, before) = ("C2".to_owned(), std::mem::replace(&mut last, after));
        let mut record = turn(number, Role::Build, Some(SLUG), Some(1));
        record.attempt = (number > 3).then(|| format!("{SLUG}-repair-r{}", number - 3));
        record.judgement = Some(Judgement {
            result,
            scores: vec![ScoreChange { id, before, after }],
        });
        status.turns.push(record);
    }
    (row.entry.standing, row.score) = (Standing::Fail, Some(Score::errors(137)));
    row.best = Some(Best {
        score: Score::errors(66),
        tree: "a".to_owned(),
        turn: 2,
    });
    status
}

fn improving(medians: impl Iterator<Item = f64>) -> Status {
    let mut status = loops::ready();
    loops::add_check(&mut status, "Parse time — `./bench` → lowest");
    let figure = |median: f64| Figure {
        median,
        low: median * 0.95,
        high: median * 1.05,
        runs: 5,
    };
    let mut best = 100.0;
    for (median, number) in medians.zip(1..) {
        let is_kept = median < best * 0.95;
        status.experiments.0.push(Experiment {
            turn: number,
            task: format!("experiment-{number}"),
            summary: "Cached the table of long years.".to_owned(),
            figures: median.is_finite().then(|| (figure(median), figure(best))),
            result: match is_kept {
                true => ExperimentResult::Kept,
                false => {
                    ExperimentResult::TakenBack("it is no better than the noise allows".to_owned())
                }
            },
        });
        status.turns.push(turn(
            number,
            Role::Build,
            Some(&format!("experiment-{number}")),
            None,
        ));
        best = if is_kept { median } else { best };
    }
    status
}

#[test]
fn a_burn_down_shows_its_scores_its_best_and_what_each_turn_did() {
    let mut rig = Rig::new(burn_down()).wide();
    rig.press("2").snapshot("scores");
    Rig::new(burn_down()).press("7").snapshot("scores-timeline");
}

#[test]
fn a_check_that_is_added_later_changes_no_turns_row() {
    let mut status = burn_down();
    status.turns[0].judgement = None;
    let effects =
        |status: &Status| Vec::from_iter(status.turns.iter().map(|it| status.effect_of(it)));
    let before = effects(&status);
    loops::add_check(&mut status, "`make`");
    assert_eq!(effects(&status), before);
}

#[test]
fn every_experiment_is_charted_against_the_noise() {
    let medians = [101.0, 88.0, 90.0, f64::NAN, 900.0, 71.0, 69.5, 74.0];
    let mut rig = Rig::new(improving(medians.into_iter())).wide();
    rig.press("2").snapshot("experiments");
}

#[test]
fn a_chart_holds_any_figures_at_any_size() {
    let many = (0..400).map(|n| 100.0 - f64::from(n) / 5.0).collect();
    for medians in [many, vec![0.0], vec![-3.0, f64::MAX], vec![f64::NAN]] {
        let latest = format!("turn {} ", medians.len());
        let mut rig = Rig::new(improving(medians.into_iter()));
        for size in [(80, 24), (12, 30), (1, 1), (100, 40)] {
            rig.size = size;
            rig.press("2").press("z");
        }
        rig.sees(&latest);
    }
}
