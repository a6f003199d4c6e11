//! What a target of make, just or task runs.

use std::collections::BTreeMap;

use super::outline;

/// No more than this many are followed.
const MOST_RECIPES: usize = 100;

pub struct Recipe {
    pub name: String,
    /// Its commands, with the variables that the file defines filled in.
    pub script: String,
    pub variables: Vec<String>,
}

pub fn files(runner: &str) -> &'static [&'static str] {
    match runner {
        "make" | "gmake" => &["GNUmakefile", "Makefile", "makefile"],
        "just" => &["justfile", "Justfile", ".justfile"],
        "task" => &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml"],
        _ => &[],
    }
}

/// These targets' recipes, or the first one's if none is named, and those that they depend on.
pub fn reached(text: &str, targets: &[&str]) -> Vec<Recipe> {
    let lines: Vec<_> = text.lines().collect();
    let tasks = lines.iter().position(|line| line.trim_end() == "tasks:");
    let body = tasks.map_or(&lines[..], |at| outline::block(&lines, at));
    let code = |line: &&&str| !line.trim().is_empty() && !line.trim().starts_with('#');
    let depth = tasks
        .and(body.iter().find(code))
        .map_or(0, |it| outline::indent(it));

    let mut headers = Vec::new();
    for (at, line) in body.iter().enumerate() {
        if let Some((names, needs)) = header(line).filter(|_| outline::indent(line) == depth) {
            headers.extend(outline::words(names).map(|name| (name, at, needs)));
        }
    }
    let variables: BTreeMap<_, _> = lines.iter().filter_map(|line| variable(line)).collect();

    let mut names = targets.to_vec();
    if names.is_empty() {
        let first = headers
            .iter()
            .map(|it| it.0)
            .find(|it| !it.starts_with('.'));
        names.extend(first.filter(|_| tasks.is_none()));
        names.push("default");
    }
    let (mut recipes, mut next) = (Vec::new(), 0);
    while let Some(&name) = names.get(next).filter(|_| next < MOST_RECIPES) {
        next += 1;
        for &(_, at, needs) in headers.iter().filter(|header| header.0 == name) {
            let commands = outline::block(body, at);
            let calls = |line: &&&str| {
                let runners = ["MAKE", "make", "just", "task", "deps"];
                tasks.is_some() || outline::words(line).any(|word| runners.contains(&word))
            };
            let named = commands.iter().filter(calls).chain([&needs]);
            for word in named.flat_map(|line| outline::words(line)) {
                if !names.contains(&word) && headers.iter().any(|header| header.0 == word) {
                    names.push(word);
                }
            }
            let inline = needs.split_once(';').map(|(_, command)| command);
            let inline = inline.or(tasks.and(Some(needs)));
            recipes.push(Recipe::new(name, inline.iter().chain(commands), &variables));
        }
    }
    recipes
}

impl Recipe {
    fn new<'a>(
        name: &str,
        commands: impl Iterator<Item = &'a &'a str>,
        defined: &BTreeMap<&str, &str>,
    ) -> Self {
        let bare = |line: &'a &'a str| {
            let line = line.trim().trim_start_matches(['@', '-', '+', ' ']);
            line.strip_prefix("cmd:").unwrap_or(line)
        };
        let is_key = |line: &&str| line.split(' ').next().is_some_and(|it| it.ends_with(':'));
        let commands = commands.map(bare).filter(|line| !is_key(line));
        let mut script = commands.collect::<Vec<_>>().join("\n");
        let mut variables = Vec::new();
        // One variable often names another.
        for _ in 0..2 {
            for (name, value) in defined {
                for form in ["$(NAME)", "${NAME}", "{{NAME}}", "{{ NAME }}"] {
                    let form = form.replace("NAME", name);
                    if script.contains(&form) && script.len() < crate::base::limits::COMMAND_BYTES {
                        script = script.replace(&form, value);
                        variables.push((*name).to_owned());
                    }
                }
            }
        }
        Self {
            name: name.to_owned(),
            script: script.replace("$(MAKE)", "make").replace("$$", "$"),
            variables,
        }
    }
}

/// The names before a rule's colon, and what follows it.
fn header(line: &str) -> Option<(&str, &str)> {
    let (names, needs) = line.split_once(": ").or_else(|| line.rsplit_once(':'))?;
    let is_rule = !line.trim_start().starts_with('#') && variable(line).is_none();
    is_rule.then_some((names, needs))
}

fn variable(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once('=')?;
    let name = name.trim_end_matches([':', '?', '+', ' ', '\t']);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    is_name.then(|| (name, value.trim().trim_matches('"')))
}
