//! Tells a check that fails for want of its environment from one that fails on the code.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::base::{file, text};
use crate::check::evidence::Evidence;
use crate::check::verdict::End;
use crate::check::{EnvironmentFault, Extent};
use crate::project::Repository;
use crate::shell::among;

const PYTHON_TOOLS: &str =
    "pytest ruff mypy flake8 pylint pyright black isort tox nox coverage bandit";
const NODE_TOOLS: &str = "jest vitest mocha ava tap playwright cypress karma eslint tsc vue-tsc tsx \
    ts-node prettier biome oxlint turbo nx lerna vite next ng react-scripts c8 nyc cross-env";
const OTHER_TOOLS: &str = "python python3 uv poetry node npm npx pnpm yarn bun deno cargo nextest \
    clippy go golangci-lint java mvn gradle dotnet ruby bundle rake rspec rubocop php phpunit pest \
    cmake ctest make just shellcheck bats";
const VIRTUALENVS: [&str; 3] = [".venv", "venv", "env"];

/// What shells, task runners and package managers say of a program or a module that is not there.
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(
        r#"(?mx)
          (?: (?: : \x20 | / ) (?<by_shell> [[:word:].-]+ ) : \x20 (?: command \x20 )? not \x20 found
            | (?: ^ g?make (?: \[ [0-9]+ \] )? | env | line \x20 [0-9]+ ) : \x20 ['‘]? (?: [^[:space:]]* / )? (?<by_path> [[:word:].-]+ ) ['’]? : \x20 No \x20 such \x20 file .* ) $
        | (?: [Cc]ommand \x20 not \x20 found: \x20 | Failed \x20 to \x20 spawn: \x20 ` | no \x20 such \x20 command: \x20 `
            | python [0-9.]* : \x20 No \x20 module \x20 named \x20 | missing \x20 packages [^\n\[]* \[" ) (?<program> [[:word:]-]+ )
        | Command \x20 " (?<by_pnpm> [[:word:].-]+ ) " \x20 not \x20 found
        | (?: Error: \x20 No \x20 module \x20 named | Cannot \x20 find \x20 (?: module | package ) ) \x20 ' (?<module> (?: @ [[:word:]-]+ / )? [[:word:]] [[:word:]-]* ) '
        "#,
    )
});

/// Each match of [`NOT_FOUND`] holds one of these, so most failures never compile it.
const SIGNS: [&str; 7] = [
    "not found",
    "No such file",
    "to spawn",
    "no such command",
    "No module",
    "missing packages",
    "Cannot find",
];

/// `None` where the output gives the code any part in the failure.
pub fn fault(end: &End, evidence: &Evidence, root: &Path) -> Option<EnvironmentFault> {
    let status = match end {
        End::Status(0) | End::TimedOut(_) | End::NoProgram(_) => return None,
        End::Status(status) => *status,
        End::NoFile(path) => return missing(path.rsplit('/').next()?, true, root),
    };
    let mut folders = VIRTUALENVS.into_iter();
    if let Some(folder) = folders.find(|it| evidence.diagnostics.are_mostly_in(it)) {
        let is_virtualenv = root.join(folder).join("pyvenv.cfg").exists();
        return is_virtualenv.then(|| EnvironmentFault::ReadsPackages(folder.to_owned()));
    }
    let log = &evidence.log;
    let is_about_code = evidence.counts.failed > 0 || evidence.diagnostics.count > 0;
    if (is_about_code && evidence.extent != Extent::DidNotLoad) || !text::has_any(log, &SIGNS) {
        return None;
    }
    // A script may go on past a program that is not there, and fail for another reason.
    let ended_there = status == 127 || text::has_any(log, &[" 127", "(127)", "ELIFECYCLE"]);
    NOT_FOUND.captures_iter(log).find_map(|found| {
        let part = |name| found.name(name).map(|it| it.as_str());
        let by_shell = part("by_shell").or(part("by_path")).filter(|_| ended_there);
        match by_shell.or(part("program")).or(part("by_pnpm")) {
            Some(program) => missing(program, true, root),
            None => missing(part("module")?, false, root),
        }
    })
}

/// Any other name may be that of something which a task is yet to write.
fn missing(name: &str, is_program: bool, root: &Path) -> Option<EnvironmentFault> {
    let fault = |advice: String, is_installed| {
        Some(EnvironmentFault::Missing {
            name: text::line(name, 80),
            advice: text::line(&advice, 400),
            is_installed,
        })
    };
    let in_virtualenv = |folder: &Path| {
        let mut folders = VIRTUALENVS.into_iter();
        folders.find(|it| virtualenv_has(&folder.join(it), name, is_program))
    };
    let packages = if is_program {
        "node_modules/.bin"
    } else {
        "node_modules"
    };
    let in_packages = |folder: &Path| folder.join(packages).join(name).exists();

    if let Some(folder) = in_virtualenv(root) {
        let advice = format!(
            "it is in {folder}, which is not active: run `. {folder}/bin/activate`, or call {folder}/bin/python in the check"
        );
        return fault(advice, true);
    }
    if is_program && in_packages(root) {
        let advice = "it is in node_modules/.bin, which is not on PATH: call it through npx";
        return fault(advice.to_owned(), true);
    }
    if let Some(checkout) = main_checkout(root).filter(|_| !in_packages(root))
        && let Some(folder) =
            in_virtualenv(&checkout).or(in_packages(&checkout).then_some("node_modules"))
    {
        let advice = format!(
            "it is in {}, which a worktree does not get: install the packages here, or name a `setup` command in the settings",
            checkout.join(folder).display()
        );
        return fault(advice, true);
    }
    let advice = match name {
        _ if among(PYTHON_TOOLS, name) => "install it, or activate the virtualenv that has it",
        _ if among(NODE_TOOLS, name) => "install the project's packages, as with `npm install`",
        _ if is_program && among(OTHER_TOOLS, name) => "install it, or mend PATH",
        _ => return None,
    };
    fault(advice.to_owned(), false)
}

fn virtualenv_has(folder: &Path, name: &str, is_program: bool) -> bool {
    let mut sites = file::entries(&folder.join("lib")).map(|it| it.join("site-packages"));
    (is_program && folder.join("bin").join(name).exists())
        || sites.any(|site| site.join(name).exists() || site.join(format!("{name}.py")).exists())
}

/// The checkout that `root` is a worktree of.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let first = Repository::at(root)?.checkouts().into_iter().next();
    first.filter(|checkout| checkout != root)
}
