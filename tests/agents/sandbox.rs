//! The real CLIs and package managers in loopui's own sandbox, as an ordinary user.

use std::path::Path;

use crate::isolation::{agents, isolated};
use crate::lab::Cli::{self, Aider, Claude, Codex, Gemini, Opencode};
use crate::lab::Mode::{self, Interactive, OneShot};
use crate::lab::{Lab, RIGHT, say, shell};
use crate::support::exit;
use crate::support::terminal::{Terminal, key};

isolated! {
    claude: red_to_green(Claude, Interactive);
    codex: red_to_green(Codex, Interactive);
    gemini: red_to_green(Gemini, OneShot);
    opencode: red_to_green(Opencode, OneShot);
    aider: red_to_green(Aider, OneShot);
    claude_goes_on_after_ctrl_z: ctrl_z(Claude);
    codex_goes_on_after_ctrl_z: ctrl_z(Codex);
    package_managers: install_and_build();
}

/// Prints what a command can do. Only the CLI's own sandbox would keep it from the model's port.
const PROBE: &str = r#"
cat ~/.ssh/id
touch ~/outside
(: </dev/tcp/127.0.0.1/8099) && echo on-"line" || echo off-"line"
python3 -m unittest 2>&1 | sed 's/^OK/tests-&/'
"#;

fn red_to_green(cli: Cli, mode: Mode) {
    let mut lab = Lab::new(cli, mode);
    assert_eq!(lab.sh("id -u"), "1000\n");
    lab.settings("sandbox.enabled = true");
    lab.write(lab.home.join(".ssh/id"), "made-up-key");
    lab.write("probe.sh", PROBE);
    let settings = lab.read(lab.own_settings());
    let mut steps = vec![lab.create("slug.py", RIGHT)];
    if cli != Aider {
        steps.extend([shell("bash probe.sh"), say("Done.")]);
    }
    lab.script(&steps);
    lab.run().exits(exit::MET);
    assert_eq!(lab.status()["round"], 0);
    assert!(lab.status()["tokens"].as_u64() > Some(0));
    assert!(!lab.model_heard("made-up-key") && !lab.home.join("outside").exists());
    assert_eq!(lab.read(lab.own_settings()), settings);
    assert_eq!(
        lab.sh("git ls-files --others --directory --exclude-standard -x slug.py -x .forge"),
        "probe.sh\n"
    );
    if cli != Aider {
        let has_its_own = matches!(cli, Claude | Codex);
        assert!(lab.model_heard("tests-OK"));
        assert!(lab.model_heard(if has_its_own { "off-line" } else { "on-line" }));
    }
}

/// The CLI suspends itself, and no shell is there to bring it back.
fn ctrl_z(cli: Cli) {
    let mut lab = Lab::new(cli, Interactive);
    lab.settings("sandbox.enabled = true");
    let hold = shell("until [ -e release ]; do sleep 0.1; done");
    lab.script(&[hold, lab.create("slug.py", RIGHT), say("Written.")]);
    let terminal = Terminal::open(&lab, &[]);
    terminal.sees("Make it work").keys("r").sees("until [ -e");
    terminal
        .keys(key::ENTER)
        .sees("leave the pane")
        .keys("\x1a");
    terminal.keys(key::LEAVE_PANE).sees("q leave");
    lab.write("release", "");
    lab.await_state("done");
}

/// Makes a package for each in the home folder, since the tests reach no registry.
const PACKAGES: &str = r#"
mkdir -p ~/wheel/dep-1.dist-info ~/package ~/crate/src src
cd ~/wheel
touch dep.py dep-1.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1\n' >dep-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >dep-1.dist-info/WHEEL
python3 -m zipfile -c ~/dep-1-py3-none-any.whl dep.py dep-1.dist-info
cd ~/package
echo '{"name": "dep", "version": "1.0.0"}' >package.json; touch index.js
tar -C ~ -czf ~/dep.tgz package
cd ~/crate
printf '[package]\nname = "dep"\nedition = "2021"\n' >Cargo.toml; echo 'pub fn f() {}' >src/lib.rs
git init -q; git add -A; git commit -qm dep
"#;

fn install_and_build() {
    let mut lab = Lab::new(Aider, OneShot);
    lab.settings("sandbox.enabled = true");
    let (node, cargo) = (agents().join("conda/bin"), Path::new(env!("CARGO")));
    let rust = cargo.parent().unwrap().display();
    let path = format!(
        "{}/bin:{}:{rust}:/usr/bin:/bin",
        agents().display(),
        node.display()
    );
    lab.set_env("PATH", Some(&path));
    lab.sh(PACKAGES);
    let dependency = format!("dep.git = 'file://{}/crate'", lab.home.display());
    lab.write(
        "Cargo.toml",
        format!("[package]\nname = 'app'\nedition = '2021'\n[dependencies]\n{dependency}"),
    );
    lab.write("src/main.rs", "fn main() { dep::f() }");
    lab.write("package.json", "{}");
    lab.contract(&[
        "`python3 -m venv a && a/bin/pip install --no-index ~/dep*.whl && a/bin/python -c 'import dep'`",
        "`uv venv b && uv pip install --offline -p b ~/dep*.whl && b/bin/python -c 'import dep'`",
        "`npm install ~/dep.tgz && node -e 'require(\"dep\")'`",
        "`cargo run`",
    ]);
    lab.loopui(&["check"]).exits(0);
    for cache in [".cache/uv/archive-v0", ".npm/_cacache", ".cargo/git/db"] {
        assert!(lab.home.join(cache).exists(), "{cache}");
    }
}
