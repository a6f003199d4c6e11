//! One commit for a sealed task, in the project's own repository.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use super::{index, name};
use crate::base::{At, Env, Error, Result};
use crate::project::{Git, Project, Repository};

/// What git leaves while it waits for a commit of the person's, which ours would be taken for.
const UNDER_WAY: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
];

/// Commits `paths`, and the forge root where git does not ignore it, in the project's own
/// repository with its hooks, and leaves whatever else is staged as it was. A refusal is an error
/// in git's words.
pub fn commit(project: &Project, env: &Env, paths: &[String], message: &str) -> Result<()> {
    let Some(repository) = Repository::at(&project.root) else {
        return Err(Error::failure("there is no git repository to commit to")
            .hint("run `git init`, or turn driveCommit off in .forge/config.json"));
    };
    if let Some((_, what)) =
        (UNDER_WAY.iter()).find(|(mark, _)| repository.folder().join(mark).exists())
    {
        return Err(Error::failure(format!("a git {what} is under way")).hint("finish or abort it"));
    }

    // The commit is built in an index of its own, so a refusal leaves the person's untouched.
    let real = Git::in_project(&project.root, env)?;
    let scratch = tempfile::tempdir().at("write to", &std::env::temp_dir())?;
    let index = scratch.path().join("index");
    let git = real.with("GIT_INDEX_FILE", &index);
    if real.has_commit("HEAD")? {
        index::copy(&repository.folder().join("index"), &index)?;
        git.run(&["read-tree", "--reset", "HEAD"])?;
    }
    let mut paths = wanted(&git, project, paths)?;
    let update = [
        "update-index",
        "--add",
        "--remove",
        "--replace",
        "-z",
        "--stdin",
    ];
    git.feed(&update, &name::list(&paths))?;
    if git.holds(&["diff", "--cached", "--quiet", "--no-ext-diff"])? {
        return Ok(());
    }
    git.feed(&["commit", "--quiet", "--file=-"], message.as_bytes())?;

    // A hook may have added files.
    let listing = [
        "diff-tree",
        "-r",
        "-z",
        "--root",
        "--name-only",
        "--no-commit-id",
        "HEAD",
    ];
    paths.extend(name::split(&real.run(&listing)?));
    let reset = [
        "reset",
        "--quiet",
        "--pathspec-from-file=-",
        "--pathspec-file-nul",
    ];
    let literal = real.with("GIT_LITERAL_PATHSPECS", "1");
    literal.feed(&reset, &name::list(&paths)).map(drop)
}

/// The paths and the forge root's files, but for those that git ignores.
fn wanted(git: &Git, project: &Project, paths: &[String]) -> Result<BTreeSet<String>> {
    let list = [
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]
    .map(OsStr::new);
    let forge = (git.with("GIT_LITERAL_PATHSPECS", "1"))
        .run(&[&list[..], &[project.forge.as_os_str()]].concat())?;
    // A leading colon would be read as magic.
    let asked = name::list(paths.iter().map(|path| format!("./{path}")));
    let ignored = git.attempt(&["check-ignore", "-z", "--stdin"], &asked)?;
    let ignored: BTreeSet<_> = name::split(&ignored.stdout).collect();
    let paths = paths
        .iter()
        .filter(|path| !ignored.contains(&format!("./{path}")));
    Ok(paths.cloned().chain(name::split(&forge)).collect())
}
