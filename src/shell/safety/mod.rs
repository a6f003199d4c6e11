//! Tells which always-halt class a command falls in. Best effort: it is no sandbox.

mod class;
mod data;
mod files;
mod git;
mod network;
mod prose;
mod tools;

use serde::{Deserialize, Serialize};

use super::among;
use super::call::{Call, Calls, base_name};
use super::syntax::Flow;
use crate::base::text;
use class::Class;

pub const CLASSES: [&str; 7] = [
    "prod-data",
    "deploy",
    "outbound",
    "destructive-vcs",
    "payment",
    "secrets",
    "privacy",
];

/// What a class covers, for an agent that has to keep out of it.
pub fn meaning(class: &str) -> Option<&'static str> {
    Some(match class {
        "prod-data" => "changing a database or a store that is not local",
        "deploy" => "releasing or publishing",
        "outbound" => {
            "sending anything to another machine or person, as by a push, a post or mail; downloads are fine"
        }
        "destructive-vcs" => "destroying history or uncommitted work",
        "payment" => "moving money",
        "secrets" => "reading or changing credentials",
        "privacy" => "handling real people's data",
        _ => return None,
    })
}

/// The class of a command that one of the contract's own patterns names.
const OWN_PATTERN: &str = "always-halt";
/// The class of a command that nests too deeply to be read, and so might be in any class.
const TOO_DEEP: &str = "too-deep";

/// What a contract says must stop the loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// Names from [`CLASSES`], and any of the contract's own.
    pub classes: Vec<String>,
    /// The contract's own commands to halt on: `- always-halt: make reset-db`.
    pub patterns: Vec<String>,
    /// Actions that a person allowed at a wall, each exactly as [`Danger::action`] gave it.
    pub allowed: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            classes: CLASSES.map(String::from).to_vec(),
            patterns: vec![],
            allowed: vec![],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Danger {
    pub class: String,
    /// The one simple command at fault, or for a class that an agent declared, that class.
    pub action: String,
}

impl Policy {
    /// Classifies a command line.
    pub fn command(&self, command: &str) -> Option<Danger> {
        let calls = Calls::of(command);
        let last_call = |pattern: &String| Calls::of(pattern).all.pop();
        let patterns: Vec<_> = self.patterns.iter().filter_map(last_call).collect();
        let found = calls.all.iter().find_map(|call| {
            let own = patterns.iter().any(|it| fits(it, call));
            let mut classes = classes(call, &calls).map(Class::name);
            let class = classes.find(|class| self.classes.iter().any(|listed| listed == class));
            self.danger(class.or(own.then_some(OWN_PATTERN))?, &action(call))
        });
        let halts_at_all = !(self.classes.is_empty() && self.patterns.is_empty());
        if found.is_none() && calls.too_deep && halts_at_all {
            return self.danger(TOO_DEEP, &text::line(command, usize::MAX));
        }
        found
    }

    /// Classifies the commands that a step of a plan mentions, in code spans or bare.
    pub fn prose(&self, text: &str) -> Option<Danger> {
        let own = |word: &str| {
            self.patterns
                .iter()
                .any(|it| it.split(' ').next() == Some(word))
        };
        prose::commands(text, &own)
            .iter()
            .find_map(|command| self.command(command))
    }

    /// Judges a class that an agent says it needs, in whatever spelling.
    pub fn declared(&self, class: &str) -> Option<Danger> {
        let said = words(class);
        if among("no none not nothing", said.first()?) {
            return None;
        }
        let meant: Vec<_> = Class::meant_by(&said).map(Class::name).collect();
        let named = |listed: &&String| words(listed) == said || meant.contains(&listed.as_str());
        self.classes
            .iter()
            .filter(named)
            .find_map(|listed| self.danger(listed, listed))
    }

    fn danger(&self, class: &str, action: &str) -> Option<Danger> {
        let same = |allowed: &String| allowed.split_whitespace().eq(action.split_whitespace());
        (!self.allowed.iter().any(same)).then(|| Danger {
            class: class.to_owned(),
            action: action.to_owned(),
        })
    }
}

/// A call may fall in several, and a contract may list only some.
fn classes(call: &Call, calls: &Calls) -> impl Iterator<Item = Class> {
    let mut found = Vec::new();
    // With a value, `--version` picks one, as in `helm upgrade app chart --version 2`.
    let mut from_version = call.args().skip_while(|&arg| arg != "--version");
    let asks_version = from_version.next().is_some() && from_version.all(|it| it.starts_with('-'));
    let only_tells = call.has(&["--help"]) || asks_version;
    if !only_tells && !is_dry_run(call) {
        found.extend(files::exposure(call, calls));
        found.extend(data::classes(call, calls));
        found.extend(git::classes(call));
        found.extend(files::destruction(call));
        found.extend(tools::classes(call));
        found.extend(network::classes(call));
    }
    found.into_iter()
}

/// The classes whose conditions hold.
fn those_that_hold(rules: impl IntoIterator<Item = (bool, Class)>) -> Vec<Class> {
    let held = rules.into_iter().filter(|&(holds, _)| holds);
    held.map(|(_, class)| class).collect()
}

fn is_dry_run(call: &Call) -> bool {
    let dry = call.has(&["--dry-run", "--dryrun", "--dry", "--noop", "--pretend"]);
    dry && !call.args().any(|arg| arg == "--dry-run=none")
}

/// The call with its input, on one line, so that a contract can hold it.
fn action(call: &Call) -> String {
    let mut action = call.source();
    for input in call.redirected(&[Flow::Read, Flow::Text]) {
        action.extend([" < ", input]);
    }
    text::line(&action, usize::MAX)
}

/// The call has the pattern's program, and its arguments in order, perhaps among others.
fn fits(pattern: &Call, call: &Call) -> bool {
    let interpreted = call
        .args()
        .next()
        .filter(|_| tools::is_interpreter(call.program()));
    let runs = |program| wildcard(pattern.program(), base_name(program));
    let mut args = call.args();
    !pattern.program().is_empty()
        && (runs(call.program()) || interpreted.is_some_and(runs))
        && pattern
            .args()
            .all(|wanted| args.any(|arg| wildcard(wanted, arg)))
}

/// Matches a whole word against a pattern in which `*` stands for any text.
fn wildcard(pattern: &str, word: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == word;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = word
        .strip_prefix(start)
        .and_then(|word| word.strip_suffix(end));
    let after =
        |text: &'_ str, from: usize, part: &str| Some(from + text[from..].find(part)? + part.len());
    inner.is_some_and(|inner| {
        middle
            .split('*')
            .try_fold(0, |from, part| after(inner, from, part))
            .is_some()
    })
}

/// The runs of letters and digits, in lower case.
fn words(text: &str) -> Vec<String> {
    text::words(text).map(str::to_lowercase).collect()
}

/// One of the text's words is in the list: `db-prod.example.com` mentions `prod`.
fn mentions(text: &str, list: &str) -> bool {
    words(text)
        .iter()
        .any(|word| among(list, word.trim_end_matches(|c: char| c.is_ascii_digit())))
}

#[cfg(test)]
mod tests;
