//! A round: the planner's proposals pass the gate, and become a repair or new members.

use std::sync::Arc;

use super::build::{Attempt, Repair};
use super::obstacle::Obstacle;
use super::scope::{Paths, normalise};
use super::{Fact, State, Step};
use crate::base::text;
use crate::contract::WallKind;
use crate::task::{Draft, Origin, Verified};
use crate::turn::reply::{Plans, Proposal};

const TRIED_KEPT: usize = 50;
const APPROACHES_KEPT: usize = 6;
const STEPS: usize = 30;

impl State {
    /// Scope and safety, for any work that no person approved.
    pub(super) fn gate(&self, proposal: &Proposal) -> Result<(), Box<Obstacle>> {
        let title = text::line(&proposal.title, 120);
        let plan = format!(
            "The plan: {title}\n{}",
            proposal
                .steps
                .iter()
                .map(|step| format!("- {step}\n"))
                .collect::<String>()
        );
        let fork = |detail: String| Obstacle {
            question: Some(detail.clone()),
            ..Obstacle::new(WallKind::Fork, &detail).because(&plan)
        };
        if proposal.in_scope == Some(false) {
            return Err(fork(format!("the fix is out of scope: {title}")).into());
        }

        let scope = Paths::new(&self.pin.scope.paths);
        let paths: Vec<_> = proposal
            .paths
            .iter()
            .map(|path| normalise(path, &self.drive.rules.root).ok_or(path))
            .collect();
        let beside: Vec<_> = paths.iter().flatten().map(String::as_str).collect();
        if let Some(path) = beside.iter().find(|path| self.is_protected(path)) {
            return Err(Obstacle {
                outside: vec![(*path).to_owned()],
                ..fork(format!("the plan changes {path}, which is protected"))
            }
            .into());
        }
        if let Some(Err(path)) = paths.iter().find(|path| path.is_err()) {
            return Err(fork(format!("the plan changes {path}, outside the project")).into());
        }
        let outside = beside
            .iter()
            .filter(|path| !path.is_empty() && !scope.allow_planned(path, &beside));
        let outside: Vec<_> = outside.map(|path| text::line(path, 200)).collect();
        if !outside.is_empty() {
            let detail = format!("the plan changes {}, outside the scope", outside.join(", "));
            return Err(Obstacle {
                outside,
                ..fork(detail)
            }
            .into());
        }

        let policy = &self.pin.scope.safety;
        let danger = proposal
            .steps
            .iter()
            .chain([&proposal.title])
            .find_map(|step| policy.prose(step));
        match danger.or_else(|| {
            proposal
                .actions
                .iter()
                .find_map(|class| policy.declared(class))
        }) {
            Some(danger) => {
                let obstacle = Obstacle::safety(danger, "The plan");
                let account = format!(
                    "{}\n{plan}",
                    obstacle.account.as_deref().unwrap_or_default()
                );
                Err(obstacle.because(&account).into())
            }
            None => Ok(()),
        }
    }

    fn note_attempt(&mut self, attempt: &Attempt, title: &str) {
        for id in &attempt.targets {
            let tried = &mut self.entry_mut(id).tried;
            tried.push(attempt.label.clone());
            tried.drain(..tried.len().saturating_sub(TRIED_KEPT));
            let approaches = &mut self.track_mut(id).approaches;
            approaches.push((attempt.label.clone(), title.to_owned()));
            approaches.drain(..approaches.len().saturating_sub(APPROACHES_KEPT));
        }
    }
}

impl Step<'_> {
    /// The error says why the reply is unusable. A round is spent only once its plans have passed
    /// the gate, all of them.
    pub(super) fn take_plans(&mut self, reply: &Plans) -> Result<Option<Obstacle>, String> {
        let first = reply.plans.first().ok_or("`plans` is empty")?;
        if reply
            .plans
            .iter()
            .any(|plan| plan.title.trim().is_empty() && plan.steps.is_empty())
        {
            return Err("a plan has neither `title` nor `steps`".to_owned());
        }
        self.take_reflections(reply);
        let planned = match self.state.failed_task() {
            Some(task) => self.repair(task.slug.clone(), first),
            None => self.generate(&reply.plans),
        };
        Ok(planned.err().map(|obstacle| *obstacle))
    }

    pub(super) fn take_reflections(&mut self, reply: &Plans) {
        for (id, reflection) in &reply.reflections {
            let reflection = text::line(reflection, 600);
            let entry = self
                .state
                .progress
                .ledger
                .iter_mut()
                .find(|entry| entry.id.eq_ignore_ascii_case(id.trim()));
            if let Some(entry) = entry.filter(|_| !reflection.is_empty()) {
                entry.reflection = Some(reflection);
            }
        }
    }

    fn repair(&mut self, slug: String, proposal: &Proposal) -> Result<(), Box<Obstacle>> {
        let state = &mut *self.state;
        state.gate(proposal)?;
        state.progress.round += 1;
        let mut targets = state
            .task(&slug)
            .map(|task| state.failed_verify(task))
            .unwrap_or_default();
        // A task that another tool left failed has no evidence of ours yet.
        if targets.is_empty() {
            targets.push(slug.clone());
        }
        let attempt = Attempt {
            label: format!("{slug}-repair-r{}", state.progress.round),
            targets,
        };
        state.set_verified(&slug, Verified::Pending);
        if let Some(plan) = state.task_mut(&slug).and_then(|task| task.plan.as_mut()) {
            *plan = Arc::new(plan.repaired());
        }
        let Draft { title, steps, .. } = draft(proposal, &attempt.targets);
        self.announce(&attempt, &title);
        self.state.repair = Some(Repair {
            slug,
            attempt,
            title,
            steps,
        });
        Ok(())
    }

    fn generate(&mut self, proposals: &[Proposal]) -> Result<(), Box<Obstacle>> {
        let failing = self.state.failing();
        let mut unclaimed = failing.clone();
        let mut drafts = Vec::new();
        for proposal in proposals {
            let named = |id: &String| {
                proposal
                    .checks
                    .iter()
                    .any(|named| named.trim().eq_ignore_ascii_case(id))
            };
            if !failing.iter().any(named) {
                let detail = format!(
                    "the plan names no failing check: {}",
                    text::line(&proposal.title, 120)
                );
                return Err(Obstacle::new(WallKind::Fork, &detail)
                    .because(&proposal.steps.join("\n"))
                    .into());
            }
            self.state.gate(proposal)?;
            let targets: Vec<_> = unclaimed.extract_if(.., |id| named(id)).collect();
            if !targets.is_empty() {
                drafts.push(draft(proposal, &targets));
            }
        }
        self.state.progress.round += 1;
        for draft in drafts {
            let label = self.add_task(&draft, Origin::Replan);
            self.announce(
                &Attempt {
                    label,
                    targets: draft.verify,
                },
                &draft.title,
            );
        }
        Ok(())
    }

    pub(super) fn announce(&mut self, attempt: &Attempt, title: &str) {
        self.state.note_attempt(attempt, title);
        self.log(Fact::Planned {
            round: self.state.progress.round,
            cap: self.state.pin.cap,
            attempt: attempt.label.clone(),
            targets: attempt.targets.clone(),
            title: title.to_owned(),
        });
    }
}

fn draft(proposal: &Proposal, targets: &[String]) -> Draft {
    let goal = format!("Make {} pass", targets.join(", "));
    let lines = |texts: &[String], most| {
        texts
            .iter()
            .take(STEPS)
            .map(|line| text::line(line, most))
            .collect()
    };
    Draft {
        title: Some(text::line(&proposal.title, 120))
            .filter(|title| !title.is_empty())
            .unwrap_or_else(|| goal.clone()),
        goal,
        steps: lines(&proposal.steps, 800),
        paths: lines(&proposal.paths, 200),
        verify: targets.to_vec(),
        list_item: None,
    }
}
