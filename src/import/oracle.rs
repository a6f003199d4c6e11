//! goal-loop's `.claude/loop.json`: an oracle of stages, a review floor and a budget.

use serde_json::Value;

use super::parsed::Import;
use super::source::{named_text, title};
use crate::base::markdown::{self, Document};
use crate::base::{Env, Error, Result};
use crate::contract::Severity;
use crate::discovery;
use crate::project::Project;

const SECTIONS: [&str; 3] = ["oracle", "reviewall", "budget"];
/// goal-loop runs them in this order, whatever `mandatory` says.
const STAGES: [&str; 5] = ["lint", "test", "typecheck", "architecture", "build"];
const DEFAULT_ITERATIONS: u32 = 20;

pub fn is_oracle(name: &str, config: &Value) -> bool {
    let blank = config.as_object().is_some_and(|keys| keys.is_empty());
    let budgeted = config["budget"].as_object().is_some_and(|budget| {
        budget
            .keys()
            .any(|key| key.starts_with("max") || key.starts_with("usage"))
    });
    config["oracle"].is_object()
        || config["reviewall"].is_object()
        || (name.ends_with("loop.json") && (blank || budgeted))
}

pub fn read(project: &Project, env: &Env, name: &str, config: &Value) -> Result<Import> {
    let wrong = |key: &str, wanted: &str| {
        Error::usage(format!("{name}: `{key}` is not {wanted}")).hint("mend that value")
    };
    let goal = named_text(project, ".claude/loop/GOAL.md")
        .ok()
        .and_then(|text| outcome(&text));
    let mut import = Import::new(goal.as_deref().unwrap_or("Make the oracle pass"));
    if goal.is_some() {
        import.leave_out("GOAL.md beyond its Outcome: put its scope in --paths and --protect");
    }

    let oracle = &config["oracle"];
    let mandatory: Option<Vec<String>> = serde_json::from_value(oracle["mandatory"].clone())
        .map_err(|_| wrong("oracle.mandatory", "a list of stages"))?;
    let wanted = |stage: &str| match &mandatory {
        Some(stages) => stages.iter().any(|own| own == stage),
        None => matches!(stage, "lint" | "test"),
    };
    let own_stages = keys(oracle).chain(mandatory.iter().flatten().map(String::as_str));
    let mut stages = STAGES.to_vec();
    for stage in own_stages.filter(|stage| !matches!(*stage, "mandatory" | "reviewall")) {
        stages.extend((!stages.contains(&stage)).then_some(stage));
    }
    let offers = discovery::commands(&project.root, env);
    for stage in stages {
        let stated = match &oracle[stage] {
            Value::String(command) => Some(command.trim()).filter(|command| !command.is_empty()),
            Value::Null => None,
            _ if wanted(stage) => return Err(wrong(&format!("oracle.{stage}"), "a command")),
            _ => None,
        };
        let found = offers.iter().find(|offer| offer.stage.to_string() == stage);
        match (
            wanted(stage),
            stated.or(found.map(|offer| offer.command.as_str())),
        ) {
            (true, Some(command)) => import.add_command(&import.terms.free_id(), stage, command),
            (true, None) if mandatory.is_some() => {
                import.leave_out(format!("the stage {stage}: it has no command"))
            }
            (false, _) if stated.is_some() => {
                import.leave_out(format!("the stage {stage}: it is not mandatory"))
            }
            _ => {}
        }
    }

    let floor = config["reviewall"]["severityFloor"].as_str();
    if wanted("reviewall") {
        // Its other floors, such as `debt`, are all lower.
        import.terms.review = Some(floor.map_or(Severity::Important, |floor| {
            Severity::named(floor).unwrap_or(Severity::Minor)
        }));
    } else if floor.is_some() {
        import.leave_out("reviewall: it is not mandatory; --review turns the review gate on");
    }

    import.terms.cap = match &config["budget"]["maxIterations"] {
        Value::Null => DEFAULT_ITERATIONS,
        most => serde_json::from_value(most.clone())
            .map_err(|_| wrong("budget.maxIterations", "a whole number"))?,
    };
    for key in keys(&config["budget"]).filter(|&key| key != "maxIterations") {
        import.leave_out(format!("budget.{key}: {}", instead(key)));
    }
    for key in keys(config).filter(|key| !SECTIONS.contains(key)) {
        import.leave_out(format!("{key}: {}", instead(key)));
    }
    Ok(import)
}

/// The Outcome of goal-loop's `GOAL.md`.
pub fn outcome(text: &str) -> Option<String> {
    let document = Document::new(text, 1);
    let lines = document
        .section(|name| name == "outcome")
        .filter(|_| title(text).starts_with("GOAL"))?;
    Some(markdown::unwrapped(&document.text(lines))).filter(|outcome| !outcome.is_empty())
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys().map(String::as_str))
}

fn instead(key: &str) -> &'static str {
    match key {
        "maxRepeatedFailures" => {
            "loopui stops after two attempts that leave the evidence unchanged"
        }
        "usagePauseFloor" => "set `pause_at` in .loopui.toml",
        "maxAutoWait" => "set `max_wait` in .loopui.toml",
        _ => "loopui has no such setting",
    }
}
