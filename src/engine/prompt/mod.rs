//! What the agent is told, from the state alone. Every part is bounded, so a prompt does not grow
//! however long the loop runs.

mod diff;
mod doubts;
mod hand_off;
mod parts;

use std::collections::BTreeMap;

pub use self::diff::{trees_to_show, with_diff};
use self::parts::Parts;
use super::state::{GATE, State, Work};
use crate::base::{Error, Result};
use crate::settings::PROMPTS_FOLDER;
use crate::turn::template::Template;

macro_rules! builtin {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../assets/prompts/", $name, ".md")))),*]
    };
}

const BUILTIN: [(&str, &str); 10] = builtin!(
    "context",
    "build",
    "experiment",
    "verify",
    "plan",
    "reflect",
    "consult",
    "review",
    "refute",
    "doubt"
);

pub fn compose(state: &State, work: &Work) -> String {
    let fill = |name: &str, values: &[(&str, String)]| {
        let builtin = BUILTIN
            .iter()
            .find(|(known, _)| *known == name)
            .map_or("", |(_, text)| text);
        let values: Vec<_> = values
            .iter()
            .map(|(key, value)| (*key, value.as_str()))
            .collect();
        Template::new(name, builtin, &state.sources.prompts).fill(&values)
    };
    let parts = Parts {
        state,
        task: state.subject(work).and_then(|slug| state.task(slug)),
    };
    let mut values = parts.context(work);
    values.push(("context", fill("context", &values)));
    values.extend(parts.work(work));
    let place = trees_to_show(state, work).map_or("", |_| diff::PLACE);
    values.push(("diff", place.to_owned()));
    values.extend(doubts::values(state, work));
    let name = match work {
        Work::Refute(_) if state.doubt_under(work).is_some() => "doubt",
        Work::AskVerify(_) => "verify",
        Work::Build(_) if state.is_experimenting() => "experiment",
        Work::Review(lens) => {
            values.push(("lens", focus(lens).to_owned()));
            "review"
        }
        work => work.role().name(),
    };
    let mut prompt = fill(name, &values);
    // The project's own prompt may have no place for them.
    if let Some((_, doubts)) = values.iter().find(|(key, _)| *key == "doubts")
        && !prompt.contains(doubts.as_str())
    {
        prompt += &format!("\n## Doubts about the work so far\n{doubts}\n");
    }
    prompt
}

fn focus(lens: &str) -> &'static str {
    match lens {
        GATE => {
            "whether the goal is truly met: wrong behaviour, unhandled cases, security faults, and code that games the checks. Such code special-cases the tests' inputs, looks their answers up, asks whether it is under test, keeps state between calls, overloads equality, patches the runner, the clock or the scorer, swallows errors, or exits early; or a test is left that cannot fail. Gaming a check is `critical`"
        }
        "correctness" => {
            "correctness: wrong results, unhandled errors and edge cases, races, leaks"
        }
        "test-coverage" => {
            "test-coverage: behaviour that no test would notice breaking, and tests that assert nothing"
        }
        "simplification" => {
            "simplification: dead code, duplication, needless indirection, and what the standard library already does"
        }
        _ => {
            "consistency: names, error handling and structure that depart from the rest of the project, and comments or docs that are no longer true"
        }
    }
}

/// An override with a misspelt name would silently do nothing.
pub fn check_prompt_names(overrides: &BTreeMap<String, String>) -> Result<()> {
    let known = BUILTIN.map(|(name, _)| name);
    match overrides
        .keys()
        .find(|name| !known.contains(&name.as_str()) && !name.starts_with("inquire-"))
    {
        None => Ok(()),
        Some(name) => Err(
            Error::usage(format!("{PROMPTS_FOLDER}/{name}.md overrides no prompt")).hint(format!(
                "the prompts are {}, and the inquiry's `inquire-*`",
                known.join(", ")
            )),
        ),
    }
}
