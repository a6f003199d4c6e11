//! The values of the prompts' placeholders.

use itertools::Itertools;

use crate::base::markdown::span;
use crate::base::text;
use crate::check::Check;
use crate::contract::Standing;
use crate::engine::state::{Finding, FindingState, State, Work};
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
        let protected = scope.protect.iter().chain(&state.guard.sealed_tests);
        let classes = scope
            .safety
            .classes
            .iter()
            .map(|class| match safety::meaning(class) {
                Some(meaning) => format!("{} ({meaning})", span(class)),
                None => span(class),
            });
        let mut halts = classes.chain(scope.safety.patterns.iter().map(|it| span(it)));
        // That line bounds what a planner may add. A task that the person approved is within it.
        let mut notes = scope.notes.clone();
        notes.retain(|note| *work == Work::Plan || !note.starts_with("fix-forward"));
        vec![
            ("goal", self.goal()),
            ("checks", self.checks()),
            ("scope", bullets(&notes)),
            ("paths", spans(&scope.paths)),
            ("protected", spans(protected)),
            ("always_halt", text::clip(&halts.join(", "), LIST_BYTES)),
            ("allowed", spans(&scope.safety.allowed)),
            ("decisions", bullets(&state.pin.decisions)),
            (
                "charter",
                text::ends(&text::plain(&state.drive.rules.charter), CHARTER_BYTES),
            ),
            ("notes", state.notes.iter().join("\n\n")),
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
        let only = |holds: bool, text: &str| if holds { text } else { "" }.to_owned();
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
            (
                "verify",
                only(has_verify || *work == Work::Plan, &self.verify()),
            ),
            ("chosen", only(!has_verify, &self.verify())),
            ("unverified", only(!has_verify, &slug)),
            ("tdd", only(tdd, "on")),
            ("evidence", evidence.join("\n\n")),
            ("failing", text::clip(&focus.join(", "), LIST_BYTES)),
            ("newly_red", self.newly_red()),
            ("satisfy_both", self.satisfy_both()),
            ("round", state.progress.round.saturating_add(1).to_string()),
            ("cap", state.pin.cap.to_string()),
            ("files", self.files()),
            ("settled", self.settled_findings()),
            ("slug", slug),
        ];
        let repair = repair.map(|it| format!("{}\n{}", it.title, bullets(&it.steps)));
        let wall = state.walls.pending.first();
        let optional = [
            ("task", brief),
            ("repair", repair),
            ("complaint", state.drive.retries.complaint.clone()),
            ("wall", wall.map(|it| it.line.to_string())),
            ("question", question.map(|it| it.reason.clone())),
            ("proposal", question.and_then(|it| it.proposal.clone())),
            ("finding", self.finding(work)),
        ];
        values.extend(optional.map(|(key, value)| (key, value.unwrap_or_default())));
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
        lines.chain(more).join("\n")
    }

    fn verify(&self) -> String {
        let Some(task) = self.task else {
            return String::new();
        };
        let targets = self.state.targets(task).into_iter();
        let named = targets.filter_map(|id| self.state.pin.check(&id).cloned());
        let checks = named.chain(self.state.own_checks(task)).take(CHECKS);
        let line = |check: Check| match self.state.pin.check(&check.id) {
            Some(_) => format!("- {}, above\n", check.id),
            None => format!("- {}\n", describe(&check)),
        };
        checks.map(line).collect()
    }

    /// The ledger entries whose evidence this work needs, the most telling first.
    fn focus(&self, work: &Work) -> Vec<String> {
        let state = self.state;
        let own = self.task.iter().flat_map(|task| state.failed_verify(task));
        let newly_red = |id: &String| {
            state
                .tracks
                .get(id)
                .is_some_and(|it| it.broken_by.is_some())
        };
        let mut ids = own.collect_vec();
        for id in state.failing() {
            if (newly_red(&id) || !matches!(work, Work::Build(_))) && !ids.contains(&id) {
                ids.push(id);
            }
        }
        ids
    }

    fn evidence(&self, id: &str) -> String {
        let entry = self.state.entry(id).cloned().unwrap_or_default();
        let output = self.state.tracks.get(id).map_or("", |it| &it.excerpt);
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
        if let Some(reflection) = entry.reflection {
            parts.push(format!("Reflection: {}", text::clip(&reflection, 1000)));
        }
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
        let (flips, ledger) = (&self.state.regressions, &self.state.progress.ledger);
        let known = flips.iter().map(|flip| {
            format!(
                "{} and {}: {} was aimed at the first, and broke the second",
                flip.target, flip.broke, flip.attempt
            )
        });
        // From the files alone, only the count is known.
        let counted = ledger
            .iter()
            .filter(|it| it.regressed > 0 && flips.iter().all(|flip| flip.broke != it.id))
            .map(|it| it.id.clone() + " and the check being fixed: an earlier fix broke it");
        bullets(&known.chain(counted).collect_vec())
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
        use FindingState::{Deferred, Minor, Refuted, Undone};
        let findings = self.state.reviews.findings.iter();
        let settled = findings.filter(|it| {
            it.doubted.is_none() && matches!(it.state, Refuted | Minor | Deferred | Undone)
        });
        bullets(&settled.map(Finding::headline).collect_vec())
    }

    fn finding(&self, work: &Work) -> Option<String> {
        let Work::Refute(index) = work else {
            return None;
        };
        let finding = self.state.reviews.findings.get(*index)?;
        Some(fenced(&format!(
            "{}\n{}",
            finding.headline(),
            finding.scenario
        )))
    }
}

fn spans<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    let spans = items.into_iter().map(|item| span(item)).join(", ");
    text::clip(&spans, LIST_BYTES)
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
