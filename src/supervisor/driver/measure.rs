//! Measures an experiment against the best tree, which is laid over it for its runs.

use crate::base::Result;
use crate::check::Verdict;
use crate::engine::{Comparison, Measure, Side};
use crate::project::Project;
use crate::snapshot::{Overlay, Store};

/// `run` runs the measure once, and gives nothing after a cancel.
pub fn compare(
    project: &Project,
    store: &Store,
    measure: &Measure,
    run: impl Fn() -> Result<Option<Verdict>>,
    warn: impl Fn(String),
) -> Result<Result<Comparison, String>> {
    let versions = store.versions(&measure.best)?;
    let found = Vec::from_iter(measure.paths.iter().filter_map(|path| versions.get(path)));
    let mut contents = store.read(&found)?.into_iter();
    let mut best = Overlay::default();
    for path in &measure.paths {
        let content = versions.get(path).and_then(|_| contents.next());
        best.files.insert(path.clone(), content);
    }
    let mut comparison = measure.comparison.clone();
    while let Some(side) = comparison.wants() {
        let mut sample = || {
            while comparison.wants() == Some(side) {
                let verdict = run()?.unwrap_or_default();
                match verdict.number() {
                    Some(number) => comparison.add(side, number),
                    None => return Ok(Err(verdict.headline)),
                }
            }
            Result::Ok(Ok(()))
        };
        let (sampled, warnings) = match side {
            Side::Experiment => (sample(), Vec::new()),
            Side::Best => best.during(project, sample)?,
        };
        warnings.into_iter().for_each(&warn);
        if let Err(why) = sampled? {
            return Ok(Err(why));
        }
    }
    Ok(Ok(comparison))
}
