//! Keeps a worktree's commands from running the code of the checkout that the shell was set up for.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::base::{Env, Error, Result, file, limits};
use crate::project::Project;

const VIRTUALENVS: [&str; 2] = [".venv", "venv"];
const ADVICE: &str = "have `setup` give the worktree its own, such as";

/// The caller's environment, made to point at this project's files if it is a worktree. Refused
/// where a check would still import another checkout's code.
pub fn environment(project: &Project, env: &Env) -> Result<Env> {
    let mut env = env.clone();
    for checkout in project.other_checkouts() {
        let pair = Pair {
            worktree: &project.root,
            checkout: &checkout,
        };
        env = pair.with_own_python(pair.redirect(&env))?;
        pair.refuse_shared_packages()?;
    }
    Ok(env)
}

/// For `setup`, whose `pip install -e .` would point the checkout's virtualenv at the worktree.
pub(super) fn for_setup(worktree: &Path, checkout: &Path, env: &Env) -> Env {
    let pair = Pair { worktree, checkout };
    let env = pair.redirect(env);
    match active_pythons(&env, worktree).find(|it| pair.is_installed_in(it)) {
        Some(shared) => activate(env, &worktree.join(VIRTUALENVS[0]), &shared)
            .without("VIRTUAL_ENV")
            .without("CONDA_PREFIX")
            .with("PIP_REQUIRE_VIRTUALENV", "1"),
        None => env,
    }
}

struct Pair<'a> {
    worktree: &'a Path,
    checkout: &'a Path,
}

impl Pair<'_> {
    /// Whether the path is the checkout's. The worktree may lie in the checkout.
    fn is_checkouts(&self, path: &Path) -> bool {
        path.starts_with(self.checkout) && !path.starts_with(self.worktree)
    }

    /// Each path in the checkout that a variable lists becomes the worktree's, if it has one.
    fn redirect(&self, env: &Env) -> Env {
        if (env.get("HOME")).is_some_and(|home| Path::new(home).starts_with(self.checkout)) {
            return env.clone();
        }
        let redirected = env.iter().map(|(name, value)| {
            let name_text = name.to_string_lossy();
            let is_ours = ["XDG_", "LOOPUI_", "GIT_"]
                .iter()
                .any(|it| name_text.starts_with(it));
            let is_url = value.to_string_lossy().contains("://");
            // A module that the worktree lacks must stay missing.
            let lists_code = matches!(&*name_text, "PYTHONPATH" | "RUBYLIB" | "PERL5LIB");
            let own = |path: &Path| {
                let real = Some(path).filter(|it| it.is_absolute() && !is_ours && !is_url)?;
                let real = match self.is_checkouts(real) {
                    true => real.to_owned(),
                    false => real
                        .canonicalize()
                        .ok()
                        .filter(|it| self.is_checkouts(it))?,
                };
                let mut own = self.worktree.to_owned();
                own.extend(real.strip_prefix(self.checkout).ok()?);
                (lists_code || own.exists()).then_some(own)
            };
            let paths = split_paths(value).map(|path| own(&path).unwrap_or(path));
            (name.clone(), join_paths(paths).unwrap_or(value.clone()))
        });
        Vec::from_iter(redirected).into()
    }

    fn with_own_python(&self, env: Env) -> Result<Env> {
        let own = VIRTUALENVS.map(|name| self.worktree.join(name));
        let own = own.into_iter().find(|it| it.join("pyvenv.cfg").exists());
        let shared = active_pythons(&env, self.worktree).find(|it| self.is_installed_in(it));
        let shared = match (own, shared) {
            // A link to the checkout's, or a copy of it.
            (Some(own), _) if self.is_installed_in(&own) => own,
            (Some(own), Some(shared)) => return Ok(activate(env, &own, &shared)),
            (None, Some(shared)) => shared,
            (_, None) => return Ok(env),
        };
        Err(Error::usage(format!(
            "the Python environment {} imports the code in {}, so the checks would not judge this worktree's",
            shared.display(),
            self.checkout.display()
        ))
        .hint(format!(
            "make a virtualenv in {}, or {ADVICE} 'python3 -m venv .venv && .venv/bin/pip install -e .'",
            self.worktree.join(VIRTUALENVS[0]).display()
        )))
    }

    /// Whether the Python environment at `prefix` has an editable install of the checkout.
    fn is_installed_in(&self, prefix: &Path) -> bool {
        let own = prefix.canonicalize().unwrap_or_else(|_| prefix.to_owned());
        let names_checkout = |text: String| {
            let paths = text.split(['\n', '\r', '\'', '"']).map(Path::new);
            let mut paths = paths.filter(|it| it.is_absolute());
            paths.any(|path| {
                let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
                self.is_checkouts(&real) && !real.starts_with(&own)
            })
        };
        let is_pointer = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable_")
        };
        file::entries(&prefix.join("lib"))
            .flat_map(|python| file::entries(&python.join("site-packages")))
            .filter(is_pointer)
            .filter_map(|path| file::read_text(&path, limits::CONTRACT_BYTES).ok()?)
            .any(names_checkout)
    }

    /// A workspace's `node_modules` links to its own packages, which a shared one finds in the checkout.
    fn refuse_shared_packages(&self) -> Result<()> {
        let modules = self.worktree.join("node_modules");
        let entries = WalkDir::new(&modules).min_depth(1).max_depth(2).into_iter();
        let is_scope_or_link = |it: &walkdir::DirEntry| {
            it.path_is_symlink() || it.file_name().as_encoded_bytes().starts_with(b"@")
        };
        let targets = entries.filter_entry(is_scope_or_link).flatten();
        let mut targets = targets.filter_map(|it| fs::canonicalize(it.path()).ok());
        let is_source = |it: &PathBuf| !it.iter().any(|part| part == "node_modules");
        match targets.find(|it| self.is_checkouts(it) && is_source(it)) {
            None => Ok(()),
            Some(package) => Err(Error::usage(format!(
                "{} leads to the package {}, so the checks would not judge this worktree's",
                modules.display(),
                package.display()
            ))
            .hint(format!("remove it and install there, or {ADVICE} 'npm ci'"))),
        }
    }
}

/// The prefixes that `python` takes its packages from.
fn active_pythons(env: &Env, dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let on_path = ["python", "python3"].map(|name| {
        let program = env.find(name, dir)?;
        Some(program.parent()?.parent()?.to_owned())
    });
    let named =
        ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].map(|name| Some(dir.join(env.text(name)?)));
    let mut prefixes = Vec::from_iter(on_path.into_iter().chain(named).flatten());
    if !prefixes.iter().any(|it| it.join("pyvenv.cfg").exists()) {
        // pyenv's shim may stand for any of its versions.
        let versions = prefixes
            .iter()
            .flat_map(|it| file::entries(&it.join("versions")));
        let user = env.text("HOME").map(|home| Path::new(home).join(".local"));
        prefixes.extend(Vec::from_iter(versions.chain(user)));
    }
    prefixes.into_iter()
}

/// Puts the virtualenv `own` in the place of `shared`.
fn activate(env: Env, own: &Path, shared: &Path) -> Env {
    let is_virtualenv = shared.join("pyvenv.cfg").exists();
    let others = split_paths(env.get("PATH").unwrap_or(OsStr::new("")));
    let others = others.filter(|it| !(is_virtualenv && it.starts_with(shared)));
    let path: Option<OsString> = join_paths([own.join("bin")].into_iter().chain(others)).ok();
    let env = env
        .with("VIRTUAL_ENV", own)
        .without("UV_PROJECT_ENVIRONMENT");
    path.into_iter()
        .fold(env, |env, path| env.with("PATH", path))
}
