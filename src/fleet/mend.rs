//! What follows a merge that conflicts or is red: the reason, and a loop that mends it.

use super::land::{Flaw, Landing, Target};
use super::list::Loop;
use super::trees::Trees;
use super::work::Work;
use crate::base::{Error, Result, text};
use crate::check::Check;
use crate::contract::Terms;
use crate::project::Git;
use crate::settings::{PROJECT_FILE, PROMPTS_FOLDER};
use crate::task::Draft;
use crate::worktree::start;
use crate::{import, snapshot};

const EXCERPT_BYTES: usize = 1200;

/// Always an error, since nothing has landed.
pub fn refuse(
    landing: &Landing,
    found: &Loop,
    target: &Target,
    (trees, work, tree): (&Trees, &Work, &str),
    flaw: &Flaw,
) -> Result<()> {
    let (name, branch) = (&found.name, &target.branch);
    let (why, persons) = match flaw {
        Flaw::Conflicts(paths) => {
            let persons = paths.iter().any(|path| work.persons.contains(path));
            (
                format!("conflicts with {branch} in {}", text::listed(paths)),
                persons,
            )
        }
        Flaw::Red(checks) => {
            let lines = checks.iter().map(|(check, verdict)| {
                let verdict = verdict.for_the_person();
                let headline = text::line(&verdict.headline, 300);
                let excerpt =
                    textwrap::indent(&text::ends(&verdict.excerpt, EXCERPT_BYTES), "    │ ");
                format!("\n  {}: {headline}\n{excerpt}", check.id)
                    .trim_end()
                    .to_owned()
            });
            (
                format!(
                    "fails once merged with {branch}{}",
                    lines.collect::<String>()
                ),
                false,
            )
        }
    };
    let hint = if found.project.worktree_name().is_none() {
        "mend the files; or if the work needs uncommitted work of yours, commit that first"
            .to_owned()
    } else if landing.options.mend {
        move_onto(found, target, trees, work, tree)?;
        write_loop(landing, found, branch, flaw)?;
        format!(
            "the worktree now has the merged files and a loop to mend them: `loopui run --worktree {name}`"
        )
    } else if persons {
        "it began from uncommitted work of yours there, so commit that first".to_owned()
    } else {
        format!("`loopui land {name} --mend` writes a loop that mends it")
    };
    Err(Error::failure(format!("nothing landed: {name} {why}")).hint(hint))
}

/// Makes the worktree one of the target's commit, with the merge as uncommitted changes.
fn move_onto(found: &Loop, target: &Target, trees: &Trees, work: &Work, tree: &str) -> Result<()> {
    let root = &found.project.root;
    let mut files = trees.difference(&work.present, tree)?;
    let is_setting = |path: &&String| *path == PROJECT_FILE || path.starts_with(PROMPTS_FOLDER);
    let settings = Vec::from_iter(work.persons.iter().filter(is_setting).cloned());
    files.retain(|path, _| !settings.contains(path));
    snapshot::write_files(root, &files)?;
    Git::in_project(root, trees.git.env())?.run(&["reset", "--quiet", &target.tip])?;
    start::forget(root)?;
    start::note(root, &snapshot::read_files(root, settings)?)
}

fn write_loop(landing: &Landing, found: &Loop, branch: &str, flaw: &Flaw) -> Result<()> {
    let Some(old) = found.status.terms.clone() else {
        return Ok(());
    };
    let mut terms = Terms {
        started: None,
        tasks: None,
        task_list: None,
        polish: None,
        ..old
    };
    let title = format!("Mend the merge with {branch}");
    let mut goal =
        format!("The goal was met, and then merged with {branch}. Keep what both sides meant. ");
    match flaw {
        Flaw::Red(_) => goal += "Some checks fail on the merged files.",
        Flaw::Conflicts(paths) => {
            goal += &format!("These files conflict: {}.", paths.join(", "));
            let quoted = shlex::try_join(paths.iter().map(String::as_str)).unwrap_or_default();
            let no_markers = format!("! grep -sqE '^(<{{7}}|>{{7}}) ' -- {quoted}");
            terms
                .checks
                .push(Check::typed(&terms.free_id(), &no_markers));
            if !terms.scope.paths.is_empty() {
                terms
                    .scope
                    .paths
                    .extend(paths.iter().map(|it| globset::escape(it)));
            }
        }
    }
    let runnable = terms.checks.iter().filter(|check| check.probe().is_some());
    let task = Draft {
        title,
        goal,
        verify: runnable.map(|check| check.id.clone()).collect(),
        ..Draft::default()
    };
    import::create(&found.project, landing.env, terms, &[task]).map(drop)
}
