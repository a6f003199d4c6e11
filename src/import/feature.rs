//! Finds the task list that a project is working on, and what its quickstart would run.

use std::path::{Path, PathBuf};

use super::list::take_list;
use super::source::named_text;
use crate::base::file;
use crate::base::markdown::{self, Document};
use crate::check::Check;
use crate::project::Project;

const FEATURE_FOLDERS: [&str; 3] = ["specforge/specs", "specs", "specforge"];
const OTHER_LISTS: [&str; 12] = [
    "tasks.md",
    "fix_plan.md",
    ".ralph/fix_plan.md",
    "@fix_plan.md",
    "prd.json",
    "scripts/ralph/prd.json",
    ".loop/backlog.md",
    "TODO.md",
    "IMPLEMENTATION_PLAN.md",
    ".taskmaster/tasks/tasks.json",
    "feature_list.json",
    ".beads/issues.jsonl",
];

/// A list with open items, from the project's root: the active feature's, else another tool's.
pub fn find_list(project: &Project) -> Option<String> {
    let is_open = |list: &String| take_list(project, list, false).is_ok();
    features(project)
        .into_iter()
        .chain(OTHER_LISTS.map(String::from))
        .find(is_open)
}

/// Each feature's `tasks.md`, the likeliest first: the one that the branch is named after, the one
/// that SpecForge's state names first, then the highest number.
fn features(project: &Project) -> Vec<String> {
    let state = named_text(project, "specforge/state.md").unwrap_or_default();
    let words = || state.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
    let branch = project
        .branch
        .as_deref()
        .and_then(|branch| branch.rsplit('/').next());
    let mut found = Vec::new();
    for folder in FEATURE_FOLDERS {
        let name = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), folder));
        found.extend(file::entries(&project.root.join(folder)).filter_map(name));
    }
    found.sort_by_cached_key(|(name, _)| {
        let mention = words().position(|word| word == name).unwrap_or(usize::MAX);
        (
            branch != Some(name),
            mention,
            std::cmp::Reverse(name.clone()),
        )
    });
    found
        .into_iter()
        .map(|(name, folder)| format!("{folder}/{name}/tasks.md"))
        .collect()
}

/// The commands in the `quickstart.md` beside a list that look like checks, in the grammar.
/// They are for a person to choose from: a quickstart also installs things and starts servers.
pub fn quickstart_checks(project: &Project, list: &str) -> Vec<String> {
    let path = Path::new(list).with_file_name("quickstart.md");
    let text = named_text(project, &path.to_string_lossy()).unwrap_or_default();
    let mut commands: Vec<String> = Vec::new();
    let (mut in_shell, mut folder) = (false, None);
    for line in Document::new(&text, usize::MAX).lines {
        let bare = line.text.trim();
        let command = if let Some(language) = bare.strip_prefix("```").or(bare.strip_prefix("~~~"))
        {
            in_shell = matches!(
                language.trim(),
                "" | "sh" | "bash" | "shell" | "zsh" | "console"
            );
            folder = None;
            continue;
        } else if line.literal {
            let command = bare.trim_start_matches("$ ").split(" #").next();
            command.filter(|_| in_shell).map(str::trim)
        } else {
            folder = None;
            bare.find('`')
                .and_then(|at| markdown::leading_span(&bare[at..]))
                .map(|found| found.0)
        };
        match command {
            Some(change) if change.starts_with("cd ") && !change.contains("&&") => {
                folder = Some(change)
            }
            Some(command) if is_check(command) => {
                let whole = folder.map_or(command.to_owned(), |change| {
                    format!("{change} && {command}")
                });
                let check = Check::typed("", &whole);
                if check.probe().is_some() && !commands.contains(&check.text) {
                    commands.push(check.text);
                }
            }
            _ => {}
        }
    }
    commands.truncate(8);
    commands
}

fn is_check(command: &str) -> bool {
    const CHECKERS: [&str; 14] = [
        "test",
        "tests",
        "pytest",
        "unittest",
        "vitest",
        "jest",
        "rspec",
        "lint",
        "clippy",
        "check",
        "typecheck",
        "mypy",
        "tsc",
        "verify",
    ];
    const NOT_CHECKS: [&str; 14] = [
        "#", "install", "add", "watch", "--watch", "mkdir", "cd", "echo", "cat", "ls", "git",
        "curl", "rm", "\\",
    ];
    let last = command.rsplit("&&").next().unwrap_or(command);
    let words = || {
        last.split([' ', ':'])
            .map(|word| word.trim_start_matches("./"))
    };
    let whole = last.contains(' ') || matches!(last, "pytest" | "jest" | "tsc" | "mypy" | "rspec");
    whole
        && command.starts_with(|c: char| c.is_ascii_lowercase() || c == '.')
        && words().take(5).any(|word| CHECKERS.contains(&word))
        && !words().any(|word| NOT_CHECKS.contains(&word))
}
