//! A loop that makes a number better: each build is one experiment, kept or taken back.

use super::cause::Cause;
use super::comparison::Comparison;
use super::job::Measure;
use super::state::{Experiment, ExperimentResult, Figure, FindingState, Work};
use super::{Fact, Move, State, Step};
use crate::base::text;
use crate::task::{Origin, Task};
use crate::turn::Usage;

impl State {
    /// The experiment that is not yet kept or taken back.
    pub(super) fn open_experiment(&self) -> Option<&Task> {
        self.open_tasks()
            .find(|task| task.origin() == Origin::Experiment)
    }

    /// An open experiment may still be in the backlog, behind a task of the person's.
    pub(super) fn is_experimenting(&self) -> bool {
        (self.active()).is_some_and(|task| task.origin() == Origin::Experiment)
    }

    /// The record of this task's latest build, made if there is none yet.
    fn experiment_mut(&mut self, slug: &str) -> Option<&mut Experiment> {
        let build = self.builds().rfind(|it| it.task.as_deref() == Some(slug))?;
        let experiment = Experiment {
            turn: build.number,
            task: slug.to_owned(),
            summary: text::line(&build.summary, 300),
            figures: None,
            result: ExperimentResult::Better,
        };
        let all = &mut self.experiments.0;
        if all.last().is_none_or(|last| last.turn != experiment.turn) {
            all.retain(|earlier| earlier.task != slug);
            all.push(experiment);
        }
        all.last_mut()
    }

    /// A kept experiment is told by what it changed and gained, since its task has only a number.
    pub(super) fn title_of_experiment(&self, slug: &str) -> Option<String> {
        let experiment = self.experiments.kept().find(|it| it.task == slug)?;
        let (own, best) = experiment.figures?;
        let [own, best] = [own.median, best.median].map(Figure::round);
        let words = Some(text::line(&experiment.summary, 60)).filter(|it| !it.is_empty());
        Some(format!(
            "{} ({best} → {own})",
            words.as_deref().unwrap_or(slug)
        ))
    }
}

impl Step<'_> {
    /// The next experiment, while the cap, `progress-rounds` and the budget allow one.
    pub(super) fn improve(&mut self) -> Option<Move> {
        let state = &*self.state;
        let (measure, _) = state.pin.measure()?;
        let goes_on = state.has_rounds_left()
            && state
                .pin
                .progress_rounds
                .is_none_or(|most| state.gains < most)
            && state.over_budget(Usage::default()).is_none();
        if !goes_on {
            let wall = Move::Wall(Cause::NothingKept(measure.id.clone()).into());
            return state.experiments.kept().next().is_none().then_some(wall);
        }
        let title = format!("Experiment {}", state.experiments.0.len() + 1);
        let slug = self.add_task(&state.draft_under_all_checks(title), Origin::Experiment);
        Some(Move::Turn(Work::Build(slug)))
    }

    /// An experiment is measured before it is checked, since most are no better.
    pub(super) fn measure_due(&mut self) -> Option<Measure> {
        let state = &*self.state;
        state
            .built()
            .filter(|task| task.origin() == Origin::Experiment)?;
        let in_hand = state.in_hand.as_ref()?;
        if state.experiments.0.last().map(|it| it.turn) == in_hand.built.as_ref().map(|it| it.turn)
        {
            return None;
        }
        let (Some((check, direction)), Some(best)) =
            (state.pin.measure(), in_hand.changes.before())
        else {
            self.take_experiment_back("it changed nothing that can be measured");
            return None;
        };
        Some(Measure {
            check: check.clone(),
            best: best.clone(),
            paths: in_hand.changes.paths.keys().cloned().collect(),
            comparison: Comparison::new(direction),
        })
    }

    pub(super) fn measured(&mut self, measured: Result<Comparison, String>) {
        let slug = self.state.open_experiment().map(|task| task.slug.clone());
        let Some(slug) = slug.filter(|_| self.state.drive.stopping.is_none()) else {
            return;
        };
        let comparison = match measured {
            Ok(comparison) => comparison,
            Err(why) => return self.take_experiment_back(&format!("the measure failed ({why})")),
        };
        if let Some(experiment) = self.state.experiment_mut(&slug) {
            experiment.figures =
                Figure::of(&comparison.experiment).zip(Figure::of(&comparison.best));
        }
        if comparison.is_better() != Some(true) {
            self.take_experiment_back("it is no better than the noise allows");
        }
    }

    /// Its Verify has passed, and no doubt stands.
    pub(super) fn keep_experiment(&mut self, slug: &str) {
        self.state.progress.round = 0;
        self.state.gains += 1;
        self.close_experiment(slug, ExperimentResult::Kept);
    }

    pub(super) fn take_experiment_back(&mut self, why: &str) {
        let Some(slug) = self.state.open_experiment().map(|task| task.slug.clone()) else {
            return;
        };
        self.close_doubts_of(&slug, &FindingState::Undone);
        self.close_experiment(&slug, ExperimentResult::TakenBack(text::line(why, 300)));
        self.state.progress.round += 1;
        let State { doubts, turns, .. } = &mut *self.state;
        doubts.builds.retain(|it| {
            turns
                .get(it)
                .is_none_or(|it| it.task.as_ref() != Some(&slug))
        });
        let changes = self.state.drop_task(&slug);
        self.state.owe_take_back(changes);
    }

    fn close_experiment(&mut self, slug: &str, result: ExperimentResult) {
        if let Some(experiment) = self.state.experiment_mut(slug) {
            experiment.result = result;
            let fact = Fact::Experiment {
                task: slug.to_owned(),
                kept: experiment.is_kept(),
                detail: experiment.to_string(),
            };
            self.log(fact);
        }
    }
}
