//! What a check's command runs, followed through the project's scripts and recipes.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::outline::{self, extension, stem};
use super::recipes::{self, Recipe};
use super::tools::{TOOLS, Tool};
use crate::base::text::has_any;
use crate::check::{Expect, Probe, Relation};
use crate::shell::{self, Call, Calls, INTERPRETERS, Interpreted, SHELLS, among};
use crate::snapshot::{Key, is_test, name};

const DEPTH: usize = 6;
/// To these a file is only text, whatever its name.
const PLAIN: &str = "[ [[ : true false test echo printf cat head tail wc sort uniq cut tr sed awk \
    grep egrep fgrep rg find ls stat du file jq yq git cd pwd exit set export unset local read \
    return shift trap wait sleep kill rm cp mv mkdir touch tee dirname basename mktemp date seq \
    expr bc curl wget diff cmp comm sha256sum shasum md5sum cloc tokei";
const MANAGERS: &str = "npm pnpm yarn bun deno composer turbo nx lerna npm-run-all run-s run-p";
/// A script or a recipe with one of these words in its name is there to judge.
const JUDGING: &str = "test tests check checks verify lint smoke bench benchmark ci e2e spec specs \
    validate accept acceptance grade grader judge eval evaluate score measure assert typecheck \
    coverage cover qa gate selftest runtests unit integration regression";
const ASSERTING: &str = "assert FAIL FAILED fail expected diff cmp";
const QUESTIONS: [&str; 4] = ["test ", "[ ", "[[ ", "grep -q"];
const EXPECTED: [&str; 6] = [
    "expect",
    "golden",
    "want",
    "reference",
    "baseline",
    "answer",
];
const BUILDING: &str = "build make just task cmake ninja meson cc gcc g++ clang tsc cargo go mvn mvnw \
    gradle gradlew dotnet javac webpack vite rollup esbuild";

/// Gives a file's text, by its path from the project's root.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug, Default)]
pub struct Command {
    pub tools: BTreeSet<&'static str>,
    /// Whether tests decide its outcome.
    pub runs_tests: bool,
    /// Whether it may leave behind a program or a bundle that a person would run.
    pub may_build: bool,
    /// The scripts that it runs to judge, and the files that it compares with.
    pub scripts: BTreeSet<String>,
    /// Scripts that may be the product, of which only the assertions judge.
    pub asserting: BTreeSet<String>,
    /// The names of the manifests' scripts that it runs.
    pub package_scripts: BTreeSet<String>,
    /// For a file of recipes, the names of those that judge and of the variables that they use.
    pub recipes: BTreeMap<String, BTreeSet<String>>,
}

struct Walk<'a> {
    command: Command,
    read: Reader<'a>,
    /// The folders where a workspace's packages may be.
    packages: &'a BTreeSet<&'a str>,
    expects: &'a [Expect],
    words: BTreeSet<String>,
    followed: BTreeSet<String>,
    /// It runs a program of which nothing is known.
    unknown: bool,
}

impl Command {
    /// `changed` is where to look for the packages of a workspace. `has_count`: a run has shown
    /// that it runs tests, whatever its words say.
    pub fn of(probe: &Probe, read: Reader<'_>, changed: &[&str], has_count: bool) -> Self {
        let packages = changed.iter().flat_map(|path| name::folders(path).take(3));
        let mut walk = Walk {
            command: Self::default(),
            read,
            packages: &packages.collect(),
            expects: &probe.expect,
            words: BTreeSet::new(),
            followed: BTreeSet::new(),
            unknown: false,
        };
        walk.script(&probe.command, "", 0);
        walk.finish(has_count)
    }

    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        self.tools.iter().filter_map(|name| TOOLS.get(*name))
    }
}

impl Walk<'_> {
    fn script(&mut self, text: &str, dir: &str, depth: usize) {
        if depth > DEPTH || !self.followed.insert(format!("{dir}\n{text}")) {
            return;
        }
        let calls = Calls::of(text).all;
        let is_plain = |call: &Call| call.program().is_empty() || among(PLAIN, call.program());
        if !calls.iter().all(is_plain) {
            // What is piped to `grep` says what the check is about, as in `grep -c warning`.
            let told = calls
                .iter()
                .filter(|it| !is_plain(it) || it.upstream.is_some());
            told.for_each(|call| self.mention(&call.source()));
        }
        for (at, call) in calls.iter().enumerate() {
            let dir = &shell::join(dir, &call.place.dir);
            let is_piped = calls.iter().any(|other| other.upstream == Some(at));
            if among("diff cmp", call.program()) {
                self.compared(call, dir);
            } else if !is_plain(call) {
                self.call(call, dir, depth, is_piped);
            }
        }
    }

    fn mention(&mut self, text: &str) {
        self.words.extend(outline::words(text).map(String::from));
    }

    fn call(&mut self, call: &Call, dir: &str, depth: usize, is_piped: bool) {
        let program = call.program();
        let is_shell = among(SHELLS, program) || among("source .", program);
        let script = match call.interpreted() {
            _ if among("node tsx", program) && call.has(&["--test"]) => None,
            Interpreted::File {
                path,
                has_arguments,
            } => Some((path, has_arguments)),
            Interpreted::Code(_) | Interpreted::Input => None,
        };
        let runs_source = among("bun deno", program)
            && script.is_some_and(|(path, _)| among("js mjs ts mts", extension(path)));
        let is_tool = |tool: &Tool| {
            let mut calls = tool.calls.iter();
            calls.any(|call| call.split(' ').next() == Some(program))
        };
        let written = call.words.first().map_or("", |word| &word.text);
        if program == "doctest" {
            let operands = call.operands(&["-o"]);
            let texts = operands.iter().filter(|path| extension(path) != "py");
            (self.command.scripts).extend(texts.map(|path| shell::join(dir, path)));
        } else if !recipes::files(program).is_empty() {
            self.recipes(call, dir, depth);
        } else if among(MANAGERS, program) && !runs_source {
            self.package_scripts(call, dir, depth);
        } else if is_shell || among(INTERPRETERS, program) || runs_source {
            match script {
                Some((path, has_arguments)) => {
                    let alone = !has_arguments && !is_piped;
                    self.file(&shell::join(dir, path), is_shell, alone, dir, depth);
                }
                None => self.unknown |= !is_shell,
            }
        } else if TOOLS.values().any(is_tool) {
            // Its words say all that is needed.
        } else if written.contains('/') || extension(written) == "py" {
            let alone = call.words.len() == 1 && !is_piped;
            self.file(&shell::join(dir, written), false, alone, dir, depth);
        } else {
            self.unknown = true;
        }
    }

    /// A script that is run may be the product, and then it is no judge. `alone`: it gets no
    /// arguments, and its output goes to no other program.
    fn file(&mut self, path: &str, is_shell: bool, alone: bool, dir: &str, depth: usize) {
        let text = (self.read)(path).unwrap_or_default();
        let first = text.lines().next().unwrap_or_default();
        let names_a_shell =
            first.starts_with("#!") && outline::words(first).any(|it| among(SHELLS, it));
        let is_shell = is_shell || extension(path) == "sh" || names_a_shell;
        let says = |signs| outline::words(&text).any(|word| among(signs, word));
        let is_a_question =
            |line: &str| QUESTIONS.iter().any(|it| line.trim_start().starts_with(it));
        let by_status = alone && self.expects.iter().all(|it| *it == Expect::Exit(0));
        let asserts = by_status && (says(ASSERTING) || text.lines().any(is_a_question));
        let counts = alone && self.expects.iter().any(wants_few) && says("grep rg find");
        let runs_a_judge = is_shell && names_a_judge(&text);
        let judges = is_test(path)
            || is_judging(stem(path))
            || name::folders(path).any(|folder| is_judging(name::base(folder)))
            || runs_a_judge
            || (is_shell && (asserts || counts));
        self.unknown |= !runs_a_judge;
        if judges {
            self.command.scripts.insert(path.to_owned());
        } else if by_status && text.contains("assert") {
            self.command.asserting.insert(path.to_owned());
        }
        if is_shell {
            self.script(&text, dir, depth + 1);
        } else if judges {
            self.mention(&text);
        }
    }

    fn compared(&mut self, call: &Call, dir: &str) {
        let is_expected = |path: &&str| is_test(path) || has_any(path, &EXPECTED);
        let files = call.operands(&[]).into_iter().filter(is_expected);
        (self.command.scripts).extend(files.map(|path| shell::join(dir, path)));
    }

    fn recipes(&mut self, call: &Call, dir: &str, depth: usize) {
        let dir = &shell::join(dir, &call.values(&["-C"]).join("/"));
        let named = call.values(&["-f"]);
        let names = named.iter().chain(recipes::files(call.program()));
        let mut paths = names.map(|name| shell::join(dir, name));
        let Some((text, path)) = paths.find_map(|path| Some(((self.read)(&path)?, path))) else {
            self.unknown = true;
            return;
        };
        let mut targets = call.operands(&["-C", "-f", "-o", "-W"]);
        // Neither `CC=clang` nor the number that `-j` may take is one.
        targets.retain(|it| it.contains(char::is_alphabetic) && !it.contains('='));
        for recipe in recipes::reached(&text, &targets) {
            let Recipe {
                name,
                script,
                variables,
            } = recipe;
            self.script(&script, dir, depth + 1);
            if is_judging(&name) || names_a_judge(&script) {
                let judging = self.command.recipes.entry(path.clone()).or_default();
                judging.extend(variables.into_iter().chain([name]));
            }
        }
    }

    fn package_scripts(&mut self, call: &Call, dir: &str, depth: usize) {
        let program = call.program();
        let (manifest, key) = match program {
            "composer" => ("composer.json", "scripts"),
            "deno" => ("deno.json", "tasks"),
            _ => ("package.json", "scripts"),
        };
        let places = ["--prefix", "--cwd", "--dir", "-C"];
        let dir = shell::join(dir, &call.values(&places).join("/"));
        let arguments = call.args().take_while(|&argument| argument != "--");
        let mut names: Vec<_> = arguments.filter(|it| !it.starts_with('-')).collect();
        if among("bun deno", program) && names.first() == Some(&"test") {
            return;
        }
        if names.first() == Some(&"t") {
            names.push("test");
        }
        let wide = [
            "-r",
            "--recursive",
            "-w",
            "--workspace",
            "--workspaces",
            "--filter",
            "-F",
        ];
        let is_wide = among("turbo nx lerna", program)
            || call.has(&wide)
            || names.iter().any(|name| name.starts_with("workspace"));
        let others = self.packages.iter().copied().filter(|_| is_wide);
        let mut found = false;
        for dir in others.chain([dir.as_str()]) {
            let path = shell::join(dir, manifest);
            let name = format!("{path}#{key}");
            let scripts = (self.read)(&path).and_then(|it| Key::parse(&name)?.read(&it).ok()?);
            let Some(Value::Object(scripts)) = scripts else {
                continue;
            };
            for (script, body) in scripts.iter().filter(|(it, _)| runs(&names, it)) {
                found = true;
                self.command.package_scripts.insert(script.clone());
                let lines = body
                    .as_array()
                    .map_or(std::slice::from_ref(body), Vec::as_slice);
                for line in lines.iter().filter_map(Value::as_str) {
                    self.script(line, dir, depth + 1);
                }
            }
        }
        self.unknown |= !found;
        let hooks = |name: &&str| ["", "pre", "post"].map(|hook| format!("{hook}{name}"));
        self.command
            .package_scripts
            .extend(names.iter().flat_map(hooks));
    }

    fn finish(mut self, has_count: bool) -> Command {
        let settings = |tool: &Tool| tool.settings(self.read);
        let starters: Vec<_> = called(&self.words).filter(|it| it.1.starts).collect();
        for text in starters.into_iter().map(|(_, tool)| settings(tool)) {
            self.words.extend(outline::words(&text).map(String::from));
        }
        let mut tools: BTreeSet<_> = called(&self.words).map(|(name, _)| name).collect();
        for (name, tool) in TOOLS.iter() {
            let hosts = tool.within.iter().filter(|it| tools.contains(it.as_str()));
            let mut texts = hosts.filter_map(|host| TOOLS.get(host)).map(settings);
            if texts.any(|text| tool.signs.iter().any(|sign| text.contains(sign))) {
                tools.insert(name);
            }
        }
        self.command.tools = tools;
        self.command.may_build = self.words.iter().any(|word| among(BUILDING, word));
        let lints = self.command.tools.iter().any(|name| *name != "npm");
        let may_test = !lints || self.words.iter().any(|word| word.contains("test"));
        let tests = self.command.tools().any(|tool| tool.tests);
        self.command.runs_tests = tests || has_count || (self.unknown && may_test);
        if self.command.runs_tests && !tests {
            // It may be any runner, so the settings of each count.
            let runners = TOOLS.iter().filter(|(_, tool)| tool.tests);
            self.command.tools.extend(runners.map(|it| it.0.as_str()));
        }
        self.command
    }
}

fn called(words: &BTreeSet<String>) -> impl Iterator<Item = (&'static str, &'static Tool)> {
    let is_said = |call: &String| call.split(' ').all(|word| words.contains(word));
    let tools = TOOLS.iter().map(|(name, tool)| (name.as_str(), tool));
    tools.filter(move |(_, tool)| tool.calls.iter().any(is_said))
}

/// As a check does that counts what is still wrong.
fn wants_few(expect: &Expect) -> bool {
    match expect {
        Expect::Number(Relation::Equal, bound) => bound == "0",
        Expect::Number(Relation::AtMost | Relation::Below, _) | Expect::Empty => true,
        _ => false,
    }
}

/// Whether a script calls a test runner or a linter.
fn names_a_judge(script: &str) -> bool {
    let code = script
        .lines()
        .filter(|it| !it.trim_start().starts_with('#'));
    let words = code.flat_map(outline::words).map(String::from).collect();
    let builds = "npm go-vet dotnet-build maven gradle rake tsc clang-tidy";
    called(&words).any(|(name, _)| !among(builds, name) || words.contains("test"))
}

fn is_judging(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.any(|word| among(JUDGING, &word.to_lowercase()))
}

/// Whether one of these arguments runs the script: by name, as its hook, or as `test:*` does.
fn runs(arguments: &[&str], script: &str) -> bool {
    let bare = script.strip_prefix("pre").or(script.strip_prefix("post"));
    arguments.iter().any(|&name| match name.split_once('*') {
        Some((start, _)) => script.starts_with(start),
        None => name == script || Some(name) == bare,
    })
}
