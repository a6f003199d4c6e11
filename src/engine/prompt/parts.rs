//! The values of the prompts' placeholders.

use crate::base::markdown::span;
use crate::base::text;
use crate::check::Check;
use crate::contract::Standing;
use crate::engine::state::{FindingState, State, Work};
use crate::shell::safety;
use crate::task::Task;
use crate::turn::template::fenced;

const CHECKS: usize = 40;
const EVIDENCE: usize = 6;
const LIST_BYTES: usize = 6_000;
const PLAN_BYTES: usize = 16_000;
const CHARTER_BYTES: usize = 24_000;

pub type Values = Vec<(&'static str, String)>;

pub struct Parts<'a> {
    pub state: &'a State,
    pub task: Option<&'a Task>,
}

impl Parts<'_> {
    /// What every role is told.
    pub fn context(&self, work: &Work) -> Values {
        let (state, scope) = (self.state, &self.state.pin.scope);
        let spans = |items: &[String]| {
            text::clip(
                &items
                    .iter()
                    .map(|item| span(item))
                    .collect::<Vec<_>>()
                    .join(", "),
                LIST_BYTES,
            )
        };
        let protected: Vec<_> = scope
            .protect
            .iter()
            .chain(&state.guard.sealed_tests)
            .cloned()
            .collect();
        let classes = scope
            .safety
            .classes
            .iter()
            .map(|class| match safety::meaning(class) {
                Some(meaning) => format!("{} ({meaning})", span(class)),
                None => span(class),
            });
        let halts = Vec::from_iter(classes.chain(scope.safety.patterns.iter().map(|it| span(it))));
        // That line bounds what a planner may add. A task that the person approved is within it.
        let mut notes = scope.notes.clone();
        notes.retain(|note| *work == Work::Plan || !note.starts_with("fix-forward"));
        vec![
            ("goal", self.goal()),
            ("checks", self.checks()),
            ("scope", bullets(&notes)),
            ("paths", spans(&scope.paths)),
            ("protected", spans(&protected)),
            ("always_halt", text::clip(&halts.join(", "), LIST_BYTES)),
            ("allowed", spans(&scope.safety.allowed)),
            ("decisions", bullets(&state.pin.decisions)),
            (
                "charter",
                text::ends(&text::plain(&state.drive.rules.charter), CHARTER_BYTES),
            ),
            (
                "notes",
                Vec::from_iter(state.notes.iter().map(ToString::to_string)).join("\n\n"),
            ),
        ]
    }

    /// The spec is a part of the goal, so that a project's own prompts give it too.
    fn goal(&self) -> String {
        let goal = text::line(&self.state.pin.goal, 2000);
        match text::plain(&self.state.pin.spec).as_str() {
            "" => goal,
            spec => format!("{goal}\n\nIn full, as the person gave it:\n<spec>\n{spec}\n</spec>"),
        }
    }

    pub fn work(&self, work: &Work) -> Values {
        let state = self.state;
        let plan = self.task.and_then(|task| task.plan.as_ref());
        let repair = self.task.and_then(|task| state.repair_of(task));
        let tdd = plan
            .and_then(|plan| plan.tdd())
            .unwrap_or(state.drive.rules.forge.tdd);
        let has_verify = self.task.is_some_and(|task| state.has_verify(task));
        let slug = self.task.map(|task| task.slug.clone()).unwrap_or_default();
        let only = |holds: bool, text: &str| {
            if holds {
                text.to_owned()
            } else {
                String::new()
            }
        };
        let question = state.ladder.consulting.as_ref();
        let focus = self.focus(work);
        let brief = plan.map(|plan| match plan.brief(&state.pin.goal) {
            brief if brief.is_empty() => "Reach the goal above.".to_owned(),
            brief => text::ends(&text::plain(&brief), PLAN_BYTES),
        });
        let mut evidence = Vec::from_iter(focus.iter().take(EVIDENCE).map(|id| self.evidence(id)));
        let tried = Some(self.already_tried(&focus)).filter(|it| !it.is_empty());
        evidence.extend(tried.map(|tried| format!("### Already tried\n{tried}")));
        let mut values = vec![
            ("task", brief.unwrap_or_default()),
            (
                "verify",
                only(has_verify || *work == Work::Plan, &self.verify()),
            ),
            ("chosen", only(!has_verify, &self.verify())),
            ("unverified", only(!has_verify, &slug)),
            ("tdd", only(tdd, "on")),
            (
                "repair",
                repair
                    .map(|repair| format!("{}\n{}", repair.title, bullets(&repair.steps)))
                    .unwrap_or_default(),
            ),
            ("evidence", evidence.join("\n\n")),
            ("failing", text::clip(&focus.join(", "), LIST_BYTES)),
            ("newly_red", self.newly_red()),
            ("satisfy_both", self.satisfy_both()),
            ("round", state.progress.round.saturating_add(1).to_string()),
            ("cap", state.pin.cap.to_string()),
            (
                "complaint",
                state.drive.retries.complaint.clone().unwrap_or_default(),
            ),
            (
                "wall",
                state
                    .walls
                    .pending
                    .first()
                    .map(|wall| wall.line.to_string())
                    .unwrap_or_default(),
            ),
            (
                "question",
                question
                    .map(|question| question.reason.clone())
                    .unwrap_or_default(),
            ),
            (
                "proposal",
                question
                    .and_then(|question| question.proposal.clone())
                    .unwrap_or_default(),
            ),
            ("files", self.files()),
            ("settled", self.settled_findings()),
            ("finding", self.finding(work)),
            ("slug", slug),
        ];
        values.extend(self.hand_off(&focus));
        values
    }

    /// The contract's checks, the red ones first if there are too many to list.
    fn checks(&self) -> String {
        let mut checks: Vec<_> = self.state.pin.checks.iter().collect();
        let left_out = checks.len().saturating_sub(CHECKS);
        if left_out > 0 {
            checks.sort_by_key(|check| self.state.standing(&check.id) == Standing::Pass);
        }
        let lines = checks.into_iter().take(CHECKS).map(|check| {
            let standing = match (self.state.standing(&check.id), check.probe()) {
                (_, None) => "a person judges it",
                (Standing::Pass, _) => "passing",
                (Standing::Fail, _) => "FAILING",
                (Standing::NotRun, _) => "not run",
            };
            format!("- {} ({standing}): {}", check.id, describe(check))
        });
        let more = (left_out > 0).then(|| format!("- and {left_out} more, in `loop.md`"));
        lines.chain(more).collect::<Vec<_>>().join("\n")
    }

    fn verify(&self) -> String {
        let Some(task) = self.task else {
            return String::new();
        };
        let named = self
            .state
            .targets(task)
            .into_iter()
            .filter_map(|id| self.state.pin.check(&id).cloned());
        let checks = named.chain(self.state.own_checks(task)).take(CHECKS);
        let line = |check: Check| match self.state.pin.check(&check.id) {
            Some(_) => format!("- {}, above\n", check.id),
            None => format!("- {}\n", describe(&check)),
        };
        checks.map(line).collect()
    }

    /// The ledger entries whose evidence this work needs, the most telling first.
    fn focus(&self, work: &Work) -> Vec<String> {
        let mut ids = self
            .task
            .map(|task| self.state.failed_verify(task))
            .unwrap_or_default();
        let is_build = matches!(work, Work::Build(_));
        for id in self.state.failing() {
            let newly_red = self
                .state
                .tracks
                .get(&id)
                .is_some_and(|track| track.broken_by.is_some());
            if (newly_red || !is_build) && !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    }

    fn evidence(&self, id: &str) -> String {
        let (entry, track) = (
            self.state.entry(id).cloned().unwrap_or_default(),
            self.state.tracks.get(id),
        );
        let output = track.map_or("", |track| &track.excerpt);
        let headline = entry.evidence.unwrap_or_default();
        let data = if output.contains(&headline) {
            output.to_owned()
        } else {
            format!("{headline}\n{output}")
        };
        let mut parts = vec![format!("### {id}"), fenced(&data)];

        if entry.stalls > 0 {
            parts.push(
                "The last attempt changed nothing here that had not been seen before. One more like it stops the loop."
                    .to_owned(),
            );
        }
        parts.extend(
            entry
                .reflection
                .map(|reflection| format!("Reflection: {}", text::clip(&reflection, 1000))),
        );
        parts.retain(|part| !part.is_empty());
        parts.join("\n")
    }

    fn newly_red(&self) -> String {
        let broken =
            self.state.tracks.iter().filter_map(|(id, track)| {
                Some(format!("{id}, since {}", track.broken_by.as_ref()?))
            });
        bullets(&broken.collect::<Vec<_>>())
    }

    fn satisfy_both(&self) -> String {
        let flips = self.state.regressions.iter().map(|flip| {
            format!(
                "{} and {}: {} was aimed at the first, and broke the second",
                flip.target, flip.broke, flip.attempt
            )
        });
        let mut flips: Vec<_> = flips.collect();
        // From the files alone, only the count is known.
        let counted = self
            .state
            .progress
            .ledger
            .iter()
            .filter(|entry| entry.regressed > 0);
        let counted = counted.filter(|entry| {
            self.state
                .regressions
                .iter()
                .all(|flip| flip.broke != entry.id)
        });
        flips.extend(counted.map(|entry| {
            format!(
                "{} and the check being fixed: an earlier fix broke it",
                entry.id
            )
        }));
        bullets(&flips)
    }

    /// What a reviewer is to look at: polish's paths, or what the loop has changed.
    fn files(&self) -> String {
        let mut paths = match &self.state.pin.polish {
            Some(polish) if polish.paths.is_empty() => vec!["the whole project".to_owned()],
            Some(polish) => polish.paths.clone(),
            None => self.state.trees.changed_files.iter().cloned().collect(),
        };
        paths.truncate(200);
        bullets(&paths)
    }

    fn settled_findings(&self) -> String {
        let findings = self
            .state
            .reviews
            .findings
            .iter()
            .filter(|it| it.doubted.is_none());
        let settled = findings.filter(|finding| {
            matches!(
                finding.state,
                FindingState::Refuted
                    | FindingState::Minor
                    | FindingState::Deferred
                    | FindingState::Undone
            )
        });
        bullets(
            &settled
                .map(|finding| format!("{}: {}", finding.place(), finding.summary))
                .collect::<Vec<_>>(),
        )
    }

    fn finding(&self, work: &Work) -> String {
        let finding = match work {
            Work::Refute(index) => self.state.reviews.findings.get(*index),
            _ => None,
        };
        finding
            .map(|finding| {
                fenced(&format!(
                    "{}: {}\n{}",
                    finding.place(),
                    finding.summary,
                    finding.scenario
                ))
            })
            .unwrap_or_default()
    }
}

fn describe(check: &Check) -> String {
    text::clip(
        &text::plain(&check.for_the_agent()).replace('\n', "\n  "),
        800,
    )
}

/// A Markdown list of the latest items that fit.
pub fn bullets(items: &[String]) -> String {
    let mut room = LIST_BYTES;
    let lines = items
        .iter()
        .rev()
        .map(|item| format!("- {}", text::line(item, 1000)));
    let fitting = lines.map_while(|line| {
        room = room.checked_sub(line.len())?;
        Some(line)
    });
    let mut lines: Vec<_> = fitting.collect();
    lines.reverse();
    lines.join("\n")
}
