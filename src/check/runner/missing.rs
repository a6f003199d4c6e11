//! Notices a program that is not there, even where a `!` or a pipe hides its status.
//!
//! bash 4 and later call a handler for each one. Reading the command covers the rest: programs
//! behind `xargs` or `timeout`, those that a failure left unreached, and the bash 3.2 of macOS.

use std::io::{Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::Runner;
use crate::base::{Env, text};
use crate::check::Probe;
use crate::check::verdict::End;
use crate::shell::{self, Calls};
use crate::snapshot::name;

/// A start-up file for bash, to which its handler appends a comment for each missing program.
/// Where no such file can be made, reading the command has to do.
pub struct StartUpFile(Option<NamedTempFile>);

const HANDLER: &str = r#"command_not_found_handle() {
  printf '#%s\n' "$1" >>"$loopui_missing"
  printf 'bash: %s: command not found\n' "$1" >&2
  return 127
}
loopui_missing=$BASH_ENV
unset BASH_ENV
"#;

impl StartUpFile {
    /// The shell runs `setup` too, after the person's own start-up file.
    pub fn write(env: &Env, setup: &str) -> Self {
        let own = env.text("BASH_ENV").map(shell::quote);
        let own = own.map(|path| format!("export BASH_ENV={path}; [ ! -f {path} ] || . {path}\n"));
        let script = format!("{HANDLER}{}{setup}", own.unwrap_or_default());
        let file = NamedTempFile::with_prefix("loopui-check-").ok();
        Self(file.filter(|file| file.as_file().write_all(script.as_bytes()).is_ok()))
    }

    pub fn path(&self) -> Option<&Path> {
        self.0.as_ref().map(NamedTempFile::path)
    }

    pub fn env(&self, env: &Env) -> Env {
        match &self.0 {
            Some(file) => env.clone().with("BASH_ENV", file.path()),
            None => env.clone(),
        }
    }

    /// The first program that the handler was called for.
    pub fn first_missing(&self) -> Option<String> {
        let (file, mut bytes) = (self.0.as_ref()?.reopen().ok()?, Vec::new());
        file.take(16 * 1024).read_to_end(&mut bytes).ok()?;
        let lines = String::from_utf8_lossy(&bytes);
        let mut names = lines.lines().filter_map(|line| line.strip_prefix('#'));
        names
            .find(|name| !name.is_empty())
            .map(|name| text::line(name, 80))
    }
}

impl Probe {
    /// The first program that the command needs and `PATH` lacks, as far as reading it shows.
    pub fn missing_program(&self, root: &Path, env: &Env) -> Option<String> {
        let needed = Calls::of(&self.command).needed_programs();
        needed
            .iter()
            .filter(|it| !it.contains('/'))
            .find_map(|it| off_path(it, root, env))
    }
}

impl Runner {
    /// What the command lacked, else `end`. It is asked after the run, which may have built or
    /// installed it.
    pub(super) fn lacked_or(&self, end: End, probe: &Probe, output: &str) -> End {
        let calls = Calls::of(&probe.command);
        let lacks = |program: String| match program.contains('/') {
            true => self
                .lacks_file(&program, &calls, output)
                .then_some(End::NoFile(program)),
            false => off_path(&program, &self.root, &self.env).map(End::NoProgram),
        };
        match (self.not_found_in(output, &calls), end) {
            (Some(program), _) | (None, End::NoProgram(program)) => End::NoProgram(program),
            (None, end) => calls
                .needed_programs()
                .into_iter()
                .find_map(lacks)
                .unwrap_or(end),
        }
    }

    fn lacks_file(&self, path: &str, calls: &Calls, output: &str) -> bool {
        let place = self.root.join(path);
        let sandbox = self
            .sandbox
            .as_ref()
            .filter(|_| !place.starts_with(&self.root));
        // The sandbox's own `/tmp` began empty and is gone by now: only the output can tell more.
        let first = calls.all.first().and_then(|call| call.words.first());
        let runs_first = first.is_some_and(|word| word.text == path);
        match sandbox.is_some_and(|it| it.replaces(&place)) {
            true => runs_first || output.contains(&format!("{}: No such file", name::base(path))),
            false => !place.exists(),
        }
    }

    /// A program of the command that, by the output, a shell with no handler did not find.
    fn not_found_in(&self, output: &str, calls: &Calls) -> Option<String> {
        if !output.contains(": command not found") {
            return None;
        }
        let local = calls.all.iter().filter(|call| !call.place.elsewhere);
        local
            .filter_map(|call| Some(call.words.first()?.text.as_str()))
            .filter(|program| output.contains(&format!(": {program}: command not found")))
            .find_map(|program| off_path(program, &self.root, &self.env))
    }
}

fn off_path(program: &str, root: &Path, env: &Env) -> Option<String> {
    let exported = env.get(&format!("BASH_FUNC_{program}%%")).is_some();
    // A start-up file may define functions or change `PATH`.
    let unknown = env.text("BASH_ENV").is_some() || env.get("PATH").is_none();
    let absent = !exported && !unknown && env.find(program, root).is_none();
    absent.then(|| text::line(program, 80))
}
