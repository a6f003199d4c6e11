//! Finds a project's own lint, test, typecheck and build commands. It reads files and runs nothing.

mod languages;
mod runners;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

use crate::base::{Env, file, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Lint,
    Test,
    Typecheck,
    Build,
}

impl Stage {
    const ALL: [Self; 4] = [Self::Lint, Self::Test, Self::Typecheck, Self::Build];

    /// What a task runner's recipe for it may be called, the likeliest first.
    fn recipes(self) -> &'static [&'static str] {
        match self {
            Self::Lint => &["lint", "clippy"],
            Self::Test => &["test", "tests"],
            Self::Typecheck => &["typecheck", "type-check", "check-types", "mypy", "tsc"],
            Self::Build => &["build"],
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.recipes()[0])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub stage: Stage,
    pub command: String,
}

/// A way to find the command for a stage.
type Source = fn(&ProjectFiles<'_>, Stage) -> Option<String>;

/// At most one command for each stage. A task runner's recipe wins over a language's default.
pub fn commands(root: &Path, env: &Env) -> Vec<Offer> {
    let project = ProjectFiles { root, env };
    let offer = |stage| {
        let mut sources = runners::SOURCES.iter().chain(languages::SOURCES);
        let command = sources.find_map(|source| source(&project, stage))?;
        Some(Offer { stage, command })
    };
    Stage::ALL.into_iter().filter_map(offer).collect()
}

pub fn test_command(offers: &[Offer]) -> Option<&str> {
    let offer = offers.iter().find(|offer| offer.stage == Stage::Test)?;
    Some(&offer.command)
}

/// The project's top folder, and the programs at hand there.
struct ProjectFiles<'a> {
    root: &'a Path,
    env: &'a Env,
}

impl ProjectFiles<'_> {
    fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// The text of the first of these files that can be read.
    fn read(&self, paths: &[&str]) -> Option<String> {
        let read = |path| file::read_text(&self.root.join(path), limits::CONTRACT_BYTES).ok()?;
        let text = paths.iter().find_map(read)?;
        Some(text.trim_start_matches('\u{feff}').replace('\r', ""))
    }

    fn mentions(&self, path: &str, word: &str) -> bool {
        self.read(&[path]).is_some_and(|text| text.contains(word))
    }

    fn has_name(&self, wanted: impl Fn(&str) -> bool) -> bool {
        let mut entries = self.root.read_dir().into_iter().flatten().flatten();
        entries.any(|entry| wanted(&entry.file_name().to_string_lossy()))
    }

    fn can_run(&self, program: &str) -> bool {
        self.env.find(program, self.root).is_some()
    }
}
