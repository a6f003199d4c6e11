//! The folders outside the project that its languages' tools must write to, even offline.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::Env;

/// How far the project is searched for its languages.
const MOST_LEVELS: usize = 3;
const MOST_ENTRIES: usize = 20_000;

struct Cache {
    /// A file name that ends in one of these shows that the project uses the language.
    files: &'static str,
    /// Without one of these on `PATH`, a cache that does not exist yet is not needed.
    programs: &'static str,
    /// Where it is, with `$NAME` for a variable. The first whose variable is set counts.
    places: &'static str,
    /// The folders in that place, or `.` for all of it. Those that hold programs on `PATH` or
    /// settings are left out: through them a builder could change how the checks run.
    folders: &'static str,
}

const fn cache(files: &'static str, programs: &'static str, places: &'static str) -> Cache {
    Cache {
        files,
        programs,
        places,
        folders: ".",
    }
}

const PYTHON: &str = ".py pyproject.toml requirements.txt";
const NODE: &str = "package.json";
const DOTNET: &str = ".csproj .fsproj .sln .slnx";

/// `$CACHES` is the platform's folder for caches, and `$XDG` is Linux's, on any platform.
#[rustfmt::skip]
const CACHES: &[Cache] = &[
    cache(PYTHON, "uv", "$UV_CACHE_DIR $XDG/uv"),
    cache(PYTHON, "pip pip3", "$PIP_CACHE_DIR $CACHES/pip"),
    cache(PYTHON, "poetry", "$POETRY_CACHE_DIR $CACHES/pypoetry"),
    cache(PYTHON, "pdm", "$PDM_CACHE_DIR $CACHES/pdm"),
    cache(".pre-commit-config.yaml", "pre-commit", "$PRE_COMMIT_HOME $XDG/pre-commit"),
    cache(NODE, "npm", "$npm_config_cache $NPM_CONFIG_CACHE $HOME/.npm"),
    cache(NODE, "pnpm", "$CACHES/pnpm"),
    cache(NODE, "pnpm", "$PNPM_HOME/store $XDG_DATA_HOME/pnpm/store $HOME/.local/share/pnpm/store"),
    cache(NODE, "yarn", "$YARN_GLOBAL_FOLDER $HOME/.yarn/berry"),
    cache(NODE, "yarn", "$YARN_CACHE_FOLDER $CACHES/yarn"),
    cache(NODE, "bun", "$BUN_INSTALL_CACHE_DIR $HOME/.bun/install/cache"),
    cache("deno.json deno.jsonc", "deno", "$DENO_DIR $CACHES/deno"),
    Cache { folders: "registry git", ..cache("Cargo.toml", "cargo", "$CARGO_HOME $HOME/.cargo") },
    cache("Cargo.toml", "", "$CARGO_TARGET_DIR"),
    cache("go.mod", "go", "$GOCACHE $CACHES/go-build"),
    cache("go.mod", "go", "$GOMODCACHE $GOPATH/pkg/mod $HOME/go/pkg/mod"),
    cache("go.mod", "go", "$GOPATH/pkg/sumdb $HOME/go/pkg/sumdb"),
    cache("go.mod", "golangci-lint", "$GOLANGCI_LINT_CACHE $CACHES/golangci-lint"),
    cache("pom.xml", "java", "$HOME/.m2/repository"),
    Cache {
        folders: "caches daemon native notifications workers wrapper .tmp",
        ..cache(".gradle .gradle.kts", "java", "$GRADLE_USER_HOME $HOME/.gradle")
    },
    cache(DOTNET, "dotnet", "$NUGET_PACKAGES $HOME/.nuget/packages"),
    cache("Gemfile", "bundle", "$BUNDLE_USER_CACHE $HOME/.bundle/cache"),
    cache("composer.json", "composer", "$COMPOSER_CACHE_DIR $CACHES/composer"),
    cache("build.zig", "zig", "$ZIG_GLOBAL_CACHE_DIR $XDG/zig"),
    cache("CMakeLists.txt Makefile meson.build", "ccache", "$CCACHE_DIR $CACHES/ccache"),
];

/// The caches of the project's languages. It creates those that are missing, since a sandbox
/// can open only a folder that exists.
pub fn prepare(root: &Path, env: &Env) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(root)
        .hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .max_depth(Some(MOST_LEVELS))
        .build();
    let entries = walk.take(MOST_ENTRIES).flatten();
    let names: HashSet<_> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let is_used = |ending| names.iter().any(|name| name.ends_with(ending));
    let mut found = Vec::new();
    for cache in CACHES.iter().filter(|it| it.files.split(' ').any(is_used)) {
        let mut programs = cache.programs.split_whitespace();
        let is_installed = programs.any(|program| env.find(program, root).is_some());
        for folder in cache.folders(env) {
            if is_installed {
                // One that cannot be created is no use to the tool either.
                let _ = fs::create_dir_all(&folder);
            }
            found.extend(safe_to_open(&folder, root, env));
        }
    }
    found
}

/// Also the user's whole cache folder, and the caches of languages that the work may yet take up.
/// Links in these paths are not resolved, so that the sandbox can tell who may have made them.
pub fn all(root: &Path, env: &Env) -> Vec<PathBuf> {
    prepare(root, env);
    let general = find("$XDG", env).inspect(|it| _ = fs::create_dir_all(it));
    let folders = CACHES.iter().flat_map(|it| it.folders(env)).chain(general);
    Vec::from_iter(folders.filter(|it| safe_to_open(it, root, env).is_some()))
}

impl Cache {
    fn folders(&self, env: &Env) -> impl Iterator<Item = PathBuf> {
        let place = find(self.places, env);
        let folders = self.folders.split(' ');
        folders.filter_map(move |it| Some(place.as_ref()?.join(it).components().collect()))
    }
}

/// Its real path, unless it is missing or a variable such as `GOCACHE=$HOME` would open too much.
fn safe_to_open(folder: &Path, root: &Path, env: &Env) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok().filter(|it| it.is_dir())?;
    let home = expand("$HOME", env).and_then(|home| home.canonicalize().ok());
    let holds_home = home.is_some_and(|home| home.starts_with(&folder));
    (!folder.starts_with(root) && !root.starts_with(&folder) && !holds_home).then_some(folder)
}

/// The first of these places whose variable is set, as in `$UV_CACHE_DIR $XDG/uv`.
pub fn find(places: &str, env: &Env) -> Option<PathBuf> {
    let place = places.split(' ').find_map(|it| expand(it, env))?;
    Some(place.components().collect())
}

fn expand(place: &str, env: &Env) -> Option<PathBuf> {
    let (variable, rest) = place.split_once('/').unwrap_or((place, ""));
    let start = match variable {
        "$CACHES" if cfg!(target_os = "macos") => expand("$HOME/Library/Caches", env),
        "$CACHES" | "$XDG" => expand("$XDG_CACHE_HOME", env).or(expand("$HOME/.cache", env)),
        // `GOPATH` is a list, of which the first holds the cache.
        _ => std::env::split_paths(env.get(&variable[1..])?).next(),
    };
    Some(start.filter(|start| start.is_absolute())?.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_caches_of_the_projects_languages_are_opened() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        for folder in ["project/api", ".cargo/bin", ".cargo/git", ".npm", "uv"] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        let root = home.join("project");
        for file in ["Cargo.toml", "api/pyproject.toml"] {
            fs::write(root.join(file), "").unwrap();
        }
        let env = Env::default()
            .with("HOME", &home)
            .with("UV_CACHE_DIR", home.join("uv"))
            .with("PIP_CACHE_DIR", &home)
            .with("CARGO_TARGET_DIR", "target");
        assert_eq!(
            prepare(&root, &env),
            [home.join("uv"), home.join(".cargo/git")]
        );
    }
}
