//! What a fresh checkout of the project lacks: its packages, and its local settings.

use std::path::Path;

use crate::base::text;
use crate::project::Git;
use crate::snapshot::{LIST_IGNORED, name};

/// For each language, its lock files with the command that installs from each. The first that the
/// project has is taken. Cargo, Go and the JVM's tools fetch what they need as they build.
const INSTALLERS: [&[(&str, &str)]; 5] = [
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        (".yarnrc.yml", "yarn install --immutable"),
        ("yarn.lock", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
        ("npm-shrinkwrap.json", "npm ci"),
    ],
    &[
        ("uv.lock", "uv sync --locked"),
        (
            "poetry.lock",
            "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
        ),
        ("pdm.lock", "pdm sync"),
        ("Pipfile.lock", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"),
        (
            "requirements-dev.txt",
            "python3 -m venv .venv && .venv/bin/pip install -r requirements-dev.txt",
        ),
        (
            "requirements.txt",
            "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt",
        ),
    ],
    &[("Gemfile.lock", "bundle install")],
    &[("composer.lock", "composer install")],
    &[("mix.lock", "mix deps.get")],
];

/// A command that installs what the lock files name, at the root and in `package`. It may be empty.
pub fn setup_command(root: &Path, package: Option<&str>) -> String {
    let installers = |folder: &Path| {
        let found = |locks: &[(&str, &'static str)]| {
            locks
                .iter()
                .find(|it| folder.join(it.0).exists())
                .map(|it| it.1)
        };
        Vec::from_iter(INSTALLERS.into_iter().filter_map(found).map(String::from))
    };
    let mut steps = installers(root);
    if let Some(package) = package {
        let own = installers(&root.join(package)).join(" && ");
        steps.extend((!own.is_empty()).then(|| crate::shell::in_folder(package, &own)));
    }
    steps.join(" && ")
}

/// The ignored files that hold a checkout's own settings, such as `.env`.
pub fn local_files(git: &Git) -> Vec<String> {
    let local = text::pattern(
        r"(?x) (^|/) ( \.env | \.env\.(local|test|dev|development)(\.local)? | \.dev\.vars | \.npmrc
          | \.python-version | \.tool-versions | local\.properties | local_settings\.py
          | config/(master\.key|database\.yml) )$",
    );
    let ignored = git.run(&LIST_IGNORED).unwrap_or_default();
    name::split(&ignored)
        .filter(|it| local.is_match(it))
        .collect()
}
