//! Lands by way of a pull request.

use super::after;
use super::list::Loop;
use super::target::Target;
use crate::archive::Landed;
use crate::base::{Result, text};
use crate::project::{Gh, Git, OWN_BRANCH};
use crate::report;

/// GitHub takes 65,536 characters.
const BODY_BYTES: usize = 60_000;

/// Pushes `commit` to a branch of its own, and asks for that to be merged into `target`.
pub fn open(gh: &Gh, git: &Git, found: &Loop, target: &Target, commit: String) -> Result<Landed> {
    let name = found.project.worktree_name().unwrap_or(&found.record.id);
    let (branch, remote) = (format!("{OWN_BRANCH}{name}"), remote(git, &target.branch));
    // An earlier try may have pushed and then failed. Only that commit may be replaced.
    let pushed = format!("refs/loopui/pushed/{}", found.record.id);
    let lease = git
        .id(&pushed)
        .map(|it| format!("--force-with-lease={branch}:{it}"));
    let destination = format!("{commit}:refs/heads/{branch}");
    let mut push = vec!["push", "--quiet", &remote, &destination];
    push.extend(lease.as_deref());
    git.run(&push).map_err(|it| {
        it.hint(format!(
            "if {remote} has an old {branch}, delete that first"
        ))
    })?;
    git.run(&["update-ref", &pushed, &commit])?;

    let report = report::as_markdown(&found.project, git.env(), &found.status);
    let title = git.text(&["log", "-1", "--no-show-signature", "--format=%s", &commit])?;
    let (head, base) = (
        format!("--head={branch}"),
        format!("--base={}", target.branch),
    );
    let args = [
        "pr",
        "create",
        &head,
        &base,
        &format!("--title={title}"),
        "--body-file=-",
    ];
    let address = gh
        .run(&args, &text::ends(&report, BODY_BYTES))
        .map_err(|error| error.hint(format!("{branch} is pushed; the same command tries again")))?;
    git.run(&["update-ref", "-d", &pushed])?;
    Ok(Landed {
        commit,
        branch,
        pull_request: Some(text::line(&address, 500)),
    })
}

/// The branch of the pull request that `found` builds on, while the remote still has it.
pub fn stacked_on(found: &Loop, git: &Git) -> Option<Target> {
    let earlier = after::predecessor(&found.project, &found.record, git.env())?;
    let landed = earlier
        .record
        .landed
        .filter(|it| it.pull_request.is_some())?;
    let remote = remote(git, &git.text(&["branch", "--show-current"]).ok()?);
    git.run(&[
        "ls-remote",
        "--exit-code",
        "--heads",
        &remote,
        &landed.branch,
    ])
    .ok()?;
    Some(Target {
        branch: landed.branch,
        tip: landed.commit,
    })
}

fn remote(git: &Git, branch: &str) -> String {
    let keys = [
        format!("branch.{branch}.pushRemote"),
        "remote.pushDefault".to_owned(),
        format!("branch.{branch}.remote"),
    ];
    let mut named = keys
        .iter()
        .filter_map(|key| git.text(&["config", key]).ok());
    named.find(|it| it != ".").unwrap_or("origin".to_owned())
}
