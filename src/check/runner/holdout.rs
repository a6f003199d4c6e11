//! Runs a check with files laid over the project that the agent never sees.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Numbered, Runner};
use crate::base::{Cancel, Env, Error, Result, text};
use crate::check::verdict::Private;
use crate::check::{Outcome, Score, Verdict};
use crate::project::Project;
use crate::snapshot::Overlay;

/// Where a `holdout:` line points, if that can serve.
pub fn held_out_folder(written: &str, root: &Path, env: &Env) -> Result<PathBuf> {
    let refuse = |fault: &str, hint| {
        let written = text::line(written, 200);
        Error::usage(format!("the held-out folder {written} {fault}")).hint(hint)
    };
    let layout = "put the held-out tests there, at the paths that they would have in the project";
    let unopened = |cause| refuse(&format!("cannot be opened: {cause}"), layout);
    let homeless = || refuse("begins with ~, and HOME is not set", "give its whole path");
    let path = env.expand(written.as_ref()).ok_or_else(homeless)?;
    let folder = fs::canonicalize(root.join(path)).map_err(unopened)?;
    if folder.starts_with(root) || root.starts_with(&folder) {
        let hint =
            "give it a folder of its own, outside the project, where the agent does not look";
        return Err(refuse("overlaps the project", hint));
    }
    match fs::read_dir(&folder).map_err(unopened)?.next() {
        Some(_) => Ok(folder),
        None => Err(refuse("is empty", layout)),
    }
}

impl Runner {
    /// `run_without`: how many tests the same command ran without the held-out files.
    pub(super) fn hold_out(
        &self,
        held: Numbered<'_>,
        run_without: Option<u64>,
        cancel: &Cancel,
        show: &mut dyn FnMut(&str),
    ) -> Result<Option<Verdict>> {
        let (_, check, probe) = held;
        let written = probe.holdout.as_deref().unwrap_or_default();
        let overlay = Overlay::of_folder(&held_out_folder(written, &self.root, &self.env)?)?;
        let only_adds = overlay.only_adds_to(&self.root);
        let project = Project::find(&self.root, &self.env)?;
        let (settled, mut warnings) = overlay.during(&project, || {
            self.run_shared(probe, vec![held], cancel, show)
        })?;
        let Some((_, mut verdict)) = settled?.pop() else {
            return Ok(None);
        };
        // Doubts are not sought here, and code may exit with 0 on an input that it does not know.
        let is_cut_short = run_without.is_some()
            && (verdict.tests_run.is_none() || (only_adds && verdict.tests_run < run_without));
        if verdict.outcome == Outcome::Pass && (is_cut_short || verdict.contradicted) {
            verdict.outcome = Outcome::Fail;
            verdict.headline = format!(
                "the status is 0, but the tests did not all run and pass: {}",
                verdict.headline
            );
        }
        if only_adds && run_without.is_some() && verdict.tests_run == run_without {
            warnings.push(format!(
                "{} ran no more tests with its held-out files than without; see that its command finds them",
                check.id
            ));
        }
        Ok(Some(withhold(verdict, warnings)))
    }
}

fn withhold(verdict: Verdict, warnings: Vec<String>) -> Verdict {
    let failed = verdict.score.and_then(Score::failing_test_count);
    let headline = match (&verdict.outcome, failed) {
        (Outcome::Pass, _) => "passed with the held-out tests".to_owned(),
        (_, Some(count)) => format!("{} failed", text::count(count as usize, "held-out test")),
        (_, None) => "failed with the held-out tests".to_owned(),
    };
    Verdict {
        outcome: verdict.outcome.clone(),
        headline,
        // A hash, which lets a change in what fails count as no stall.
        signature: verdict.signature.clone(),
        duration: verdict.duration,
        score: failed.map(Score::failing_tests),
        private: Some(Box::new(Private { verdict, warnings })),
        ..Verdict::default()
    }
}
