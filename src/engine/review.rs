//! Findings, and the review gate, which can withhold "done" and never grant it.

use itertools::Itertools;

use super::cause::Cause;
use super::state::{Attempt, GATE, Reviews, Work};
use super::{Fact, Finding, FindingState, Move, State, Step};
use crate::base::text;
use crate::contract::Severity;
use crate::task::{Draft, Origin};
use crate::turn::reply::{Claim, Proposal, Refute, Review};

const CLAIMS_A_REVIEW: usize = 10;

impl Reviews {
    pub(super) fn in_state(&self, state: &FindingState) -> impl Iterator<Item = usize> {
        let all = self.findings.iter().enumerate();
        all.filter(move |(_, finding)| finding.state == *state)
            .map(|(index, _)| index)
    }

    /// A separate turn tries to refute each claim.
    pub(super) fn next_refutation(&self) -> Option<Move> {
        self.in_state(&FindingState::Claimed)
            .next()
            .map(|index| Move::Turn(Work::Refute(index)))
    }
}

impl Finding {
    pub fn place(&self) -> String {
        self.line
            .map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    pub(super) fn headline(&self) -> String {
        format!("{}: {}", self.place(), self.summary)
    }

    pub(super) fn proposal(&self) -> Proposal {
        let step = format!(
            "Mend this at {}: {} How it shows: {}",
            self.place(),
            self.summary,
            self.scenario
        );
        Proposal {
            title: self.summary.clone(),
            steps: vec![step],
            paths: vec![self.file.clone()],
            ..Proposal::default()
        }
    }
}

impl State {
    fn fix_for(&self, finding: &Finding) -> Draft {
        let proposal = finding.proposal();
        Draft {
            goal: format!(
                "Mend a confirmed {} finding, and keep every check green",
                finding.lens
            ),
            steps: proposal.steps,
            paths: proposal.paths,
            ..self.draft_under_all_checks(text::clip(&proposal.title, 120))
        }
    }
}

impl Step<'_> {
    pub(super) fn review_gate(&mut self) -> Option<Move> {
        self.state.pin.review?;
        let reviews = &self.state.reviews;
        if let Some(next) = reviews.next_refutation() {
            return Some(next);
        }
        let confirmed: Vec<_> = reviews.in_state(&FindingState::Confirmed).collect();
        if confirmed.is_empty() {
            return (!reviews.reviewed).then(|| Move::Turn(Work::Review(GATE.to_owned())));
        }

        let findings = || confirmed.iter().map(|&index| &reviews.findings[index]);
        if !self.state.has_rounds_left() {
            let account = findings().map(Finding::headline).join("\n");
            let cause = Cause::RoundsSpent(confirmed.len());
            return Some(Move::Wall(cause.because(&account)));
        }
        if let Some(wall) =
            findings().find_map(|finding| self.state.gate(&finding.proposal()).err())
        {
            // The reviewer is asked afresh after the wall, and so sees what the person decided.
            let reviews = &mut self.state.reviews;
            reviews
                .findings
                .retain(|it| it.state != FindingState::Confirmed);
            reviews.reviewed = false;
            return Some(Move::Wall(*wall));
        }
        self.state.progress.round += 1;
        let queue = |index| self.queue_fix(index, Origin::Review);
        let first = confirmed.into_iter().map(queue).min()?;
        Some(Move::Turn(Work::Build(first)))
    }

    pub(super) fn queue_fix(&mut self, index: usize, origin: Origin) -> String {
        let draft = self.state.fix_for(&self.state.reviews.findings[index]);
        let slug = self.add_task(&draft, origin);
        if origin == Origin::Review {
            self.announce(
                &Attempt {
                    label: slug.clone(),
                    targets: Vec::new(),
                },
                &draft.title,
            );
        }
        self.state.reviews.findings[index].state = FindingState::Queued { task: slug.clone() };
        slug
    }

    pub(super) fn take_review(&mut self, lens: &str, review: Review) {
        let is_gate = lens == GATE;
        let reviews = &mut self.state.reviews;
        if is_gate {
            reviews.reviewed = true;
        } else {
            reviews.polish.lenses_done += 1;
        }
        let findings = review.findings.iter().map(|claim| finding(lens, claim));
        let gravest_first = findings.sorted_by_key(|it| std::cmp::Reverse(it.severity));
        let floor = self.state.pin.review.filter(|_| is_gate);
        for mut finding in gravest_first.take(CLAIMS_A_REVIEW) {
            // At the gate, a fault that its fix did not mend may be reported again.
            let settled = |old: &&Finding| {
                !is_gate
                    || matches!(old.state, FindingState::Refuted | FindingState::Minor)
                    || (old.state == FindingState::Deferred && old.public_contract)
            };
            let mut known = self.state.reviews.findings.iter().filter(settled);
            if known.any(|old| old.file == finding.file && old.summary == finding.summary) {
                continue;
            }
            if floor.is_some_and(|floor| finding.severity < floor) {
                finding.state = FindingState::Minor;
            }
            self.state.reviews.findings.push(finding);
        }
    }

    pub(super) fn take_refutation(&mut self, index: usize, reply: &Refute) {
        let Some(finding) = self.state.reviews.findings.get_mut(index) else {
            return;
        };
        finding.public_contract |= reply.public_contract;
        let state = match reply.confirmed {
            false => FindingState::Refuted,
            true if finding.optional && finding.lens != GATE => FindingState::Minor,
            true if finding.public_contract => FindingState::Deferred,
            true => FindingState::Confirmed,
        };
        self.move_finding(index, state);
    }

    pub(super) fn move_finding(&mut self, index: usize, state: FindingState) {
        let finding = &mut self.state.reviews.findings[index];
        if finding.doubted.is_some() {
            finding.state = state;
            return self.log_doubt(index);
        }
        let name = match state {
            FindingState::Claimed => "claimed",
            FindingState::Refuted => "refuted",
            FindingState::Minor => "optional",
            FindingState::Deferred => "left to you",
            FindingState::Confirmed | FindingState::Queued { .. } => "confirmed",
            FindingState::Fixed => "fixed",
            FindingState::Undone => "undone",
            FindingState::Accepted => "accepted",
        };
        finding.state = state;
        let fact = Fact::Finding {
            place: finding.place(),
            state: name.to_owned(),
            summary: finding.summary.clone(),
        };
        self.log(fact);
    }

    /// A doubt is left open: only a search can tell that one is mended.
    pub(super) fn close_finding(&mut self, slug: &str, state: FindingState) {
        let task = slug.to_owned();
        let queued = FindingState::Queued { task };
        let mut findings = self.state.reviews.findings.iter();
        if let Some(index) = findings.position(|it| it.state == queued && it.doubted.is_none()) {
            self.move_finding(index, state);
        }
    }
}

fn finding(lens: &str, claim: &Claim) -> Finding {
    Finding {
        lens: lens.to_owned(),
        file: text::line(&claim.file, 200),
        line: claim.line,
        // A severity that is not understood must not slip under the floor.
        severity: match claim.severity.trim().to_lowercase().as_str() {
            "minor" | "low" | "nit" => Severity::Minor,
            "important" | "medium" | "med" => Severity::Important,
            _ => Severity::Critical,
        },
        summary: text::line(&claim.summary, 300),
        scenario: text::line(&claim.scenario, 600),
        optional: claim.optional,
        public_contract: claim.public_contract,
        state: FindingState::Claimed,
        doubted: None,
    }
}
