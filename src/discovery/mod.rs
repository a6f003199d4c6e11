//! Finds a project's own lint, test, typecheck and build commands. It runs none of them.

mod languages;
mod runners;
mod setup;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use self::setup::{local_files, setup_command};
use crate::base::{Env, file, limits, text};
use crate::shell;
use crate::snapshot::name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub stage: Stage,
    pub command: String,
}

/// A way to find the command for a stage.
type Source = fn(&ProjectFiles<'_>, Stage) -> Option<String>;

/// At most one command for each stage. A task runner's recipe wins over a language's default.
pub fn commands(root: &Path, env: &Env) -> Vec<Offer> {
    package_commands(root, None, env)
}

/// The same for a package of a monorepo. Each command begins by going there.
pub fn package_commands(root: &Path, package: Option<&str>, env: &Env) -> Vec<Offer> {
    let project = ProjectFiles {
        root: &root.join(package.unwrap_or_default()),
        top: root,
        env,
    };
    let offer = |stage| {
        let mut sources = runners::SOURCES.iter().chain(languages::SOURCES);
        let command = sources.find_map(|source| source(&project, stage))?;
        let command = package.map_or(command.clone(), |it| shell::in_folder(it, &command));
        Some(Offer { stage, command })
    };
    Stage::ALL.into_iter().filter_map(offer).collect()
}

/// The package of a monorepo that `folder` is or lies in. Both are paths from the root.
pub fn package(root: &Path, folder: &str) -> Option<String> {
    const MANIFESTS: &str = "package.json deno.json Cargo.toml pyproject.toml setup.py go.mod \
        pom.xml build.gradle build.gradle.kts Gemfile composer.json mix.exs requirements.txt";
    let is_package = |folder: &&Path| {
        let mut manifests = MANIFESTS.split_whitespace();
        !folder.as_os_str().is_empty() && manifests.any(|it| root.join(folder).join(it).exists())
    };
    let package = Path::new(folder).ancestors().find(is_package)?;
    package.to_str().map(String::from)
}

pub fn test_command(offers: &[Offer]) -> Option<&str> {
    let offer = offers.iter().find(|offer| offer.stage == Stage::Test)?;
    Some(&offer.command)
}

/// A project's or a package's folder, and the programs at hand there.
struct ProjectFiles<'a> {
    root: &'a Path,
    /// The project's root, where a workspace keeps its lock files and tools.
    top: &'a Path,
    env: &'a Env,
}

impl ProjectFiles<'_> {
    fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// The way to the nearest such path, here or in a folder above.
    fn shared(&self, path: &str) -> Option<String> {
        let mut folders = self
            .root
            .ancestors()
            .take_while(|it| it.starts_with(self.top));
        let depth = folders.position(|folder| folder.join(path).exists())?;
        Some("../".repeat(depth) + path)
    }

    fn has_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has(path))
    }

    /// The text of the first of these files that can be read.
    fn read(&self, paths: &[&str]) -> Option<String> {
        let read = |path| file::read_text(&self.root.join(path), limits::CONTRACT_BYTES).ok()?;
        let text = paths.iter().find_map(read)?;
        Some(text::without_bom(&text).replace('\r', ""))
    }

    fn mentions(&self, path: &str, word: &str) -> bool {
        self.read(&[path]).is_some_and(|text| text.contains(word))
    }

    fn has_name(&self, wanted: impl Fn(&str) -> bool) -> bool {
        file::entries(self.root).any(|path| wanted(&name::under(self.root, &path)))
    }

    fn can_run(&self, program: &str) -> bool {
        self.env.find(program, self.root).is_some()
    }
}
