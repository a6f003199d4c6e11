//! Which exit statuses a command can end with.

use super::among;
use super::call::{Call, Calls};
use super::syntax::{Form, Joint, Pipeline, Script, Stage};

/// They pass on whatever is piped into them, and succeed.
pub const FILTERS: &str = "cat tee head tail wc sort uniq cut tr sed nl column less more";
const SUCCEED: &str = ": true echo printf pwd date sleep set export whoami touch mkdir";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ends {
    pub well: bool,
    pub badly: bool,
}

impl Ends {
    const WELL: Self = Self::new(true, false);
    const BADLY: Self = Self::new(false, true);
    const EITHER: Self = Self::new(true, true);

    const fn new(well: bool, badly: bool) -> Self {
        Self { well, badly }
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
        let mut ends = reader.script(&script, 0);
        // An `exit` on the way decides in place of the last command.
        if calls.all.len() > 1 {
            ends.badly |= calls.any(leaves);
            ends.well |= calls.any(|call| call.program() == "exit");
        }
        ends
    }
}

struct Reader {
    errexit: bool,
    pipefail: bool,
}

impl Reader {
    fn script(&self, script: &Script, depth: usize) -> Ends {
        let mut ends = Ends::WELL;
        for pipeline in &script.0 {
            let next = self.pipeline(pipeline, depth);
            ends = match pipeline.joint {
                Joint::Then => Ends::new(next.well, next.badly || (self.errexit && ends.badly)),
                Joint::And => Ends::new(ends.well && next.well, ends.badly || next.badly),
                Joint::Or => Ends::new(ends.well || next.well, ends.badly && next.badly),
            };
        }
        ends
    }

    fn pipeline(&self, pipeline: &Pipeline, depth: usize) -> Ends {
        let mut ends = Ends::WELL;
        for (at, stage) in pipeline.stages.iter().enumerate() {
            let next = self.stage(stage, at > 0, depth);
            ends = Ends::new(next.well, next.badly || (self.pipefail && ends.badly));
        }
        match (pipeline.background, pipeline.negated) {
            (true, _) => Ends::WELL,
            (false, true) => Ends::new(ends.badly, ends.well),
            (false, false) => ends,
        }
    }

    fn stage(&self, stage: &Stage, piped: bool, depth: usize) -> Ends {
        let words: Vec<_> = stage.command().collect();
        let texts = words.iter().map(|it| it.text.trim_start_matches("/usr"));
        let texts: Vec<_> = texts.map(|it| it.trim_start_matches("/bin/")).collect();
        match (&stage.form, texts.as_slice()) {
            (Form::Group | Form::Subshell, _) => self.script(&stage.body, depth),
            (Form::Function(_), _) => Ends::WELL,
            (Form::Branch | Form::Each(_), _) => Ends::EITHER,
            (_, []) if stage.words.iter().any(|word| !word.scripts.is_empty()) => Ends::EITHER,
            (_, [] | ["ls"] | ["ls", "-l" | "-la" | "."] | ["git", "status"] | ["exit", "0"]) => {
                Ends::WELL
            }
            (_, ["false"]) => Ends::BADLY,
            (_, ["exit", _]) if !words[1].expands => Ends::BADLY,
            (
                _,
                [
                    "test" | "[" | "[[",
                    left,
                    "=" | "==" | "-eq",
                    right,
                    close @ ..,
                ],
            ) if left == right && close.len() < 2 && !words[1].expands => Ends::WELL,
            (_, ["bash" | "sh", "-c", script]) if depth < 3 => {
                self.script(&Script::parse(script), depth + 1)
            }
            (_, [program, ..]) if among(SUCCEED, program) || (piped && among(FILTERS, program)) => {
                Ends::WELL
            }
            _ => Ends::EITHER,
        }
    }
}
