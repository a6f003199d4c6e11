//! Which exit statuses a command can end with.

use super::among;
use super::call::{Call, Calls};
use super::syntax::{Form, Joint, Pipeline, Script, Stage};

/// They pass on whatever is piped into them, and succeed.
pub const FILTERS: &str = "cat tee head tail wc sort uniq cut tr sed nl column less more";
const SUCCEED: &str = ": true echo printf pwd date sleep set export whoami touch mkdir";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statuses {
    pub zero: bool,
    pub nonzero: bool,
}

impl Statuses {
    const ZERO: Self = Self::new(true, false);
    const NONZERO: Self = Self::new(false, true);
    const EITHER: Self = Self::new(true, true);

    const fn new(zero: bool, nonzero: bool) -> Self {
        Self { zero, nonzero }
    }

    /// Where it cannot tell, either.
    pub fn of(command: &str) -> Self {
        let calls = Calls::of(command);
        let sets = |option| calls.any(|it| among("set bash sh", it.program()) && it.has(option));
        let leaves =
            |call: &Call| among("exit return", call.program()) && call.args().next() != Some("0");
        let reader = Reader {
            errexit: sets(&["-e", "errexit"]),
            pipefail: sets(&["pipefail"]),
        };
        let script = Script::parse(command);
        let mut own = reader.script(&script, 0);
        // An `exit` on the way decides in place of the last command.
        if calls.all.len() > 1 {
            own.nonzero |= calls.any(leaves);
            own.zero |= calls.any(|call| call.program() == "exit");
        }
        own
    }
}

struct Reader {
    errexit: bool,
    pipefail: bool,
}

impl Reader {
    fn script(&self, script: &Script, depth: usize) -> Statuses {
        let mut own = Statuses::ZERO;
        for pipeline in &script.0 {
            let next = self.pipeline(pipeline, depth);
            own = match pipeline.joint {
                Joint::Then => {
                    Statuses::new(next.zero, next.nonzero || (self.errexit && own.nonzero))
                }
                Joint::And => Statuses::new(own.zero && next.zero, own.nonzero || next.nonzero),
                Joint::Or => Statuses::new(own.zero || next.zero, own.nonzero && next.nonzero),
            };
        }
        own
    }

    fn pipeline(&self, pipeline: &Pipeline, depth: usize) -> Statuses {
        let mut own = Statuses::ZERO;
        for (at, stage) in pipeline.stages.iter().enumerate() {
            let next = self.stage(stage, at > 0, depth);
            own = Statuses::new(next.zero, next.nonzero || (self.pipefail && own.nonzero));
        }
        match (pipeline.background, pipeline.negated) {
            (true, _) => Statuses::ZERO,
            (false, true) => Statuses::new(own.nonzero, own.zero),
            (false, false) => own,
        }
    }

    fn stage(&self, stage: &Stage, piped: bool, depth: usize) -> Statuses {
        let words: Vec<_> = stage.command().collect();
        let texts = words.iter().map(|it| it.text.trim_start_matches("/usr"));
        let texts: Vec<_> = texts.map(|it| it.trim_start_matches("/bin/")).collect();
        match (&stage.form, texts.as_slice()) {
            (Form::Group | Form::Subshell, _) => self.script(&stage.body, depth),
            (Form::Function(_), _) => Statuses::ZERO,
            (Form::Branch | Form::Each(_), _) => Statuses::EITHER,
            (_, []) if stage.words.iter().any(|word| !word.scripts.is_empty()) => Statuses::EITHER,
            (_, [] | ["ls"] | ["ls", "-l" | "-la" | "."] | ["git", "status"] | ["exit", "0"]) => {
                Statuses::ZERO
            }
            (_, ["false"]) => Statuses::NONZERO,
            (_, ["exit", _]) if !words[1].expands => Statuses::NONZERO,
            (
                _,
                [
                    "test" | "[" | "[[",
                    left,
                    "=" | "==" | "-eq",
                    right,
                    close @ ..,
                ],
            ) if left == right && close.len() < 2 && !words[1].expands => Statuses::ZERO,
            (_, ["bash" | "sh", "-c", script]) if depth < 3 => {
                self.script(&Script::parse(script), depth + 1)
            }
            (_, [program, ..]) if among(SUCCEED, program) || (piped && among(FILTERS, program)) => {
                Statuses::ZERO
            }
            _ => Statuses::EITHER,
        }
    }
}
