//! Runs a command in bubblewrap. [`crate::sandbox`] decides what it may read and write there.

mod mounts;
mod refusal;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::{Env, Error, Result, child, text};

const TRIAL_LIMIT: Duration = Duration::from_secs(20);
/// Ubuntu sets this to 1 from 24.04 on.
const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Where two paths lead to the same place, the later of these applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mount {
    /// Read-only if it lies in a replaced folder, and otherwise like the folder around it.
    Visible,
    Writable,
    ReadOnly,
    /// An empty one takes its place, for as long as the command runs.
    Replaced,
    /// As `Replaced`, but no later rule brings it back, and no message mentions it.
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Sandbox {
    bwrap: PathBuf,
    /// A path's rule holds for all under it that has none of its own.
    paths: BTreeMap<PathBuf, Mount>,
    /// No mount can keep a file from being created, so these are removed after the command.
    pub forbidden: Vec<PathBuf>,
    /// Without it, a command has only a loopback of its own.
    pub network: bool,
}

impl Sandbox {
    /// One in which everything is read-only.
    pub fn new(env: &Env) -> Result<Self> {
        if cfg!(target_os = "macos") {
            let hint = "leave `enabled` off under [sandbox]; Claude Code, Codex and Gemini CLI \
                        use their own";
            return Err(Error::usage("loopui's sandbox is not available on macOS").hint(hint));
        }
        let bwrap = env.find("bwrap", "/".as_ref()).ok_or_else(|| {
            Error::usage("the sandbox cannot start: bwrap is not on PATH")
                .hint("install the package bubblewrap")
        })?;
        Ok(Self::run_by(bwrap))
    }

    fn run_by(bwrap: PathBuf) -> Self {
        Self {
            bwrap,
            paths: [("/".into(), Mount::ReadOnly)].into(),
            forbidden: Vec::new(),
            network: true,
        }
    }

    /// Replaces any earlier rule for these paths, unless that hides them.
    #[must_use]
    pub fn with(mut self, mount: Mount, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        for path in paths {
            let rule = self.paths.entry(path.into()).or_insert(mount);
            if *rule != Mount::Hidden && mount != Mount::Visible {
                *rule = mount;
            }
        }
        self
    }

    #[must_use]
    pub fn online(mut self) -> Self {
        self.network = true;
        self
    }

    /// Starts it once, so that its own failure is not taken for a command's later.
    pub fn try_out(&self, dir: &Path, env: &Env) -> Result<()> {
        let argv = self.wrap(&["/bin/sh", "-c", ":"].map(Into::into), dir);
        let mut command = child::command(&self.bwrap, env, dir);
        let why = match child::run(command.args(&argv[1..]), b"", TRIAL_LIMIT) {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => text::line(&output.words(), 300),
            Err(error) => error.to_string(),
        };
        let is_restricted = std::fs::read(APPARMOR_SWITCH).is_ok_and(|it| it.starts_with(b"1"));
        let hint = if why.contains("execvp") || why.contains("chdir") {
            "check `hide` under [sandbox]"
        } else if is_restricted {
            "AppArmor blocks bubblewrap, as on Ubuntu 24.04 and later: give it a profile, as \
             docs/safety.md shows"
        } else {
            "allow unprivileged user namespaces: docs/safety.md says how, also for Ubuntu and \
             for containers"
        };
        Err(Error::usage(format!("the sandbox cannot start: {why}")).hint(hint))
    }

    /// The command line that runs `argv` inside.
    pub fn wrap(&self, argv: &[OsString], dir: &Path) -> Vec<OsString> {
        let mut wrapped = vec![self.bwrap.clone().into()];
        // With its capabilities, root could unmount what hides a folder.
        let options = "--cap-drop ALL --unshare-pid --unshare-ipc --setenv TMPDIR /tmp";
        wrapped.extend(options.split(' ').map(Into::into));
        wrapped.extend((!self.network).then(|| "--unshare-net".into()));
        wrapped.extend(mounts::arguments(&self.paths));
        wrapped.extend(["--chdir".into(), dir.into(), "--".into()]);
        wrapped.extend_from_slice(argv);
        wrapped
    }

    /// The forbidden files that are not there now.
    pub fn to_remove(&self) -> Vec<OsString> {
        let absent = self.forbidden.iter().filter(|it| !it.exists());
        absent.map(Into::into).collect()
    }
}
