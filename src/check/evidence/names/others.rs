//! The runners whose every result stands on its own, so that one pattern reads them.

use std::sync::OnceLock;

use regex::Regex;

use super::Found;
use crate::base::text;
use crate::check::Test;
use crate::check::TestOutcome::{Failed, Passed, Skipped};

/// A text that the runner's output holds, and a pattern with the groups `name`, and perhaps `suite`
/// and `said`. With no `said`, it finds failures.
const RUNNERS: [(&str, &str); 10] = [
    // CTest
    (
        " Test ",
        r"^ *[0-9]+/[0-9]+ Test +#[0-9]+: (?<name>.+?) \.*[ *]*(?<said>Passed|Skipped|Not Run \(Disabled\)|Failed|Not Run|Timeout|Exception|Subprocess)",
    ),
    // RSpec
    (
        "\nFailed examples:",
        r"^rspec '?(?<suite>[^:\[\n]+)[^ \n]* # (?<name>.+)",
    ),
    // Minitest with `--verbose`, and without
    (
        " assertions, ",
        r"^(?<suite>[A-Z][^ #\n]*)#(?<name>.+) = [0-9.]+ s = (?<said>[.SFE])$",
    ),
    (
        " assertions, ",
        r"(?:Failure|Error):\n(?<suite>[A-Z][^#\n]*)#(?<name>.+?)(?: \[.+\])?:$",
    ),
    // test-unit
    (
        " omissions, ",
        r"^(?:Failure|Error): (?<name>.+?)\((?<suite>[A-Z][^ ()\n]*)\)",
    ),
    // PHPUnit, which numbers its skipped and risky tests in the same way
    (
        ", Assertions: ",
        r"^[0-9]+\) (?<suite>[^ :\n]+)::(?<name>.+)\n(?:(?<said>This test|Skipped)|.)",
    ),
    // Pest
    (
        " assertion",
        r"^ +FAILED  (?<suite>[^ \n]+) > (?<name>.+?)(?:  .*)?$",
    ),
    // dotnet
    (
        "Total",
        r"^  (?<said>Passed|Failed|Skipped) (?<name>.+) \[[<0-9][^\]\n]*s\]$",
    ),
    // Gradle, where its reports are not found
    (" completed, ", r"^(?<suite>[^ \n]+) > (?<name>.+) FAILED$"),
    // bun
    (
        "bun test v",
        r"^\((?<said>pass|fail|skip|todo)\) (?<name>.+?)(?: \[[0-9.]+m?s\])?$",
    ),
];

pub fn read(output: &str, found: &mut Found<'_>) {
    static COMPILED: [OnceLock<Regex>; RUNNERS.len()] = [const { OnceLock::new() }; RUNNERS.len()];
    for ((sign, source), compiled) in RUNNERS.into_iter().zip(&COMPILED) {
        if !output.contains(sign) {
            continue;
        }
        let pattern = compiled.get_or_init(|| text::pattern(&format!("(?m){source}")));
        for result in pattern.captures_iter(output) {
            let part = |group| result.name(group).map_or("", |it| it.as_str());
            let outcome = match part("said") {
                "Passed" | "pass" | "." => Passed,
                "Skipped" | "Not Run (Disabled)" | "skip" | "todo" | "S" => Skipped,
                "This test" => continue,
                _ => Failed,
            };
            found.update(match part("suite") {
                "" => Test::new("", part("name"), outcome),
                suite => found.in_file(suite, part("name"), outcome),
            });
        }
    }
}
