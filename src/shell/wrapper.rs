//! Programs whose job is to run another command.

use itertools::Itertools;

use super::among;
use super::call::{Call, base_name};
use super::syntax::{Flow, Word};

const SHELLS: [&str; 5] = ["bash", "sh", "zsh", "dash", "ksh"];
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
    let program = base_name(text(0)?);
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
        shell if SHELLS.contains(&shell) => {
            let flag =
                |arg: &&str| arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c');
            let mut after_flag = args.iter().copied().skip_while(|arg| !flag(arg));
            let script = after_flag.find(|arg| !arg.starts_with('-') && *arg != "pipefail");
            match (script, feeder) {
                (Some(script), _) => joined(&[script]),
                _ if !call.operands(&["-o"]).is_empty() => Vec::new(),
                (None, Some(echo)) if matches!(echo.program(), "echo" | "printf") => {
                    joined(&echo.args().collect::<Vec<_>>())
                }
                _ => call.redirected(&[Flow::Text]).map(str::to_owned).collect(),
            }
        }
        _ => Vec::new(),
    }
}
