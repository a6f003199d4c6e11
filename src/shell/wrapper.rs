//! Programs whose job is to run another command.

use itertools::Itertools;

use super::among;
use super::call::{Call, program_name};
use super::syntax::{Flow, Word};

pub const SHELLS: &str = "bash sh zsh dash ksh";
pub const INTERPRETERS: &str = "python python3 node tsx ts-node ruby perl php";
pub const SSH_VALUED: [&str; 10] = ["-p", "-i", "-o", "-l", "-F", "-J", "-L", "-R", "-D", "-E"];

struct Wrapper {
    /// The words that call it.
    name: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands of its own come before the command.
    operands: usize,
    /// It finds the command somewhere other than on `PATH`.
    elsewhere: bool,
}

const fn here(name: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper {
        name,
        valued,
        operands,
        elsewhere: false,
    }
}

const fn away(name: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper {
        elsewhere: true,
        ..here(name, valued, operands)
    }
}

const CONTAINER: &str = "-e --env -u --user -w --workdir";
const WRAPPERS: &[Wrapper] = &[
    here("env", "-u --unset -C --chdir", 0),
    here("timeout", "-s --signal -k --kill-after", 1),
    here("xargs", "-I -n -P -L -d -s -E -a", 0),
    here("nice", "-n", 0),
    here("stdbuf", "-i -o -e", 0),
    here("time", "-f -o", 0),
    here("exec", "-a", 0),
    here("flock", "-w -E", 1),
    here("command", "", 0),
    here("builtin", "", 0),
    here("nohup", "", 0),
    here("setsid", "", 0),
    here("xvfb-run", "-n -s -e", 0),
    away("sudo", "-u --user -g -h -p -C -D", 0),
    away("doas", "-u", 0),
    away("npx", "-p --package", 0),
    away("bunx", "-p --package", 0),
    away("uvx", "--from --with -p --python", 0),
    away("cross-env", "", 0),
    away("dotenv", "-e -f", 0),
    away("npm exec", "-w --workspace --package", 0),
    away("pnpm exec", "", 0),
    away("pnpm dlx", "", 0),
    away("yarn dlx", "", 0),
    away("bundle exec", "", 0),
    away(
        "uv run",
        "--with --project --directory -p --python --extra --group --package",
        0,
    ),
    away("poetry run", "", 0),
    away("pipenv run", "", 0),
    away("pipx run", "--spec", 0),
    away("pdm run", "", 0),
    away("python -m", "", 0),
    away("python3 -m", "", 0),
    away("docker exec", CONTAINER, 1),
    away("docker compose exec", CONTAINER, 1),
];

pub struct Wrapped {
    /// How many words belong to the wrapper.
    pub skip: usize,
    pub elsewhere: bool,
}

/// The wrapper that these words start with, if a command follows it.
pub fn of(words: &[Word]) -> Option<Wrapped> {
    let text = |at: usize| words.get(at).map(|word| word.text.as_str());
    let program = program_name(text(0)?);
    let wrapper = WRAPPERS.iter().find(|wrapper| {
        let mut name = wrapper.name.split(' ').enumerate();
        name.all(|(at, part)| Some(part) == if at == 0 { Some(program) } else { text(at) })
    })?;
    let mut skip = wrapper.name.split(' ').count();
    while let Some(option) = text(skip).filter(|word| word.starts_with('-')) {
        if program == "command" && option.contains(['v', 'V']) {
            return None;
        }
        skip += 1 + usize::from(among(wrapper.valued, option));
    }
    skip += wrapper.operands;
    text(skip)
        .filter(|word| !word.starts_with('-'))
        .map(|_| Wrapped {
            skip,
            elsewhere: wrapper.elsewhere,
        })
}

/// What a shell or an interpreter is told to run.
#[derive(Clone, Copy)]
pub enum Interpreted<'a> {
    /// After `-c`.
    Code(&'a str),
    File {
        path: &'a str,
        has_arguments: bool,
    },
    Input,
}

impl Call {
    /// Its own options end at the first operand. Those after it are the script's.
    pub fn interpreted(&self) -> Interpreted<'_> {
        let is_shell = among(SHELLS, self.program());
        let valued = match is_shell {
            true => "--rcfile --init-file",
            false => "-W -X -r --require --import --loader",
        };
        let (mut args, mut is_code) = (self.args(), false);
        while let Some(arg) = args.next() {
            let is_group = is_shell && !arg.starts_with("--");
            if arg.starts_with(['-', '+']) {
                is_code |= arg == "-c" || (is_group && arg.contains('c'));
                if among(valued, arg) || (is_group && arg.contains(['o', 'O'])) {
                    args.next();
                }
            } else if is_code {
                return Interpreted::Code(arg);
            } else if is_shell && arg.starts_with('$') && self.has(&["-c"]) {
                // A variable may hold more options.
            } else if arg != "run" || !among("bun deno", self.program()) {
                let (path, has_arguments) = (arg, args.next().is_some());
                return Interpreted::File {
                    path,
                    has_arguments,
                };
            }
        }
        Interpreted::Input
    }
}

/// The command lines that a call is given as text. `feeder` is the call piped into it.
pub fn scripts(call: &Call, feeder: Option<&Call>) -> Vec<String> {
    let joined = |words: &[&str]| vec![words.join(" ")];
    let args: Vec<_> = call.args().collect();
    match call.program() {
        "eval" => joined(&args),
        "trap" => joined(&args[..args.len().min(1)]),
        "su" => joined(&call.values(&["-c", "--command"])),
        "ssh" => {
            let host = call.operands(&SSH_VALUED).first().copied();
            let remote = args.iter().skip_while(|&&arg| Some(arg) != host).skip(1);
            joined(&remote.copied().collect::<Vec<_>>())
        }
        "find" => {
            let actions = call
                .words
                .split(|it| matches!(&*it.text, "-exec" | "-execdir" | "-ok"));
            let command = |words: &[Word]| {
                let goes_on = |it: &&Word| !matches!(&*it.text, ";" | "+");
                words.iter().take_while(goes_on).map(|it| &it.raw).join(" ")
            };
            // A substitution in an action has been read already.
            actions
                .skip(1)
                .map(command)
                .filter(|it| !it.contains("$("))
                .collect()
        }
        shell if among(SHELLS, shell) => match (call.interpreted(), feeder) {
            (Interpreted::Code(script), _) => joined(&[script]),
            (Interpreted::File { .. }, _) => Vec::new(),
            (Interpreted::Input, Some(echo)) if matches!(echo.program(), "echo" | "printf") => {
                joined(&echo.args().collect::<Vec<_>>())
            }
            (Interpreted::Input, _) => call.redirected(&[Flow::Text]).map(str::to_owned).collect(),
        },
        _ => Vec::new(),
    }
}
