//! What a turn is told of those before it. loopui chooses, and the size is fixed.

use std::cmp::Ordering;

use itertools::Itertools;

use super::parts::{Parts, Values, bullets};
use crate::base::text;
use crate::check::Direction;
use crate::engine::state::{BuildResult, Experiment, ScoreChange, TurnRecord};
use crate::task::{Place, Task};

const BUILDS: usize = 6;
const FILES: usize = 6;
const EXPERIMENTS: usize = 30;
/// On each side of a list's item.
const NEIGHBOURS: usize = 4;

impl Parts<'_> {
    /// `focus`: the checks that the turn is about.
    pub fn hand_off(&self, focus: &[String]) -> Values {
        let state = self.state;
        let last = state.builds().rfind(|it| it.ended.is_some());
        let said = last.iter().flat_map(|it| {
            [
                ("", &it.summary),
                ("Left to do: ", &it.left),
                ("Caveats: ", &it.caveats),
            ]
        });
        let said =
            said.filter(|(_, words)| !words.is_empty() && !words.starts_with("unfinished: "));
        let said = said
            .map(|(lead, words)| format!("{lead}{words}"))
            .join("\n");

        let judged = self
            .tried(focus)
            .next_back()
            .and_then(|it| it.judgement.as_ref());
        let is_better = |it: &ScoreChange| it.trend() == Some(Ordering::Less);
        let is_stalled = focus
            .iter()
            .filter_map(|id| state.entry(id))
            .any(|it| it.stalls > 0);
        let advice = judged.map_or("", |it| match it.result {
            BuildResult::Passed => "",
            BuildResult::Unfinished => "The last build left this task unfinished. Go on from where it stopped.",
            BuildResult::Gained => "The last approach is working. Keep to it, and take it as far as you can in one turn.",
            BuildResult::Failed if it.scores.iter().any(is_better) => "The last build won back some ground. Keep to what worked in it.",
            // With no score, only the planner can tell whether new evidence is better.
            BuildResult::Failed if !is_stalled && it.scores.iter().all(|it| it.trend().is_none()) => "",
            BuildResult::Broke => "The last build broke a check. Keep what it gained, and mend that.",
            _ => "The last build did not help. Take an approach that differs in substance from those tried.",
        });
        let worse = state.worse_than_best().map(|(id, best)| {
            let when = match best.turn {
                0 => "before the first turn".to_owned(),
                turn => format!("after turn {turn}"),
            };
            format!(
                "{id} is at {}, and was at its best {when}: {}",
                state.reading(&id),
                best.score
            )
        });
        vec![
            ("last_summary", said),
            ("advice", advice.to_owned()),
            ("worse", worse.unwrap_or_default()),
            ("ground_rules", state.list_items.opening.clone()),
            ("neighbours", self.neighbours()),
            ("experiments", self.experiments()),
            ("measure", self.measure()),
        ]
    }

    /// The judged builds of this task, and those of others that bore on these checks.
    fn tried<'a>(&'a self, focus: &'a [String]) -> impl DoubleEndedIterator<Item = &'a TurnRecord> {
        self.state.builds().filter(move |turn| {
            let is_own = self
                .task
                .is_some_and(|task| turn.task.as_ref() == Some(&task.slug));
            let bears = |it: &ScoreChange| focus.contains(&it.id);
            (turn.judgement.as_ref()).is_some_and(|it| is_own || it.scores.iter().any(bears))
        })
    }

    /// Each with its files and its scores. Of attempts made elsewhere, the ledger has only names.
    pub fn already_tried(&self, focus: &[String]) -> String {
        let state = self.state;
        let in_hand = self
            .task
            .and_then(|task| state.attempt(task))
            .map(|it| it.label);
        let is_recorded =
            |label: &String| state.builds().any(|it| it.attempt.as_ref() == Some(label));
        let is_planned = |label: &String| {
            state
                .open_tasks()
                .any(|task| task.slug == *label && task.run.is_none())
        };
        let labels = focus
            .iter()
            .filter_map(|id| state.entry(id))
            .flat_map(|it| &it.tried);
        let labels = labels.filter(|it| {
            !is_recorded(it)
                && !is_planned(it)
                && (state.failed_task().is_some() || Some(*it) != in_hand.as_ref())
        });
        let mut lines: Vec<_> = labels.dedup().cloned().collect();
        lines.extend(self.tried(focus).map(|turn| self.build(turn)));
        bullets(&lines[lines.len().saturating_sub(BUILDS)..])
    }

    fn build(&self, turn: &TurnRecord) -> String {
        let mut approaches = self.state.tracks.values().flat_map(|it| &it.approaches);
        let name = match approaches.find(|(label, _)| Some(label) == turn.attempt.as_ref()) {
            Some((label, title)) => format!(", {label}: {title}"),
            None => (turn.attempt.as_ref().or(turn.task.as_ref()))
                .map_or(String::new(), |it| format!(", {it}")),
        };
        let named = turn.changes.iter().take(FILES);
        let mut files = named.map(|it| text::line(&it.path, 80)).collect_vec();
        if turn.files_changed > FILES {
            files.push(format!("{} more", turn.files_changed - FILES));
        }
        let files = match files.is_empty() {
            true => "no file".to_owned(),
            false => files.join(", "),
        };
        let scores = turn.judgement.iter().flat_map(|it| &it.scores);
        let scores: String = scores.map(|score| format!(" {score}.")).collect();
        format!("Turn {}{name}. Changed {files}.{scores}", turn.number)
    }

    fn neighbours(&self) -> String {
        let is_item = |task: &&Task| {
            task.plan
                .as_ref()
                .is_some_and(|it| it.list_item().is_some())
        };
        let items = Vec::from_iter(self.state.tasks.members.iter().filter(is_item));
        let at = self
            .task
            .and_then(|task| items.iter().position(|it| it.slug == task.slug));
        let Some(at) = at.filter(|_| items.len() > 1) else {
            return String::new();
        };
        let around = items
            .iter()
            .enumerate()
            .filter(|(index, _)| index.abs_diff(at) <= NEIGHBOURS);
        let line = |(index, task): (usize, &&Task)| {
            let place = match task.place {
                _ if index == at => "yours",
                Place::Sealed { .. } => "done",
                Place::Dropped | Place::Missing => "left out",
                Place::Backlog | Place::Active => "later",
            };
            Some(format!("({place}) {}", task.plan.as_ref()?.title()))
        };
        bullets(&Vec::from_iter(around.filter_map(line)))
    }

    fn experiments(&self) -> String {
        let all = &self.state.experiments.0;
        let latest = all[all.len().saturating_sub(EXPERIMENTS)..].iter();
        let line = |it: &Experiment| {
            let turn = self.state.turns.get(&it.turn).into_iter();
            let files = Vec::from_iter(turn.flat_map(|it| &it.changes).map(|it| &it.path));
            let files = if files.is_empty() {
                String::new()
            } else {
                format!(" It changed {}.", text::listed(files))
            };
            format!("Turn {}: {it}.{files} {}", it.turn, it.summary)
        };
        bullets(&Vec::from_iter(latest.map(line)))
    }

    fn measure(&self) -> String {
        let Some((check, direction)) = self.state.pin.measure() else {
            return String::new();
        };
        let last_run = || self.state.entry(&check.id)?.evidence.clone();
        let best = self.state.experiments.best();
        let now = best.map(|it| it.to_string()).or_else(last_run);
        let better = match direction {
            Direction::Lowest => "lower",
            Direction::Highest => "higher",
        };
        format!(
            "{} prints it, and {better} is better. It stands at {}.",
            check.id,
            now.unwrap_or_default()
        )
    }
}
