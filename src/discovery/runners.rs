//! Task runners: what the project itself says its commands are.

use serde_json::Value;

use super::{ProjectFiles, Source, Stage};
use crate::base::text;

pub const SOURCES: &[Source] = &[just, make, task, package_script];

fn just(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let file = project.read(&["justfile", "Justfile", ".justfile"])?;
    // A recipe with a required parameter cannot run bare.
    let header = r#"(?m)^@?NAME(?: +(?:\*\w+|[+$]?\w+=(?:"[^"]*"|'[^']*'|\w+)))* *:(?:[^=]|$)"#;
    recipe(project, "just", &file, header, stage)
}

fn make(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let file = project.read(&["GNUmakefile", "makefile", "Makefile"])?;
    let header = r"(?m)^(?:[\w./-]+ +)*NAME(?: +[\w./-]+)* *::?(?:[^=:]|$)";
    recipe(project, "make", &file, header, stage)
}

fn task(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let file = project.read(&["Taskfile.yml", "Taskfile.yaml", "taskfile.yml"])?;
    let tasks = text::pattern(r"(?m)^tasks:.*\n(?:\s*#.*\n|\s*\n)*( +)").captures(&file)?;
    let indent = tasks.get(1)?;
    let header = format!(r#"(?m)^{}["']?NAME["']?:(?:\s|$)"#, indent.as_str());
    recipe(project, "task", &file[indent.start()..], &header, stage)
}

/// The stage's recipe, if `header` finds it under one of its names and the runner is installed.
fn recipe(
    project: &ProjectFiles<'_>,
    runner: &str,
    file: &str,
    header: &str,
    stage: Stage,
) -> Option<String> {
    let defined = |name: &&&str| text::pattern(&header.replace("NAME", name)).is_match(file);
    let name = stage.recipes().iter().find(defined)?;
    project.can_run(runner).then(|| format!("{runner} {name}"))
}

fn package_script(project: &ProjectFiles<'_>, stage: Stage) -> Option<String> {
    let package: Value = serde_json::from_str(&project.read(&["package.json"])?).ok()?;
    let name = stage.recipes().iter().find(|name| {
        // `npm init` writes a test script that only complains.
        let script = package["scripts"][name].as_str();
        script.is_some_and(|script| !script.contains("no test specified"))
    })?;
    let declared = package["packageManager"].as_str().unwrap_or_default();
    let managers: [(&str, &[&str]); 3] = [
        ("pnpm", &["pnpm-lock.yaml"]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
    ];
    let manager = managers
        .iter()
        .find(|(manager, locks)| {
            declared.starts_with(manager) || locks.iter().any(|it| project.shared(it).is_some())
        })
        .map_or("npm", |(manager, _)| manager);
    Some(match (manager, *name) {
        // `bun test` is bun's own runner, not the script.
        ("npm" | "pnpm" | "yarn", "test") => format!("{manager} test"),
        _ => format!("{manager} run {name}"),
    })
}
