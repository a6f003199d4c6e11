//! The programs that a command line calls, however they are wrapped or nested.

use std::rc::Rc;

use itertools::Itertools;

use super::among;
use super::files::join;
use super::parser::{MOST_DEPTH, Parser};
use super::syntax::{Flow, Form, Joint, Redirect, Script, Stage, Word};
use super::wrapper::{self, Wrapped};

/// A folder's path may grow to this length before it counts as unknown.
const PATH_BYTES: usize = 1024;

/// One simple command.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The program and its arguments, without wrappers. None for a bare assignment.
    pub words: Vec<Word>,
    /// What stands before the program: assignments, and wrappers with their options.
    pub prefix: Vec<Word>,
    /// The programs that wrap it, such as `sudo` or `timeout`, outermost first.
    pub wrappers: Vec<String>,
    pub redirects: Vec<Redirect>,
    /// The call whose output is piped into this one.
    pub upstream: Option<usize>,
    pub place: Place,
}

#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The folder, as seen from where the command line started. `$()` stands for the unknown.
    pub dir: Rc<str>,
    /// The command line may succeed without reaching it.
    pub optional: bool,
    /// The call that runs this one from a string, as `bash -c` and `ssh` do.
    pub parent: Option<usize>,
    /// It runs with another `PATH` and other files: in a container, or on another machine.
    pub elsewhere: bool,
}

/// A command line, flattened in the order that it runs.
#[derive(Debug, Default)]
pub struct Calls {
    pub all: Vec<Call>,
    pub functions: Vec<String>,
    pub loop_variables: Vec<String>,
    /// It nests too deeply to be read whole, so it may make calls that are not here.
    pub too_deep: bool,
}

impl Call {
    /// The program's name without its folder; empty where there is none.
    pub fn program(&self) -> &str {
        self.words
            .first()
            .map_or("", |word| program_name(&word.text))
    }

    /// With those before the program.
    pub fn all_words(&self) -> impl Iterator<Item = &Word> {
        self.prefix.iter().chain(&self.words)
    }

    pub fn args(&self) -> impl Iterator<Item = &str> + Clone {
        self.words.iter().skip(1).map(|word| word.text.as_str())
    }

    /// The arguments that are not options, given the options that take a value.
    pub fn operands(&self, valued: &[&str]) -> Vec<&str> {
        let mut operands = Vec::new();
        let mut args = self.args();
        while let Some(arg) = args.next() {
            match arg {
                "--" => operands.extend(args.by_ref()),
                _ if valued.contains(&arg) => drop(args.next()),
                _ if arg.starts_with('-') && arg != "-" => {}
                _ => operands.push(arg),
            }
        }
        operands
    }

    /// It has one of these options: `--force` also as `--force=…`, and `-f` also within `-xf`.
    pub fn has(&self, options: &[&str]) -> bool {
        let is = |arg: &str, option: &str| match (arg.strip_prefix('-'), option.strip_prefix('-')) {
            (Some(group), Some(letter)) if letter.len() == 1 => {
                let mut letters = group.split(|c: char| !c.is_ascii_alphabetic());
                letters
                    .next()
                    .is_some_and(|letters| letters.contains(letter))
            }
            _ => arg.split('=').next() == Some(option) && !arg.ends_with("=false"),
        };
        let mut args = self.args().take_while(|&arg| arg != "--");
        args.any(|arg| options.iter().any(|option| is(arg, option)))
    }

    /// The values given to these options, as `-o x`, `-ox` or `--output=x`.
    pub fn values(&self, options: &[&str]) -> Vec<&str> {
        let next = self.args().skip(1).map(Some).chain([None]);
        let values = self.args().zip(next).filter_map(|(arg, next)| {
            options
                .iter()
                .find_map(|option| match arg.strip_prefix(option)? {
                    "" => next,
                    value if option.len() == 2 => Some(value),
                    value => value.strip_prefix('='),
                })
        });
        values.collect()
    }

    pub fn assignments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.prefix.iter().filter_map(Word::assignment)
    }

    /// The words that it is redirected to or from in these ways.
    pub fn redirected(&self, flows: &[Flow]) -> impl Iterator<Item = &str> {
        let chosen = self.redirects.iter().filter(|it| flows.contains(&it.flow));
        chosen.map(|redirect| redirect.word.text.as_str())
    }

    /// `pnpm vitest run` as `vitest run`, and any other call as it is. A name that is not a known
    /// tool's may be that of a script.
    pub fn through_package_manager(&self) -> Self {
        const TOOLS: &str = "vitest jest mocha playwright tsc";
        let valued = ["--filter", "-F", "-C", "--dir", "--cwd"];
        let operands = self.operands(&valued);
        let first = operands.iter().find(|it| !among("run exec x", it));
        let tool = first.filter(|it| among("pnpm yarn bun", self.program()) && among(TOOLS, it));
        let start = tool.and_then(|tool| self.words.iter().position(|it| it.text == *tool));
        Self {
            words: self.words[start.unwrap_or(0)..].to_vec(),
            ..self.clone()
        }
    }

    /// As written, without its redirections.
    pub fn source(&self) -> String {
        self.all_words().map(|word| &word.raw).join(" ")
    }
}

impl Calls {
    pub fn of(command: &str) -> Self {
        let mut calls = Self::default();
        let script = calls.parse(command, 0);
        calls.script(script, &mut Place::default(), 0);
        calls
    }

    pub fn any(&self, is_wanted: impl FnMut(&Call) -> bool) -> bool {
        self.all.iter().any(is_wanted)
    }

    /// The calls whose output reaches this one through pipes, nearest first.
    pub fn feeding<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        let before = |call: &Call| self.all.get(call.upstream?);
        std::iter::successors(before(call), move |call| before(call)).take(MOST_DEPTH)
    }

    /// This call, and those that run it from a string.
    pub fn lineage<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        std::iter::successors(Some(call), |call| self.all.get(call.place.parent?))
    }

    fn parse(&mut self, source: &str, depth: usize) -> Script {
        let mut parser = Parser::new(source, depth);
        let script = parser.script("");
        self.too_deep |= parser.too_deep;
        script
    }

    fn script(&mut self, script: Script, place: &mut Place, depth: usize) {
        let optional = place.optional;
        // Only a last chain of `&&` has to run to its end for the whole to succeed.
        let last_break = script.0.iter().rposition(|it| it.joint != Joint::And);
        let chain = last_break.filter(|&at| script.0[at].joint == Joint::Then);
        let mut may_have_left = false;
        for (at, pipeline) in script.0.into_iter().enumerate() {
            let needed = pipeline.joint == Joint::Then || chain.is_some_and(|start| at > start);
            place.optional = optional || may_have_left || !needed;
            let (alone, first) = (pipeline.stages.len() == 1, self.all.len());
            let mut upstream = None;
            for stage in pipeline.stages {
                let mut apart = place.clone();
                let place = if alone { &mut *place } else { &mut apart };
                upstream = self.stage(stage, upstream, place, depth);
            }
            may_have_left |= self.all[first..]
                .iter()
                .any(|call| call.program() == "exit");
        }
        place.optional = optional;
    }

    /// Returns the call that stands for its output.
    fn stage(
        &mut self,
        mut stage: Stage,
        upstream: Option<usize>,
        place: &mut Place,
        depth: usize,
    ) -> Option<usize> {
        let redirected = stage.redirects.iter_mut().map(|it| &mut it.word);
        for word in stage.words.iter_mut().chain(redirected) {
            for script in std::mem::take(&mut word.scripts) {
                self.script(script, &mut place.clone(), depth + 1);
            }
        }
        let mut call = Call {
            redirects: stage.redirects,
            upstream,
            place: place.clone(),
            ..Call::default()
        };
        if stage.form == Form::Simple {
            return Some(self.simple(call, stage.words, place, depth));
        }
        let mut inner = place.clone();
        inner.optional |= !matches!(stage.form, Form::Group | Form::Subshell);
        call.prefix = stage.words;
        self.all.push(call);
        self.script(stage.body, &mut inner, depth + 1);
        match stage.form {
            Form::Each(variable) => self.loop_variables.push(variable),
            Form::Function(name) => self.functions.push(name),
            Form::Group => place.dir = inner.dir,
            Form::Simple | Form::Subshell | Form::Branch => {}
        }
        self.all.len().checked_sub(1)
    }

    fn simple(
        &mut self,
        mut call: Call,
        mut words: Vec<Word>,
        place: &mut Place,
        depth: usize,
    ) -> usize {
        let mut start = 0;
        loop {
            start += words[start..]
                .iter()
                .take_while(|it| it.assignment().is_some())
                .count();
            let Some(Wrapped { skip, elsewhere }) = wrapper::of(&words[start..]) else {
                break;
            };
            if !call.place.elsewhere {
                call.wrappers.push(words[start].text.clone());
            }
            call.place.elsewhere |= elsewhere;
            start += skip;
        }
        call.words = words.split_off(start);
        call.prefix = words;
        if matches!(call.program(), "cd" | "pushd" | "popd") {
            let target = call.operands(&[]).first().copied().filter(|&it| it != "-");
            let dir = join(&place.dir, target.unwrap_or("/$()"));
            place.dir = if dir.len() > PATH_BYTES {
                "/$()".into()
            } else {
                dir.into()
            };
        }
        let index = self.all.len();
        let mut inner = Place {
            parent: Some(index),
            ..call.place.clone()
        };
        inner.elsewhere |= matches!(call.program(), "ssh" | "su");
        inner.optional |= matches!(call.program(), "find" | "trap");
        let scripts = wrapper::scripts(&call, self.feeding(&call).next());
        self.all.push(call);
        self.too_deep |= depth >= MOST_DEPTH && !scripts.is_empty();
        for source in scripts.iter().filter(|_| depth < MOST_DEPTH) {
            let script = self.parse(source, depth + 1);
            // A string holds a copy of all that is nested in it, so few levels are followed.
            self.script(script, &mut inner.clone(), depth + MOST_DEPTH / 6);
        }
        index
    }
}

/// `/usr/bin/python3.13` as `python3`.
pub fn program_name(path: &str) -> &str {
    let name = base_name(path);
    match name.strip_prefix("python3.").map(str::parse::<u8>) {
        Some(Ok(_)) => "python3",
        _ => name,
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
