//! The manual's examples, and those in `--help`, are read by the code that they describe.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};

use super::Cli;
use crate::contract::Contract;
use crate::settings::{Flags, Settings, Sources};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages
        .chain([root.join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks(language: &str) -> Vec<String> {
    let opening = format!("```{language}\n");
    let of_page = |(_, text): (_, String)| {
        let blocks = text
            .split(&opening)
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap().to_owned());
        blocks.collect::<Vec<_>>()
    };
    let blocks: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[track_caller]
fn assert_usage(examples: &str) {
    for line in examples.replace("\\\n", " ").lines() {
        let words = shlex::split(line).unwrap_or_default();
        let commands = words.split(|word| word.starts_with(['&', '|', '>', '<']));
        for command in commands.filter(|words| words.first().is_some_and(|word| word == "loopui")) {
            if let Err(error) = Cli::try_parse_from(command) {
                assert!(!error.use_stderr(), "{line}\n{error}");
            }
        }
    }
}

#[test]
fn the_manuals_commands_are_valid() {
    blocks("sh").iter().for_each(|block| assert_usage(block));
}

#[test]
fn each_command_has_a_valid_example() {
    for command in Cli::command()
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        assert!(
            help.contains(&format!("loopui {}", command.get_name())),
            "{}",
            command.get_name()
        );
        assert_usage(&help);
    }
}

#[test]
fn the_manuals_contracts_parse() {
    for block in blocks("markdown")
        .iter()
        .filter(|block| block.starts_with("# LOOP"))
    {
        assert_eq!(Contract::parse(block).err(), None, "{block}");
    }
}

#[test]
fn the_manuals_settings_load() {
    for block in blocks("toml")
        .into_iter()
        .filter(|block| !block.contains("/themes/"))
    {
        let sources = Sources {
            project: Some(block),
            ..Sources::default()
        };
        assert_eq!(
            Settings::resolve(&sources, &Flags::default()).err(),
            None,
            "{sources:?}"
        );
    }
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for (page, text) in pages() {
        let links = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', ':', ',', '\'', '(', ')'], "")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                anchor.is_empty() || has_anchor(),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn a_commands_help_shows_only_the_flags_that_it_acts_on() {
    let help = |name| {
        let asked = Cli::try_parse_from(["loopui", name, "--help"]);
        asked.err().unwrap().to_string()
    };
    assert!(help("run").contains("--turn-timeout") && !help("halt").contains("--agent"));
    assert!(help("check").contains("--check-timeout") && !help("check").contains("--agent"));
    let taken = Cli::try_parse_from(["loopui", "report", "--agent", "codex"]).unwrap();
    assert_eq!(taken.flags.agent.as_deref(), Some("codex"));
}

#[test]
fn every_page_is_reached_from_the_readme() {
    let mut pages = pages();
    let (_, readme) = pages.pop().unwrap();
    for (page, _) in pages {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "{link}");
    }
}
