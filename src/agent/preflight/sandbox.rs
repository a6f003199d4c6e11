//! Can loopui's own sandbox start, and can the work be done in it?

use super::{Context, Depth, Diagnosis};
use crate::base::{Cancel, Result};
use crate::check::EnvironmentFault;
use crate::keeper::Sandbox;
use crate::sandbox;
use crate::settings::PROJECT_FILE;

/// A variable that makes an agent log in through a cloud, and the folder with that login.
const CLOUD_LOGINS: [(&str, &str); 4] = [
    ("CLAUDE_CODE_USE_BEDROCK", "~/.aws"),
    ("CLAUDE_CODE_USE_VERTEX", "~/.config/gcloud"),
    ("CLAUDE_CODE_USE_FOUNDRY", "~/.azure"),
    ("GOOGLE_GENAI_USE_VERTEXAI", "~/.config/gcloud"),
];

pub fn examine(cx: &Context<'_>) -> Vec<Diagnosis> {
    let (options, root) = (&cx.settings.sandbox, &cx.project.root);
    let is_thorough = cx.depth == Depth::Thorough;
    let Some(sandbox) = cx.sandbox else {
        return Vec::from_iter((is_thorough && !options.enabled).then(|| while_off(cx)));
    };
    let mut found = vec![Diagnosis::ok("sandbox", "loopui's is on, and starts")];
    found.extend(options.ignored.iter().map(|setting| {
        let text = format!("{PROJECT_FILE} cannot loosen your sandbox, so `{setting}` is ignored");
        Diagnosis::warning(
            "sandbox",
            text,
            "put it in your own config.toml, if you want it",
        )
    }));
    let existing = |path| sandbox::locate(path, root, cx.env).filter(|it| it.exists());
    for path in options.write.iter().filter(|it| existing(it).is_none()) {
        let text = format!("{} under `write` does not exist", path.display());
        found.push(Diagnosis::warning(
            "sandbox",
            text,
            "create it, or it stays read-only",
        ));
    }
    if !options.check_network && !cx.settings.services.is_empty() {
        let text = "with `check_network = false`, a check cannot reach a service's port";
        found.push(Diagnosis::warning(
            "sandbox",
            text,
            "use a socket in the project, or turn it on",
        ));
    }
    for (variable, folder) in CLOUD_LOGINS {
        let is_hidden = existing(folder.as_ref()).is_some_and(|it| sandbox.replaces(&it));
        if is_hidden
            && cx
                .env
                .text(variable)
                .is_some_and(|it| it != "0" && it != "false")
        {
            let text = format!("{variable} is set, and the sandbox hides {folder}");
            let next = "if the agent's login is there, add it to `write` under [sandbox]";
            found.push(Diagnosis::warning("login", text, next));
        }
    }
    if is_thorough {
        let refused = refused_checks(cx, sandbox);
        found.extend(refused.unwrap_or_else(|it| vec![Diagnosis::of_error("sandbox", it)]));
    }
    found
}

fn while_off(cx: &Context<'_>) -> Diagnosis {
    match Sandbox::new(cx.env).and_then(|it| it.try_out(&cx.project.root, cx.env)) {
        Ok(()) => Diagnosis::ok(
            "sandbox",
            "loopui's is off; it can start here, with `enabled = true` under [sandbox]",
        ),
        Err(error) => Diagnosis {
            next: error.hint,
            ..Diagnosis::ok("sandbox", format!("loopui's is off; {}", error.message))
        },
    }
}

/// A drive finds these in its own first run of the checks.
fn refused_checks(cx: &Context<'_>, sandbox: &Sandbox) -> Result<Vec<Diagnosis>> {
    let env = crate::worktree::environment(cx.project, cx.env)?;
    let runner = (cx.settings).runner(&cx.project.root, env, Some(sandbox.clone()), None);
    let checks = cx.terms.iter().flat_map(|terms| &terms.checks);
    let visible = Vec::from_iter(checks.filter(|it| !it.is_held_out()).cloned());
    let verdicts = runner.run(&visible, &Cancel::default(), &mut |_| {})?;
    let refused = verdicts
        .into_iter()
        .filter_map(|(id, verdict)| match verdict.environment? {
            EnvironmentFault::Sandbox { cause, advice } => Some(Diagnosis::problem(
                "sandbox",
                format!("{id} fails, and {cause}"),
                advice,
            )),
            _ => None,
        });
    Ok(refused.collect())
}
