//! What follows a merge that conflicts or is red: the reason, and a loop that mends it.

use std::path::PathBuf;

use super::land::Landing;
use super::merged::Merge;
use crate::base::{Env, Error, Result, text};
use crate::check::{Check, Verdict};
use crate::import;
use crate::project::Git;
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};
use crate::snapshot::{self, Restorer};
use crate::task::Draft;
use crate::worktree::start;

const EXCERPT_BYTES: usize = 1200;

/// Always an error, since nothing has landed. `red` is empty for a merge that conflicts.
pub fn refuse(landing: &Landing, merge: &Merge, red: &[(Check, Verdict)]) -> Result<()> {
    let (name, branch) = (&merge.found.name, &merge.target.branch);
    let why = match red {
        [] => format!(
            "conflicts with {branch} in {}",
            text::listed(&merge.conflicts)
        ),
        _ => format!(
            "fails once merged with {branch}{}",
            String::from_iter(red.iter().map(failure))
        ),
    };
    let is_persons = |path| merge.work.persons.contains(path);
    let hint = if merge.found.project.worktree_name().is_none() {
        "mend the files; or if the work needs uncommitted work of yours, commit that first"
            .to_owned()
    } else if landing.options.mend {
        if let Some(folder) = move_onto_target(merge)? {
            (landing.tell)(&format!(
                "What the merge replaced in the worktree is in {}",
                folder.display()
            ));
        }
        write_loop(merge, landing.env)?;
        format!(
            "the worktree now has the merged files and a loop to mend them: `loopui run --worktree {name}`"
        )
    } else if merge.conflicts.iter().any(is_persons) {
        "it began from uncommitted work of yours there, so commit that first".to_owned()
    } else {
        format!("`loopui land {name} --mend` writes a loop that mends it")
    };
    Err(Error::failure(format!("nothing landed: {name} {why}")).hint(hint))
}

fn failure((check, verdict): &(Check, Verdict)) -> String {
    let verdict = verdict.for_the_person();
    let headline = text::line(&verdict.headline, 300);
    let excerpt = textwrap::indent(&text::ends(&verdict.excerpt, EXCERPT_BYTES), "    │ ");
    let lines = format!("\n  {}: {headline}\n{excerpt}", check.id);
    lines.trim_end().to_owned()
}

/// Makes the worktree one of the target's commit, with the merge as uncommitted changes. Returns
/// where the versions that this replaced are saved.
fn move_onto_target(merge: &Merge) -> Result<Option<PathBuf>> {
    let (project, trees, work) = (&merge.found.project, &merge.trees, &merge.work);
    let root = &project.root;
    let mut files = trees.difference(&work.present, &merge.tree)?;
    let is_setting = |path: &&String| *path == PROJECT_FILE || path.starts_with(PROMPTS_FOLDER);
    let settings = Vec::from_iter(work.persons.iter().filter(is_setting).cloned());
    files.retain(|path, _| !settings.contains(path));
    let saved = Restorer::new(project).write_all(&files)?;
    Git::in_project(root, trees.git.env())?.run(&["reset", "--quiet", &merge.target.tip])?;
    start::forget(root)?;
    start::note(root, &snapshot::read_files(root, settings)?)?;
    Ok(saved)
}

fn write_loop(merge: &Merge, env: &Env) -> Result<()> {
    let Some(mut terms) = merge.found.status.terms.clone() else {
        return Ok(());
    };
    let (branch, paths) = (&merge.target.branch, &merge.conflicts);
    let mut goal =
        format!("The goal was met, and then merged with {branch}. Keep what both sides meant. ");
    if paths.is_empty() {
        goal += "Some checks fail on the merged files.";
    } else {
        goal += &format!("These files conflict: {}. ", paths.join(", "));
        goal += &format!("The first side of each conflict is that of {branch}.");
        let quoted = shlex::try_join(paths.iter().map(String::as_str)).unwrap_or_default();
        let no_markers = format!("! grep -sqE '^(<{{7}}|>{{7}}) ' -- {quoted}");
        let no_markers = Check::typed(&terms.free_id(), &no_markers);
        terms.checks.push(no_markers);
        let scope = &mut terms.scope.paths;
        if !scope.is_empty() {
            scope.extend(paths.iter().map(|it| globset::escape(it)));
        }
    }
    let task = Draft {
        title: format!("Mend the merge with {branch}"),
        goal,
        verify: terms.bound_checks().map(|it| it.id.clone()).collect(),
        ..Draft::default()
    };
    import::follow_up(&merge.found.project, env, &terms, &[task]).map(drop)
}
