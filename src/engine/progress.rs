//! What a build did for its targets, and whether its builder goes on with no planning turn.

use std::cmp::Ordering;

use itertools::Itertools;

use super::cause::{Cause, Wall};
use super::state::{Best, BuildResult, Built, Judgement, Reading, ScoreChange};
use super::{Fact, State, Step, TurnRecord};
use crate::check::Score;

use crate::task::Origin;
use crate::turn::Role;

const SCORES_A_TURN: usize = 8;

/// What a judged build means for its task.
#[derive(Clone, Copy, Default)]
pub(super) struct Advance {
    pub gained: bool,
    pub goes_on: bool,
}

impl State {
    pub(super) fn builds(&self) -> impl DoubleEndedIterator<Item = &TurnRecord> {
        self.turns.values().filter(|turn| turn.role == Role::Build)
    }

    pub(super) fn reading(&self, id: &str) -> Reading {
        let score = self.tracks.get(id).and_then(|track| track.score);
        Reading::new(self.standing(id), score)
    }

    /// Whether this build ended on a tree that the checks had judged before it.
    pub(super) fn was_judged(&self, turn: u32) -> bool {
        let after = self.turns.get(&turn).and_then(|it| it.after.as_ref());
        let judged = self
            .builds()
            .filter(|it| it.number < turn && it.green.is_some());
        let mut trees = judged.flat_map(|it| it.after.iter().chain([&it.before]));
        trees.any(|tree| Some(tree) == after)
    }

    /// Whether this build changed no file, or came back to a tree that was judged before.
    fn repeats_a_tree(&self, turn: u32) -> bool {
        let mut builds = self.builds().filter(|it| it.number <= turn).rev();
        // What a turn that was cut short changed is the work of the one that finishes it.
        let own = builds
            .next()
            .into_iter()
            .chain(builds.take_while(|it| it.green.is_none()));
        own.map(|it| it.files_changed).sum::<usize>() == 0 || self.was_judged(turn)
    }

    /// Whether this build is a stall, or is none, whatever the evidence says.
    pub(super) fn is_stall(&self, built: &Built) -> Option<bool> {
        match built.is_unfinished {
            true => Some(false),
            false => (self.pin.progress_rounds.is_some() && self.repeats_a_tree(built.turn))
                .then_some(true),
        }
    }

    /// Makes a score the best one, as of the present tree and turn.
    fn as_best(&self) -> impl Fn(Score) -> Best + use<> {
        let tree = self.tree();
        let turn = self.turns.keys().next_back().copied().unwrap_or(0);
        move |score| {
            let tree = tree.clone();
            Best { score, tree, turn }
        }
    }

    /// Returns the checks with a new best. To pass is one, and a first score is none.
    pub(super) fn note_bests(&mut self, changes: &[ScoreChange]) -> Vec<String> {
        let as_best = self.as_best();
        let mut improved = Vec::new();
        for ScoreChange { id, before, after } in changes {
            let best = &mut self.track_mut(id).best;
            let is_new = match *after {
                Reading::Fail(Some(score))
                    if best.as_ref().is_none_or(|best| score < best.score) =>
                {
                    best.replace(as_best(score)).is_some()
                }
                Reading::Pass => {
                    *best = None;
                    matches!(before, Reading::Fail(_))
                }
                _ => false,
            };
            improved.extend(is_new.then(|| id.clone()));
        }
        improved
    }

    /// Under `cap-per: task`, each task is held against what it began with.
    pub(super) fn start_scores_afresh(&mut self) {
        let as_best = self.as_best();
        self.gains = 0;
        for track in self.tracks.values_mut() {
            track.best = track.score.map(&as_best);
        }
    }

    /// The first failing check that has been better than it is.
    pub(super) fn worse_than_best(&self) -> Option<(String, &Best)> {
        self.tracks.iter().find_map(|(id, track)| {
            let best = track.best.as_ref()?;
            (track.score? > best.score && Some(&best.tree) != self.trees.now.as_ref())
                .then(|| (id.clone(), best))
        })
    }
}

impl Step<'_> {
    /// `improved`: the checks with a new best.
    pub(super) fn judge_progress(
        &mut self,
        slug: &str,
        built: &Built,
        mut scores: Vec<ScoreChange>,
        improved: &[String],
    ) -> Advance {
        let state = &*self.state;
        let Some(task) = state.task(slug) else {
            return Advance::default();
        };
        let mut targets = state.targets(task);
        // A builder that chooses its own commands could choose an easier one each time.
        targets.extend(state.has_verify(task).then(|| slug.to_owned()));
        let passes = state.failed_verify(task).is_empty();
        let may_gain = !matches!(task.origin(), Origin::Polish | Origin::Experiment);
        let repeats = state.repeats_a_tree(built.turn);
        let broke = scores.iter().any(ScoreChange::broke);
        let is_best = !repeats && !broke && improved.iter().any(|id| targets.contains(id));

        let is_target = |it: &ScoreChange| targets.contains(&it.id) || it.id == slug;
        scores.retain(|it| it.before != it.after || (is_target(it) && it.after != Reading::Pass));
        scores.sort_by_key(|it| !is_target(it));
        scores.truncate(SCORES_A_TURN);
        let is_worse = |it: &ScoreChange| is_target(it) && it.trend() == Some(Ordering::Greater);
        let result = match () {
            () if broke => BuildResult::Broke,
            () if passes && !built.is_unfinished => BuildResult::Passed,
            () if is_best => BuildResult::Gained,
            () if built.is_unfinished => BuildResult::Unfinished,
            () if repeats => BuildResult::Repeated,
            () if scores.iter().any(is_worse) => BuildResult::Worse,
            () => BuildResult::Failed,
        };
        // A task that is done at the first try needs no gain, and so spends none.
        let is_of_use = result != BuildResult::Passed || state.progress.round > 0;
        let gained = may_gain && is_best && is_of_use && self.gain(slug, &scores, improved);
        self.state.take_in_hand(slug).owes_round = built.is_unfinished && !gained;
        if let Some(record) = self.state.turns.get_mut(&built.turn) {
            record.judgement = Some(Judgement { result, scores });
            if built.is_unfinished {
                let (task, left) = (slug.to_owned(), record.left.clone());
                self.log(Fact::Unfinished { task, left });
            }
        }
        Advance {
            gained,
            goes_on: built.is_unfinished || (gained && !passes),
        }
    }

    /// Starts the round and the stalls afresh, if `progress-rounds` allows it once more.
    fn gain(&mut self, slug: &str, scores: &[ScoreChange], improved: &[String]) -> bool {
        let state = &mut *self.state;
        let Some(most) = state.pin.progress_rounds.filter(|&most| state.gains < most) else {
            return false;
        };
        state.gains += 1;
        state.progress.round = 0;
        for entry in &mut state.progress.ledger {
            entry.stalls = 0;
        }
        let mut better = scores.iter().filter(|it| improved.contains(&it.id));
        let fact = Fact::Gained {
            task: slug.to_owned(),
            scores: better.join("; "),
            nth: state.gains,
            most,
        };
        self.log(fact);
        true
    }

    /// Returns the wall, if an unfinished task needs a round and there is none.
    pub(super) fn spend_owed_round(&mut self) -> Option<Wall> {
        let state = &mut *self.state;
        let has_rounds_left = state.has_rounds_left();
        let in_hand = state.in_hand.as_mut().filter(|it| it.owes_round)?;
        if !has_rounds_left {
            return Some(Cause::RoundsSpent(0).because(&state.last_account()));
        }
        in_hand.owes_round = false;
        state.progress.round += 1;
        None
    }
}
