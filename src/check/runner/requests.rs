//! Gets runners to count and name all their tests, through lines that the check's shell runs first.

use std::fs;
use std::path::Path;

use crate::base::text;
use crate::check::{Expect, Probe};
use crate::shell::{Call, among, quote};

const PYTEST_SETTINGS: [&str; 5] = [
    "pyproject.toml",
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "setup.cfg",
];

/// Only `go test` knows this spelling of `-v`. The variable hides what `go env -w` has stored.
pub const GO: &str = r#"! command -v go >/dev/null || export GOFLAGS="$(go env GOFLAGS 2>/dev/null) -test.v"
"#;

/// Neither has a variable for this. The tests behind a failure could otherwise vanish unseen.
pub const CARGO: &str = r#"! command -v cargo >/dev/null || cargo() {
  case "${1:-} ${2:-}" in
    "test "*) command cargo test --no-fail-fast "${@:2}" ;;
    "nextest run") command cargo nextest run --no-fail-fast "${@:3}" ;;
    *) command cargo "$@" ;;
  esac
}
"#;

/// node has had this reporter since 20.11. Its usual one must be named too, or it would give way.
const NODE: &str = r#"case $(command -v node >/dev/null && node --version 2>/dev/null) in
  v20.1[1-9].* | v20.[2-9][0-9].* | v2[12].*) loopui_reporter=tap ;;
  v2[3-9].* | v[3-9][0-9].*) loopui_reporter=spec ;;
  *) loopui_reporter= ;;
esac
[ -z "$loopui_reporter" ] || export NODE_OPTIONS="${NODE_OPTIONS:-} --test-reporter=$loopui_reporter \
--test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=\"$loopui_report\""
"#;

/// The runners that can be asked without changing whether the check passes.
pub struct Requests {
    pub pytest: bool,
    pub node: bool,
    pub go: bool,
    pub cargo: bool,
}

impl Requests {
    /// `probes` share one command, which makes these `calls`.
    pub fn of(probes: &[&Probe], calls: &[Call], root: &Path, node_options: &str) -> Self {
        let command = probes.first().map_or("", |probe| &probe.command);
        let read = |name: &str| fs::read_to_string(root.join(name)).unwrap_or_default();
        let expects = || probes.iter().flat_map(|probe| &probe.expect);
        let calls_with = |program, word| {
            let has_word = |call: &Call| call.args().any(|it| among(word, it));
            (calls.iter()).any(|call| call.program() == program && has_word(call))
        };

        let is_measured = expects().any(Expect::reads_a_value);
        // go and cargo print more when they are asked, so nothing may depend on what they print.
        let is_read = is_measured
            || expects().any(|it| matches!(it, Expect::Contains(_) | Expect::Matches(_)))
            || command.replace("||", "").contains(['|', '`', '(']);

        // A report of the project's own would give way to ours.
        let has_own_report = command.contains("junit")
            || (PYTEST_SETTINGS.iter()).any(|name| read(name).contains("junit"));

        let package = read("package.json");
        let is_script =
            |call: &Call| among("npm pnpm yarn", call.program()) && call.place.dir.is_empty();
        let node_by_script = calls.iter().all(is_script)
            && package.contains(" --test")
            && !package.contains("workspaces");
        // node refuses to start unless each reporter has its destination.
        let has_own_reporter =
            ([command, &package, node_options].iter()).any(|it| it.contains("--test-reporter"));

        let is_task = |call: &Call| among("make just task", call.program());
        let go_by_task = calls.iter().any(is_task) && root.join("go.mod").exists();

        Self {
            pytest: !is_measured && !has_own_report,
            node: (calls_with("node", "--test") || node_by_script) && !has_own_reporter,
            go: (calls_with("go", "test") || go_by_task) && !is_read && !command.contains("-json"),
            cargo: calls_with("cargo", "test nextest")
                && !is_read
                && !text::has_any(command, &["-fail", "--ff", "--nff", "--no-run"]),
        }
    }
}

/// In its default family of reports, pytest warns of `record_property`, which may fail a test.
pub fn pytest(report: &str) -> String {
    let options = format!(" -o junit_family=xunit1 --junitxml={}", quote(report));
    format!(
        "unset PYTEST_CURRENT_TEST\n[[ ${{PYTEST_ADDOPTS:-}} = *junit* ]] || \
         export PYTEST_ADDOPTS=${{PYTEST_ADDOPTS:-}}{}\n",
        quote(&options)
    )
}

pub fn node(report: &str) -> String {
    format!("loopui_report={}\n{NODE}", quote(report))
}
