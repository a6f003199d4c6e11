//! The status as scripts read it. Fields may be added; none is ever changed or taken away.

use serde_json::{Value, json};

use super::{Activity, CheckRow, DoubtRow, Status};
use crate::base::Env;
use crate::check::Score;
use crate::task::{Origin, Place, Task};

impl Status {
    /// A check that reads a variable which `env` lacks is unbound.
    pub fn json(&self, env: &Env) -> Value {
        let terms = self.terms.as_ref();
        let until = match &self.activity {
            Some(Activity::Waiting { until, .. }) => Some(until),
            _ => None,
        };
        let remedies = self.remedies().into_iter();
        let remedies: Value = remedies
            .map(|it| json!({"id": it.act.id(), "label": it.label}))
            .collect();
        json!({
            "schema": 1,
            "state": self.state,
            "project": self.root.to_string_lossy(),
            "goal": terms.map(|terms| &terms.goal),
            "round": self.round,
            "cap": terms.map(|terms| terms.cap),
            "wall": self.wall.as_ref().map(|wall| json!({
                "kind": wall.line.name(), "detail": wall.line.detail(), "id": wall.id, "remedies": remedies,
            })),
            "pending_walls": self.pending_walls.iter().map(|it| it.line.to_string()).collect::<Value>(),
            "held": !self.held.is_empty(),
            "checks": self.checks.iter().map(|row| check(row, env)).collect::<Value>(),
            "tasks": self.tasks_as_listed().into_iter().map(task).collect::<Value>(),
            "gains": self.gains,
            "experiments": self.experiments.0.iter().map(|it| json!({
                "turn": it.turn, "kept": it.is_kept(),
                "figure": it.figures.map(|it| it.0), "against": it.figures.map(|it| it.1),
            })).collect::<Value>(),
            "tension": self.tension,
            "doubts": self.doubts.iter().map(doubt).collect::<Value>(),
            "turns": self.spent.turns,
            "seconds": self.spent.time.as_secs(),
            "tokens": self.spent.tokens,
            "cost_usd": self.spent.usd,
            "waiting_until": until,
            "stale": !self.stale.is_empty(),
            "crashed": self.crashed,
            "error": self.fault.as_ref().map(|fault| &fault.message),
        })
    }
}

fn check(row: &CheckRow, env: &Env) -> Value {
    let probe = row
        .check
        .probe()
        .filter(|probe| probe.unset_variable(env).is_none());
    let entry = &row.entry;
    json!({
        "id": row.check.id,
        "label": row.check.label,
        "command": probe.map(|probe| &probe.command),
        "expect": probe.map(crate::check::Probe::expectation),
        "result": entry.standing,
        "stalls": entry.stalls,
        "regressed": entry.regressed,
        "tried": entry.tried,
        "reflection": entry.reflection,
        "evidence": entry.evidence,
        "flaky": row.flaky,
        "held_out": row.check.is_held_out(),
        "score": row.score.and_then(Score::json),
        "best": row.best.as_ref().and_then(|best| best.score.json()),
    })
}

fn doubt(row: &DoubtRow) -> Value {
    let doubt = &row.doubt;
    json!({
        "kind": doubt.kind, "check": doubt.check, "paths": doubt.paths, "state": row.state.name(),
        "task": row.task, "measured": doubt.measured, "quote": row.quote,
    })
}

fn task(task: &Task) -> Value {
    let state = match task.place {
        Place::Backlog => "backlog",
        Place::Active => "active",
        Place::Sealed { .. } => "sealed",
        Place::Dropped => "dropped",
        Place::Missing => "missing",
    };
    let generated = task
        .plan
        .as_ref()
        .is_some_and(|plan| plan.origin() != Origin::Person);
    json!({"slug": task.slug, "state": state, "generated": generated})
}
