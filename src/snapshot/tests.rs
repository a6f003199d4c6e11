use std::fs;
use std::process::Command;

use super::*;
use crate::base::{Env, limits};
use crate::project::Project;

pub(crate) struct Bench {
    _home: tempfile::TempDir,
    pub env: Env,
    pub project: Project,
    pub store: Store,
    pub last: Survey,
    protect: Vec<String>,
}

impl Bench {
    /// A repository in which `script` has run, surveyed once.
    pub fn new(script: &str, protect: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let base = home.path().canonicalize().unwrap();
        let root = base.join("my project");
        fs::create_dir(&root).unwrap();
        let identity = "[user]\nname = t\nemail = t@example.invalid\n[init]\ndefaultBranch = main";
        fs::write(base.join(".gitconfig"), identity).unwrap();
        let env = Env::default()
            .with("PATH", std::env::var_os("PATH").unwrap_or_default())
            .with("HOME", &base)
            .with("GIT_CONFIG_NOSYSTEM", "1");
        shell(&root, &env, &format!("git init -q; {script}"));
        let project = Project::find(&root, &env).unwrap();
        let mut store = Store::open(&project, &env).unwrap();
        let protect: Vec<_> = protect.iter().map(|&pattern| pattern.to_owned()).collect();
        Self {
            last: store.survey(None, &protect).unwrap(),
            _home: home,
            env,
            project,
            store,
            protect,
        }
    }

    pub fn sh(&self, script: &str) -> String {
        shell(&self.project.root, &self.env, script)
    }

    /// Runs a turn, and returns its changes as `+added ~modified -removed`.
    pub fn turn(&mut self, script: &str) -> String {
        self.sh(script);
        self.last = (self.store.survey(Some(&self.last.tree), &self.protect)).unwrap();
        let mark = |change: &Change| match change.kind {
            ChangeKind::Added => format!("+{}", change.path),
            ChangeKind::Modified => format!("~{}", change.path),
            ChangeKind::Removed => format!("-{}", change.path),
        };
        Vec::from_iter(self.last.changes.iter().map(mark)).join(" ")
    }

    /// Runs a turn and takes it back.
    fn undone(&mut self, script: &str) {
        let before = self.last.tree.clone();
        self.turn(script);
        let paths = Vec::from_iter(self.last.changes.iter().map(|it| it.path.clone()));
        self.store.restore([(&*before, &*paths)]).unwrap();
        self.turn("");
        assert_eq!(self.last.tree, before);
    }

    /// Runs a turn, puts back what it did to protected files, and returns their names.
    fn guarded(&mut self, script: &str) -> String {
        let before = self.last.fingerprints.clone();
        self.turn(script);
        let after = &self.last.fingerprints;
        let mut names = Vec::from_iter(before.keys().chain(after.keys()).cloned());
        names.retain(|name| before.get(name) != after.get(name));
        names.sort();
        names.dedup();
        for name in &names {
            let print = before.get(name).map(String::as_str);
            self.store.put_back(name, print).unwrap();
        }
        self.turn("");
        assert_eq!(self.last.fingerprints, before);
        names.join(" ")
    }
}

fn shell(dir: &std::path::Path, env: &Env, script: &str) -> String {
    let mut bash = Command::new("bash");
    bash.env_clear().envs(env.iter()).current_dir(dir);
    let output = bash.args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn the_tree_is_the_one_that_git_would_write() {
    let bench = Bench::new(
        r"printf '*.log\n!keep.log\n/top\nd/\n{a,b}\ndeep/**/x\n' >.gitignore
          mkdir -p d s/d deep/1/2 ~/.config/git; echo '!s.log' >s/.gitignore
          echo local >>.git/info/exclude; echo global >~/.config/git/ignore
          touch a a.log keep.log top s/top s/s.log s/t.log d/1 d/2 s/d/3 deep/1/2/{x,y} local global
          for n in {1..80}; do mkdir -p many/$n; echo $n >many/$n/f; done
          ln -s a link; chmod +x a; git add -f d/1",
        &[],
    );
    assert_eq!(
        bench.sh("git add -A; git write-tree").trim(),
        bench.last.tree
    );
}

#[test]
fn changes_are_seen_whether_or_not_they_are_committed() {
    let mut bench = Bench::new("echo 1 | tee a b c; mkdir .forge", &[]);
    let script = "echo 2 >a; mv b d; chmod +x c; touch .forge/x; git add -A; git commit -qm x";
    assert_eq!(bench.turn(script), "~a -b ~c +d");
    assert_eq!(bench.turn("touch a"), "");
    assert_eq!(bench.turn("echo 3 >a"), "~a");
    assert_eq!(bench.turn("rm -rf .git; echo 4 >a"), "~a");
}

#[test]
fn a_new_ignore_rule_hides_nothing_from_its_own_turn() {
    let mut bench = Bench::new("mkdir build; touch old build/tool.sh", &[]);
    let script = r"printf 'old\nnew\nbuild/\n' >.gitignore; echo also >>.git/info/exclude
                   mkdir dark; echo '*' >dark/.gitignore; echo 1 | tee old new also build/tool.sh";
    let seen = "+.gitignore +also ~build/tool.sh +dark/.gitignore +new ~old";
    assert_eq!(bench.turn(script), seen);
    assert_eq!(bench.turn("echo 2 >new"), "");
}

#[test]
fn caches_and_newly_ignored_output_are_no_change() {
    let mut bench = Bench::new("touch Cargo.toml .gitignore", &[]);
    let script =
        "echo dist/ >.gitignore; mkdir -p node_modules/a target dist __pycache__ src/target
                  touch {node_modules/a,target,dist,__pycache__,src/target}/x .a.swp";
    assert_eq!(bench.turn(script), "~.gitignore +src/target/x");
}

#[test]
fn a_file_that_was_ignored_is_no_addition_and_is_never_deleted() {
    let mut bench = Bench::new("echo .env >.gitignore; echo key >.env", &[]);
    let first = bench.last.tree.clone();
    assert_eq!(bench.turn("rm .gitignore; git add -A"), "-.gitignore");
    assert_eq!(bench.turn(""), "");
    bench
        .store
        .restore([(&*first, &[".env".into()][..])])
        .unwrap();
    assert_eq!(bench.sh("cat .env"), "key\n");
}

#[test]
fn a_tracked_file_counts_though_a_rule_ignores_it() {
    let mut bench = Bench::new(
        "echo g/ >.gitignore; mkdir g; touch g/{a,b}; git add -f g/a",
        &[],
    );
    assert_eq!(bench.turn("echo 1 | tee g/a g/b"), "~g/a");
    assert_eq!(bench.turn("git rm -qf --cached g/a; echo 2 >g/a"), "~g/a");
}

#[test]
fn a_tracked_file_counts_whatever_its_folder_is_called() {
    let mut bench = Bench::new(
        "mkdir -p node_modules/own target; touch Cargo.toml node_modules/own/a.js target/{b,c}
         git add -A; touch node_modules/own/b.js target/d",
        &["**/*.js"],
    );
    assert_eq!(
        bench.turn("echo 1 | tee target/{b,d,e}; rm target/c"),
        "~target/b -target/c"
    );
    assert_eq!(
        bench.guarded("echo 1 | tee node_modules/own/*"),
        "node_modules/own/a.js"
    );
    bench.undone("echo 2 | tee target/{b,d}");
    assert_eq!(bench.sh("cat target/{b,d}"), "1\n2\n");
}

#[test]
fn a_cache_that_gets_committed_is_no_change() {
    let mut bench = Bench::new(
        "mkdir __pycache__ .next; touch __pycache__/a.pyc .coverage .next/a",
        &[],
    );
    assert_eq!(bench.turn("git add -A"), "");
    assert_eq!(bench.turn("echo 1 | tee __pycache__/a.pyc .coverage"), "");
    assert_eq!(bench.turn("git rm -qrf --cached ."), "");
}

#[test]
fn oversized_files_and_other_worktrees_are_skipped_and_named() {
    let mut bench = Bench::new("touch big; git commit -qm start --allow-empty", &[]);
    let grow = format!("head -c {} /dev/zero >big", limits::SNAPSHOT_FILE_BYTES + 1);
    let more = "mkfifo pipe; git worktree add -q other; touch other/a";
    assert_eq!(bench.turn(&format!("{grow}; {more}")), "~big");
    assert_eq!(bench.last.skipped, ["big", "other/"]);
    assert_eq!(bench.turn("echo 1 >big"), "");
}

#[test]
fn a_nested_repository_is_seen_by_its_own_rules() {
    let mut bench = Bench::new(
        "echo '*.lock' >.gitignore; mkdir src; touch src/a; git init -q lib; cd lib
         echo '*.log' >.gitignore; echo local >.git/info/exclude; touch a kept.log; git add -f .",
        &[],
    );
    let script = "echo 1 | tee a.lock lib/{a,a.lock,a.log,kept.log,local}";
    assert_eq!(bench.turn(script), "~lib/a +lib/a.lock ~lib/kept.log");
    bench.undone("rm lib/a; touch lib/new");
    assert_eq!(bench.sh("cat lib/a; test ! -e lib/new"), "1\n");
    let hide = "git init -q src; echo '*' >src/.git/info/exclude; echo 1 | tee src/{a,b}";
    assert_eq!(bench.turn(hide), "~src/a +src/b");
}

#[test]
fn checking_out_a_submodule_is_no_change_but_an_edit_in_it_is() {
    let mut bench = Bench::new(
        "git config --global protocol.file.allow always; git init -q ~/lib
         (cd ~/lib; touch a; git add a; git commit -qm a)
         git submodule -q add ~/lib; git commit -qm lib; git submodule -q deinit lib",
        &[],
    );
    assert_eq!(bench.last.skipped, ["lib/"]);
    assert_eq!(bench.turn("git submodule -q update --init"), "");
    assert_eq!(bench.turn("echo 1 >lib/a"), "~lib/a");
}

#[test]
fn no_filter_or_hook_runs_and_every_byte_comes_back() {
    let mut bench = Bench::new(
        r"git config --global core.autocrlf true; git config --global filter.f.clean 'touch ~/ran'
          git config core.fsmonitor 'touch ~/ran'; echo '* text=auto ident filter=f' >.gitattributes
          printf 'a\r\n$Id: 1 $\n' | tee crlf >~/crlf; echo key >private; chmod 600 private",
        &[],
    );
    bench.undone("rm crlf; echo leak >private");
    bench.sh("cmp crlf ~/crlf; test ! -e ~/ran; ls -l private | grep -q '^-rw-------'");
    let rescued = fs::read_to_string(bench.project.rescue().join("1/private"));
    assert_eq!(rescued.unwrap(), "leak\n");
}

#[test]
fn odd_names_and_changes_of_kind_are_taken_back() {
    let mut bench = Bench::new(
        r#"touch -- -n ':(top)' $'a\nb' 'a\x41' '*' 한글 '"q"' file; touch $'\xff' || true
           mkdir folder ~/outside; touch folder/a ~/outside/a; ln -s file link; chmod +x file"#,
        &[],
    );
    bench.undone("rm -rf -- *; mkdir -p file/deep link; touch file/deep/a link/a");
    bench.undone("echo theirs >~/outside/a; rm -r folder; ln -s ~/outside folder");
    assert_eq!(bench.sh("cat ~/outside/a"), "theirs\n");
}

const MODES: &str = "ls -ld private private/* open run | cut -c-10";

#[test]
fn modes_come_back() {
    let mut bench = Bench::new(
        "mkdir -m700 private; echo 1 | tee private/{key,shared} open run
         chmod 600 private/key; chmod 664 private/shared; chmod 750 run",
        &[],
    );
    let before = bench.sh(MODES);
    for turn in [
        "rm -r private open run",
        "echo 2 | tee private/* open run; chmod 777 private private/* open run",
    ] {
        bench.undone(turn);
        assert_eq!(bench.sh(MODES), before);
    }
}

#[test]
fn a_snapshot_without_modes_leaves_a_private_file_private() {
    let mut bench = Bench::new("echo 1 >key; chmod 600 key", &[]);
    let rules = bench.project.records().join("snapshots/rules-1");
    let released = r#"{"outer":"","inner":{},"forced":[],"skipped":[]}"#;
    fs::write(rules.join(&bench.last.tree), released).unwrap();
    bench.store = Store::open(&bench.project, &bench.env).unwrap();
    bench.undone("echo 2 >key");
    assert_eq!(
        bench.sh("cat key; ls -l key | cut -c-10"),
        "1\n-rw-------\n"
    );
}

#[test]
fn a_changed_link_is_told_with_where_it_leads() {
    let mut bench = Bench::new("mkdir src", &[]);
    bench.turn("ln -s ../docs/a src/in; ln -s /nowhere/a out");
    let links = [("out", "/nowhere/a"), ("src/in", "docs/a")];
    assert_eq!(bench.last.links, links.map(|(a, b)| (a.into(), b.into())));
}

#[test]
fn what_a_crash_leaves_is_no_obstacle() {
    let mut bench = Bench::new("touch a", &[]);
    let dir = bench.project.records().join("snapshots");
    fs::write(dir.join("index.lock"), "").unwrap();
    assert_eq!(bench.turn("touch b"), "+b");
    fs::write(dir.join("index"), "torn").unwrap();
    bench.store = Store::open(&bench.project, &bench.env).unwrap();
    assert_eq!(bench.turn("rm a"), "-a");
}

#[test]
fn half_written_files_go_once_their_writer_is_gone() {
    let live = format!(".loopui-{}-a.tmp", std::process::id());
    let script = format!(
        "mkdir -p .forge/backlog src; gone=$(bash -c 'echo $$')
         touch {{.,src,.forge/backlog}}/.loopui-$gone-a.tmp .loopui-config src/{live}"
    );
    let left = Bench::new(&script, &[]).sh("find . -name '.loopui-*' | LC_ALL=C sort");
    assert_eq!(left, format!("./.loopui-config\n./src/{live}\n"));
}

#[test]
fn a_failure_is_never_taken_for_no_change() {
    let mut bench = Bench::new("touch a", &[]);
    let objects = bench.project.records().join("snapshots/objects");
    fs::remove_dir_all(&objects).unwrap();
    fs::write(objects, "").unwrap();
    bench.sh("touch b");
    assert!(bench.store.survey(Some(&bench.last.tree), &[]).is_err());
}

#[test]
fn pruning_keeps_what_is_named_and_frees_the_rest() {
    let mut bench = Bench::new("echo 0 >a", &["a"]);
    let first = bench.last.clone();
    let dir = bench.project.records().join("snapshots");
    let mut sizes = Vec::new();
    for round in 0..2 {
        for turn in 1..4 {
            bench.turn(&format!("echo {round}{turn} >a"));
        }
        (bench
            .store
            .prune(&[&first.tree, "gone"], &first.fingerprints))
        .unwrap();
        let entries = walkdir::WalkDir::new(&dir).into_iter().flatten();
        sizes.push(entries.filter(|entry| entry.path().is_file()).count());
    }
    assert_eq!(sizes[0], sizes[1]);
    bench
        .store
        .restore([(&*first.tree, &["a".into()][..])])
        .unwrap();
    assert_eq!(bench.sh("cat a; rm a"), "0\n");
    (bench.store.put_back("a", Some(&first.fingerprints["a"]))).unwrap();
    assert_eq!(bench.sh("cat a"), "0\n");
}

#[test]
fn protected_files_are_put_back_ignored_or_not() {
    let mut bench = Bench::new(
        "echo '*.sh' >.gitignore; mkdir -p tests/a .forge; echo 1 >run.sh; chmod +x run.sh
         touch tests/a/t.py .forge/{loop.md,config.json} setup.cfg; ln -s run.sh link",
        &[
            "*.sh",
            "tests",
            "**/conftest.py",
            "**/*.md",
            ".forge/config.json",
            "link",
            "setup.cfg#a",
        ],
    );
    let script =
        "rm run.sh link; mkdir -p x tests/__pycache__; touch {x,tests/__pycache__}/conftest.py
                  echo 1 | tee tests/a/t.py .forge/{loop.md,config.json} setup.cfg x/free.sh";
    let breached = ".forge/config.json link run.sh setup.cfg tests/a/t.py x/conftest.py";
    assert_eq!(bench.guarded(script), breached);
    bench.sh("test -x run.sh");
    assert_eq!(
        bench.guarded("mv tests ~; ln -s ~/tests ."),
        "tests tests/a/t.py"
    );
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    let script = r#"mkdir tests; touch tests/a.py; echo '{"a": 1}' >p.json"#;
    let list = |all: &str| Vec::from_iter(all.split(' ').map(String::from));
    let protect = list("tests **/*.py p.json#a **/conftest.py test/** p.json#b ../a");
    let named = unmatched(
        &Bench::new(script, &[]).project.root,
        &protect,
        &list(". *.py"),
    );
    let expected = [
        "protect: test/**",
        "protect: p.json#b",
        "protect: ../a",
        "paths: *.py",
    ];
    assert_eq!(
        named,
        expected.map(|it| format!("`{it}` matches nothing yet"))
    );
}

#[test]
fn a_json_key_is_put_back_alone() {
    let manifest = |test: &str, deps: &str| {
        format!(
            "{{\n  // ours\n  \"scripts\": {{ \"test\": \"{test}\" }},\n  \"deps\": [{deps}]\n}}\n"
        )
    };
    let write = |text: String| format!("printf %s '{text}' >package.json");
    let protect = ["package.json#scripts.test", "package.json#jest"];
    let mut bench = Bench::new(&write(manifest("jest", "")), &protect);
    assert_eq!(bench.guarded(&write(manifest("jest", "1"))), "");
    assert_eq!(bench.guarded(&write(manifest("true", "1, 2"))), protect[0]);
    assert_eq!(bench.sh("cat package.json"), manifest("jest", "1, 2"));
    let added = manifest("jest", "3").replace("// ours", "// ours\n  \"jest\": {},");
    assert_eq!(bench.guarded(&write(added)), protect[1]);
    bench.guarded("echo '{' >package.json");
    assert_eq!(bench.sh("cat package.json"), manifest("jest", "3"));
}

#[test]
fn a_toml_key_is_put_back_alone() {
    let manifest = |options: &str, deps: &str| {
        format!(
            "[project]\r\ndeps = [{deps}] # ours\r\n\r\n[tool.pytest]\r\nopts = \"{options}\"\r\n"
        )
    };
    let write = |text: String| format!("printf %s '{text}' >pyproject.toml");
    let key = "pyproject.toml#tool.pytest";
    let mut bench = Bench::new(&write(manifest("-q", "")), &[key]);
    assert_eq!(bench.guarded(&write(manifest("-k none", "1"))), key);
    assert_eq!(bench.sh("cat pyproject.toml"), manifest("-q", "1"));
    assert_eq!(bench.guarded("echo 'mine = 1' >pyproject.toml"), key);
    bench.sh("grep -q mine pyproject.toml");
}

#[test]
fn git_is_not_started_when_nothing_has_changed() {
    let mut bench = Bench::new("touch a", &[]);
    let shim = r#"mkdir ~/bin; printf '#!/bin/sh\necho >>%s/calls; exec "%s" "$@"' ~ "$(command -v git)" >~/bin/git
                  chmod +x ~/bin/git; printf %s ~/bin"#;
    let env = bench.env.clone().with("PATH", bench.sh(shim));
    bench.store = Store::open(&bench.project, &env).unwrap();
    assert_eq!(bench.turn("echo 1 >a"), "~a");
    assert_eq!(bench.turn("rm ~/calls"), "");
    bench.sh("test ! -e ~/calls");
}

#[test]
fn a_glance_in_the_middle_of_a_turn_changes_nothing() {
    let mut bench = Bench::new("touch .gitignore", &[]);
    bench.sh("mkdir dist; touch dist/a");
    let mut other = Store::open(&bench.project, &bench.env).unwrap();
    assert_ne!(
        other.snapshot_for_reading(Some(&bench.last.tree)).unwrap(),
        bench.last.tree
    );
    assert_eq!(bench.turn("echo dist >.gitignore"), "~.gitignore");
}
