//! Can the checks run? None is run here.

use super::{Context, Diagnosis};
use crate::base::text;
use crate::check::{Binding, Check, held_out_folder};
use crate::shell::Calls;

pub fn examine(cx: &Context<'_>) -> Vec<Diagnosis> {
    let Some(terms) = cx.terms else {
        let next = "run `loopui` to write one, then ask again";
        return vec![Diagnosis::warning(
            "checks",
            "there is no contract yet",
            next,
        )];
    };
    let faults: Vec<_> = terms.checks.iter().filter_map(|it| fault(cx, it)).collect();
    if faults.is_empty() {
        let checks = text::count(terms.checks.len(), "check");
        return vec![Diagnosis::ok(
            "checks",
            format!("{checks}, with every program on PATH"),
        )];
    }
    faults
}

fn fault(cx: &Context<'_>, check: &Check) -> Option<Diagnosis> {
    let id = &check.id;
    if let Some(folder) = check.probe().and_then(|probe| probe.holdout.as_ref())
        && let Err(error) = held_out_folder(folder, &cx.project.root, cx.env)
    {
        return Some(Diagnosis::of_error("checks", error));
    }
    let (text, next) = match &check.binding {
        Binding::External => {
            let text = format!("{id} is for a person to judge, so the loop will stop there");
            let next = format!("pass it with `loopui resume --sign-off {id}`");
            return Some(Diagnosis::warning("checks", text, next));
        }
        Binding::Unbound(reason) => (
            format!("{id} is unbound: {reason}"),
            "give it an indented `run:` line",
        ),
        Binding::Bound(probe) => match probe.unset_variable(cx.env) {
            Some(name) => (
                format!("{id} reads ${name}, which is not set"),
                "set it, or write its value out",
            ),
            None => {
                let program = probe.missing_program(&cx.project.root, cx.env)?;
                (
                    format!("{id} needs {program}, which is not on PATH"),
                    "install it, or mend PATH",
                )
            }
        },
    };
    Some(Diagnosis::problem("checks", text, next))
}

/// The ids of the checks that plainly reach out of a sandbox.
pub fn reaching_out<'a>(cx: &Context<'a>) -> Vec<&'a str> {
    let reaches = |command: &str| {
        Calls::of(command).any(|call| match call.program() {
            "curl" | "wget" | "ssh" | "docker" | "podman" | "kubectl" | "psql" | "tox" => true,
            "npm" | "pnpm" | "yarn" | "pip" | "pip3" | "uv" | "bundle" | "cargo" => matches!(
                call.args().next(),
                Some("install" | "ci" | "sync" | "fetch" | "audit")
            ),
            _ => false,
        })
    };
    let checks = cx.terms.iter().flat_map(|terms| &terms.checks);
    let checks = checks.filter(|check| check.probe().is_some_and(|probe| reaches(&probe.command)));
    checks.map(|check| check.id.as_str()).collect()
}
