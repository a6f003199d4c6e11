//! Runs git's hooks in the sandbox. Git itself stays outside, where it can sign a commit.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use crate::base::{Env, Result, file};
use crate::keeper::{Mount, Sandbox};
use crate::project::Project;

/// Those that staging, committing and merging run.
const HOOKS: &str = "pre-commit prepare-commit-msg commit-msg post-commit post-index-change \
    reference-transaction pre-merge-commit post-merge post-checkout post-rewrite";
/// How many settings git takes from the environment.
const COUNT: &str = "GIT_CONFIG_COUNT";

/// An environment in which git finds, for each hook, a script that starts it in the sandbox.
pub fn confine_hooks(sandbox: Option<&Sandbox>, project: &Project, env: &Env) -> Result<Env> {
    let Some(sandbox) = sandbox else {
        return Ok(env.clone());
    };
    let (scripts, index_folder) = (project.state.join("hooks"), project.commit_scratch());
    file::private_folder(&index_folder)?;
    let count: usize = env.text(COUNT).and_then(|it| it.parse().ok()).unwrap_or(0);
    let sandbox = sandbox.clone().with(Mount::Writable, [index_folder]);
    let enter = ["/bin/sh", "-c", r#"cd "$0" && exec "$@""#].map(Into::into);
    let script = [
        // Without our setting, git names the real hook.
        format!("#!/bin/sh\nexport {COUNT}={count}\n").as_bytes(),
        b"hook=$(git rev-parse --git-path hooks)/${0##*/}\n[ -x \"$hook\" ] || exit 0\n",
        &quoted(&sandbox.wrap(&enter, &project.root)),
        b" \"$PWD\" \"$hook\" \"$@\"\nstatus=$?\nrm -f -- ",
        &quoted(&sandbox.to_remove()),
        b"\nexit $status\n",
    ]
    .concat();
    for hook in HOOKS.split_whitespace() {
        file::write_with_mode(&scripts.join(hook), &script, 0o700)?;
    }
    Ok(env
        .clone()
        .with(COUNT, (count + 1).to_string())
        .with(&format!("GIT_CONFIG_KEY_{count}"), "core.hooksPath")
        .with(&format!("GIT_CONFIG_VALUE_{count}"), scripts))
}

fn quoted(words: &[OsString]) -> Vec<u8> {
    // It fails only on a zero byte, which no path holds.
    shlex::bytes::try_join(words.iter().map(|it| it.as_bytes())).unwrap_or_else(|_| b"false".into())
}
