//! Each test runs itself again inside namespaces of its own: see `isolate.sh`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::LOOPUI;

const AGENTS: &str = "LOOPUI_TEST_AGENTS";
const INSIDE: &str = "LOOPUI_TEST_ISOLATED";

/// Declares tests, as `name: body;`.
macro_rules! isolated {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "runs a real agent CLI: use .ci/agents"]
        fn $name() {
            $crate::isolation::run(concat!(module_path!(), "::", stringify!($name)), || $body);
        }
    )*};
}
pub(crate) use isolated;

/// Where `.ci/agents` installed the pinned CLIs.
pub fn agents() -> PathBuf {
    let folder = std::env::var_os(AGENTS);
    folder.expect("run these tests with .ci/agents").into()
}

pub fn run(path: &str, body: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let (_binary, name) = path.split_once("::").unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let tests = std::env::current_exe().unwrap();
    // A CLI's own sandbox cannot start inside loopui's as root, even under another number.
    let needs_user = name.starts_with("sandbox::") || name.starts_with("inquiry::");
    let (user_namespace, become_user) = match (needs_user, rustix::process::geteuid().is_root()) {
        (false, _) => ("--map-root-user", ""),
        (true, false) => (
            "--map-root-user",
            "unshare --map-user=1000 --map-group=1000",
        ),
        (true, true) => ("", "setpriv --reuid=1000 --regid=1000 --clear-groups"),
    };
    let python = agents().join("bin/python3").canonicalize().unwrap();
    let programs = [Path::new(LOOPUI), &tests].map(|path| path.parent().unwrap());
    let toolchains =
        [&python, Path::new(env!("CARGO"))].map(|path| path.ancestors().nth(2).unwrap());
    let output = Command::new("unshare")
        .env_clear()
        .env("PATH", "/usr/bin:/bin:/usr/sbin:/sbin")
        .env(AGENTS, agents())
        .env(INSIDE, "1")
        .args(user_namespace.split_whitespace())
        .args("--net --mount --pid --fork --kill-child --mount-proc".split(' '))
        .args(["bash", "-c", include_str!("isolate.sh"), "isolate.sh"])
        .args([scratch.path(), &agents()])
        .args(programs)
        .args(toolchains)
        .arg("--")
        .args(become_user.split_whitespace())
        .arg(&tests)
        .args(["--ignored", "--exact", name])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && said.contains(" 1 passed"),
        "{said}"
    );
}
