//! Checks that wait for files to change, and so can only time out.

use std::fs;

use serde_json::Value;

use super::{Finding, Lens, Subject};
use crate::shell::{Call, Calls, among};

const OPTIONS: [&str; 4] = ["--watch", "--watchAll", "--looponfail", "--continuous"];

pub fn never_ends(subject: &Subject<'_>) -> Option<Finding> {
    let finding = |what: &str, rewrite| {
        let message = format!("{what} runs in watch mode, so it never ends and can only time out");
        subject.finding(Lens::OutOfReach, message, rewrite)
    };
    let command = &subject.probe.command;
    subject.calls.all.iter().find_map(|call| {
        let call = &call.through_package_manager();
        if !watches(call) {
            let script = script(subject, call)?;
            let script_watches = Calls::of(&script).all.iter().any(watches);
            return (script_watches && !is_told_not_to(call))
                .then(|| finding(&format!("its script, `{script}`,"), None));
        }
        let option = call.args().find(|arg| OPTIONS.contains(arg));
        let without = option.map(|option| command.replacen(&format!(" {option}"), "", 1));
        let without = without.filter(|it| it != command);
        let rewrite = without.map(|it| subject.with_command(it.trim_end_matches(" --")));
        Some(finding("it", rewrite))
    })
}

fn watches(call: &Call) -> bool {
    let has_option = |arg: &str| OPTIONS.contains(&arg.trim_end_matches("=true"));
    let by_name = match (call.program(), call.operands(&[]).as_slice()) {
        ("ptw" | "pytest-watch" | "nodemon" | "watchexec" | "entr" | "watch", _) => true,
        ("cargo" | "dotnet" | "vitest", ["watch", ..]) | ("vitest", ["dev", ..]) => true,
        ("tsc" | "vitest" | "mocha", _) => call.args().any(|arg| arg == "-w"),
        ("react-scripts" | "craco" | "ng", ["test", ..]) => true,
        // For these an option is a text to find or to print.
        (program, _) if among("grep rg git echo printf", program) => return false,
        _ => false,
    };
    (by_name || call.args().any(has_option)) && !is_told_not_to(call)
}

fn is_told_not_to(call: &Call) -> bool {
    let is_off = |arg| among("--watch=false --watchAll=false --no-watch --run", arg);
    call.args().any(is_off) || call.assignments().any(|(name, _)| name == "CI")
}

/// The text of the package script that the call runs.
fn script(subject: &Subject<'_>, call: &Call) -> Option<String> {
    if !among("npm pnpm yarn bun", call.program()) {
        return None;
    }
    let name = call.operands(&[]).into_iter().find(|it| *it != "run")?;
    let folder = subject.context.root.join(&*call.place.dir);
    let package = fs::read_to_string(folder.join("package.json")).ok()?;
    let package: Value = serde_json::from_str(crate::base::text::without_bom(&package)).ok()?;
    package["scripts"][name].as_str().map(str::to_owned)
}
