//! Gathers the JUnit reports of one run.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::requests::{self, Requests};
use crate::base::{Globs, text};
use crate::check::Probe;
use crate::check::evidence::{REPORTS_PREFIX, Reports};
use crate::shell::{Calls, among};

/// A longer report is read this far.
const REPORT_BYTES: u64 = 64 * 1024 * 1024;
const MAVEN: &str = "**/target/{surefire,failsafe}-reports/TEST-*.xml";
const GRADLE: &str = "**/build/test-results/*/TEST-*.xml";

/// pytest expands the variable only when a test has started it, so such a run reports elsewhere.
const PYTEST_REPORT: &str = "pytest$PYTEST_CURRENT_TEST/report.xml";
const NODE_REPORT: &str = "node.xml";

/// The reports of one run.
pub struct Collector<'a> {
    root: &'a Path,
    /// For the check's shell to run first.
    pub setup: String,
    names_pytest: bool,
    folder: Option<TempDir>,
    /// The reports that have been moved out of the next one's way.
    moved: Vec<(&'static str, PathBuf)>,
    patterns: Vec<String>,
    before: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl<'a> Collector<'a> {
    /// `probes` share one command. `node_options` is what the person's `NODE_OPTIONS` holds.
    pub fn new(probes: &[&Probe], root: &'a Path, node_options: &str) -> Self {
        let command = probes.first().map_or("", |probe| &probe.command);
        let calls = Calls::of(command).all;
        let calls_any = |programs| calls.iter().any(|call| among(programs, call.program()));
        let mut patterns: Vec<_> = probes.iter().filter_map(|it| it.junit.clone()).collect();
        if patterns.is_empty() {
            patterns.extend(calls_any("mvn mvnw").then(|| MAVEN.to_owned()));
            patterns.extend(calls_any("gradle gradlew").then(|| GRADLE.to_owned()));
        }
        let mut collector = Self {
            root,
            setup: String::new(),
            names_pytest: command.contains("pytest"),
            folder: None,
            moved: Vec::new(),
            before: matching(root, &patterns),
            patterns,
        };
        let requests = Requests::of(probes, &calls, root, node_options);
        if collector.patterns.is_empty() {
            let pytest = requests.pytest.then(|| collector.path(PYTEST_REPORT));
            let node = requests.node.then(|| collector.path(NODE_REPORT));
            let setup = &mut collector.setup;
            setup.extend(pytest.flatten().map(|path| requests::pytest(&path)));
            setup.extend(node.flatten().map(|path| requests::node(&path)));
        }
        let setup = &mut collector.setup;
        setup.extend(requests.go.then_some(requests::GO));
        setup.extend(requests.cargo.then_some(requests::CARGO));
        collector
    }

    /// Where the runners are told to write their reports.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_ref().map(TempDir::path)
    }

    /// `None` where no folder can be made; the output then has to do.
    fn path(&mut self, report: &str) -> Option<String> {
        if self.folder.is_none() {
            self.folder = TempDir::with_prefix(REPORTS_PREFIX).ok();
        }
        Some(self.folder()?.join(report).to_str()?.to_owned())
    }

    /// A command may start a runner several times, and each would overwrite the last one's report.
    /// A runner that is still writing keeps its file.
    pub fn move_aside(&mut self) {
        let Some(folder) = self.folder.as_ref().map(TempDir::path) else {
            return;
        };
        for report in [PYTEST_REPORT, NODE_REPORT] {
            let aside = folder.join(self.moved.len().to_string());
            if fs::rename(folder.join(report), &aside).is_ok() {
                self.moved.push((report, aside));
            }
        }
    }

    /// Only reports that this run wrote are believed, and those that Gradle says still hold.
    pub fn finish(mut self, output: &str) -> Reports {
        self.move_aside();
        let moved = |wanted| {
            let of_runner = self.moved.iter().filter(|(report, _)| *report == wanted);
            of_runner.filter_map(|(_, path)| report(path)).collect()
        };
        let still_holds = |path: &Path| {
            let task = path.parent().and_then(Path::file_name).unwrap_or_default();
            output.contains(&format!(":{} UP-TO-DATE", task.display()))
        };
        let now = matching(self.root, &self.patterns);
        let declared = now
            .iter()
            .filter(|(path, time)| self.before.get(*path) != Some(time) || still_holds(path));
        // A pytest that shows nowhere is some other tool's own business, and may be meant to fail.
        let signs = ["%]", "test session starts", "during collection"];
        let shows = self.names_pytest || text::has_any(output, &signs);
        Reports {
            pytest: if shows {
                moved(PYTEST_REPORT)
            } else {
                Vec::new()
            },
            node: moved(NODE_REPORT),
            declared: declared.filter_map(|(path, _)| report(path)).collect(),
        }
    }
}

/// The files that match, with the time that each was written. Reports are usually ignored by git.
fn matching(root: &Path, patterns: &[String]) -> BTreeMap<PathBuf, Option<SystemTime>> {
    let mut files = BTreeMap::new();
    for pattern in patterns {
        let globs = Globs::new([pattern]);
        let is_plain = |part: &&str| !part.contains(['*', '?', '[', '{']);
        let start: PathBuf = pattern.split('/').take_while(is_plain).collect();
        let walk = walkdir::WalkDir::new(root.join(start)).into_iter();
        let entries =
            walk.filter_entry(|it| !among(".git node_modules", &it.file_name().to_string_lossy()));
        for entry in entries.flatten().filter(|it| it.file_type().is_file()) {
            let name = entry.path().strip_prefix(root).ok().and_then(Path::to_str);
            if name.is_some_and(|name| globs.matches(name)) {
                let written = entry.metadata().ok().and_then(|it| it.modified().ok());
                files.insert(entry.into_path(), written);
            }
        }
    }
    files
}

fn report(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    // Opening a pipe would wait for ever.
    let file = fs::File::open(Some(path).filter(|it| it.is_file())?).ok()?;
    file.take(REPORT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Check;

    fn collector<'a>(check: &str, root: &'a Path) -> Collector<'a> {
        Collector::new(&[Check::parse("C1", check).probe().unwrap()], root, "")
    }

    #[test]
    fn a_runner_is_asked_only_where_that_changes_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        fs::write(
            root.path().join("package.json"),
            r#"{"scripts": {"test": "node --test"}}"#,
        )
        .unwrap();
        for (check, variable, asked) in [
            ("`make test`", "PYTEST_ADDOPTS", true),
            ("`pytest --junitxml=mine.xml`", "PYTEST_ADDOPTS", false),
            ("`pytest | wc -l` = 9", "PYTEST_ADDOPTS", false),
            ("`npm test`", "NODE_OPTIONS", true),
            ("`cd web && npm test`", "NODE_OPTIONS", false),
            ("`node --test --test-reporter=dot`", "NODE_OPTIONS", false),
            ("`cargo test`", "--no-fail-fast", true),
            ("`cargo test --no-fail-fast`", "--no-fail-fast", false),
            ("`cargo nextest run --max-fail 3`", "--no-fail-fast", false),
            ("`cargo test | grep -c FAILED` = 0", "--no-fail-fast", false),
            ("`go test ./...` → passed ≥ 1", "GOFLAGS", true),
            ("`go test ./... | grep -q ok`", "GOFLAGS", false),
            ("`go test ./...` → contains \"ok\"", "GOFLAGS", false),
        ] {
            assert_eq!(
                collector(check, root.path()).setup.contains(variable),
                asked,
                "{check}"
            );
        }
    }

    #[test]
    fn an_old_report_is_not_believed() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("app/build/test-results/test");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("TEST-old.xml"), "old").unwrap();
        let declared = collector("`./t`\njunit: app/**/*.xml", root.path());
        let gradle = collector("`./gradlew test`", root.path());
        fs::write(folder.join("TEST-new.xml"), "new").unwrap();
        assert_eq!(declared.finish("").declared, ["new"]);
        assert_eq!(
            gradle.finish("> Task :app:test UP-TO-DATE").declared,
            ["new", "old"]
        );
    }
}
