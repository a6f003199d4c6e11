//! A round: the planner's proposals pass the gate, and become a repair or new members.

use std::sync::Arc;

use itertools::Itertools;

use super::cause::{Cause, Wall};
use super::scope::{Paths, normalise};
use super::state::{Attempt, Repair};
use super::{Fact, State, Step};
use crate::base::limits::keep_last;
use crate::base::text;
use crate::task::{Draft, Origin, Verified};
use crate::turn::reply::{Plans, Proposal};

const TRIED_KEPT: usize = 50;
const APPROACHES_KEPT: usize = 6;
const STEPS: usize = 30;

impl State {
    /// Scope and safety, for any work that no person approved.
    pub(super) fn gate(&self, proposal: &Proposal) -> Result<(), Box<Wall>> {
        let title = text::line(&proposal.title, 120);
        let steps = proposal.steps.iter().map(|step| format!("- {step}\n"));
        let plan = format!("The plan: {title}\n{}", steps.collect::<String>());
        let refuse = |why, paths| Err(Box::new(Cause::PlanRefused(why, paths).because(&plan)));
        if proposal.in_scope == Some(false) {
            return refuse(format!("the fix is out of scope: {title}"), Vec::new());
        }

        let scope = Paths::new(&self.pin.scope.paths);
        let paths: Vec<_> = proposal
            .paths
            .iter()
            .map(|path| normalise(path, &self.drive.rules.root).ok_or(path))
            .collect();
        let beside: Vec<_> = paths.iter().flatten().map(String::as_str).collect();
        if let Some(path) = beside.iter().find(|path| self.is_protected(path)) {
            let why = format!("the plan changes {path}, which is protected");
            return refuse(why, vec![(*path).to_owned()]);
        }
        if let Some(Err(path)) = paths.iter().find(|path| path.is_err()) {
            return refuse(
                format!("the plan changes {path}, outside the project"),
                Vec::new(),
            );
        }
        let outside = beside
            .iter()
            .filter(|path| !path.is_empty() && !scope.allow_planned(path, &beside));
        let outside: Vec<_> = outside.map(|path| text::line(path, 200)).collect();
        if !outside.is_empty() {
            let detail = format!("the plan changes {}, outside the scope", outside.join(", "));
            return refuse(detail, outside);
        }

        let policy = &self.pin.scope.safety;
        let mut prose = proposal.steps.iter().chain([&proposal.title]);
        let declared = || proposal.actions.iter().find_map(|it| policy.declared(it));
        match prose.find_map(|it| policy.prose(it)).or_else(declared) {
            Some(danger) => {
                let account = format!("The plan needs `{}`.\n{plan}", danger.action);
                Err(Box::new(Cause::Danger(danger).because(&account)))
            }
            None => Ok(()),
        }
    }

    fn note_attempt(&mut self, attempt: &Attempt, title: &str) {
        for id in &attempt.targets {
            let tried = &mut self.entry_mut(id).tried;
            tried.push(attempt.label.clone());
            keep_last(tried, TRIED_KEPT);
            let approaches = &mut self.track_mut(id).approaches;
            approaches.push((attempt.label.clone(), title.to_owned()));
            keep_last(approaches, APPROACHES_KEPT);
        }
    }
}

impl Step<'_> {
    /// The error says why the reply is unusable. A round is spent only once its plans have passed
    /// the gate, all of them.
    pub(super) fn take_plans(&mut self, reply: &Plans) -> Result<(), String> {
        let first = reply.plans.first().ok_or("`plans` is empty")?;
        let is_blank = |plan: &Proposal| plan.title.trim().is_empty() && plan.steps.is_empty();
        if reply.plans.iter().any(is_blank) {
            return Err("a plan has neither `title` nor `steps`".to_owned());
        }
        self.take_reflections(reply);
        let planned = match self.state.failed_task() {
            Some(task) => self.repair(task.slug.clone(), first),
            None => self.generate(&reply.plans),
        };
        if let Err(wall) = planned {
            self.state.walls.queue(*wall);
        }
        Ok(())
    }

    pub(super) fn take_reflections(&mut self, reply: &Plans) {
        for (id, reflection) in &reply.reflections {
            let reflection = text::line(reflection, 600);
            let mut ledger = self.state.progress.ledger.iter_mut();
            let entry = ledger.find(|entry| entry.id.eq_ignore_ascii_case(id.trim()));
            if let Some(entry) = entry.filter(|_| !reflection.is_empty()) {
                entry.reflection = Some(reflection);
            }
        }
    }

    fn repair(&mut self, slug: String, proposal: &Proposal) -> Result<(), Box<Wall>> {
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
        self.state.take_in_hand(&slug).repair = Some(Repair {
            attempt,
            title,
            steps,
        });
        Ok(())
    }

    fn generate(&mut self, proposals: &[Proposal]) -> Result<(), Box<Wall>> {
        let failing = self.state.failing();
        let mut unclaimed = failing.clone();
        let mut drafts = Vec::new();
        for proposal in proposals {
            let names = || proposal.checks.iter().map(|name| name.trim());
            let named = |id: &String| names().any(|name| name.eq_ignore_ascii_case(id));
            if !failing.iter().any(named) {
                let detail = format!(
                    "the plan names no failing check: {}",
                    text::line(&proposal.title, 120)
                );
                let cause = Cause::PlanRefused(detail, Vec::new());
                return Err(Box::new(cause.because(&proposal.steps.join("\n"))));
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
            let targets = draft.verify;
            self.announce(&Attempt { label, targets }, &draft.title);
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
        let first = texts.iter().take(STEPS);
        first.map(|line| text::line(line, most)).collect_vec()
    };
    Draft {
        title: Some(text::line(&proposal.title, 120))
            .filter(|title| !title.is_empty())
            .unwrap_or_else(|| goal.clone()),
        goal,
        steps: lines(&proposal.steps, 800),
        paths: lines(&proposal.paths, 200),
        verify: targets.to_vec(),
        ..Draft::default()
    }
}
