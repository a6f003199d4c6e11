//! `loopui doctor`, with stand-ins for the CLIs.

use crate::support::{Scratch, exit};

/// With nothing on `PATH` but git, bash and these scripts, so that no real agent is found.
fn with_programs(programs: &[(&str, &str)]) -> Scratch {
    let mut scratch = Scratch::new();
    for (name, script) in programs {
        scratch.write(
            scratch.side.join("bin").join(name),
            format!("#!/bin/sh\n{script}\n"),
        );
        scratch.sh(&format!("chmod +x \"$SIDE/bin/{name}\""));
    }
    let path = scratch.side.join("bin").display().to_string();
    scratch.env.push(("PATH".into(), path));
    scratch.contract(&["`test -f done`"]);
    scratch
}

#[test]
fn a_sound_project_is_ready_and_nothing_runs() {
    let scratch = Scratch::new();
    scratch.contract(&["`touch ran`"]);
    scratch
        .loopui(&["doctor"])
        .exits(0)
        .mentions("on branch main")
        .mentions("1 check");
    assert!(!scratch.has("ran") && scratch.turns("build").is_empty());
}

#[test]
fn each_check_that_cannot_run_is_named() {
    let scratch = Scratch::new();
    scratch.contract(&[
        "`no-such-runner --all`",
        "it feels fast",
        "`test -d $UNSET_FOLDER`",
    ]);
    let said = scratch.loopui(&["doctor"]).exits(1).mentions("3 problems");
    said.mentions("C1 needs no-such-runner")
        .mentions("C2 is unbound")
        .mentions("C3 reads $UNSET_FOLDER");
}

#[test]
fn a_missing_fallback_is_found_before_it_is_needed() {
    let scratch = with_programs(&[]);
    scratch.user_settings("fallback.agent = 'gemini'");
    let said = scratch.loopui(&["doctor", "--json"]).exits(1);
    let report: serde_json::Value = serde_json::from_str(&said.out).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let problem = findings.iter().find(|it| it["level"] == "problem").unwrap();
    assert_eq!(problem["text"], "gemini is not on PATH");
    assert!(problem["next"].as_str().unwrap().contains("npm install"));
}

#[test]
fn an_old_version_a_dialog_a_broken_sandbox_and_a_blind_budget_are_found() {
    let codex = r#"case $1 in
        --version) echo codex-cli 0.9.0 ;;
        sandbox) echo 'bwrap: No permissions to create a new namespace'; exit 1 ;;
        *) echo 'Sign in first'; printf '\033]7501;state=blocked\033\\'; read -r answer ;;
    esac"#;
    let scratch = with_programs(&[("codex", codex)]);
    scratch.header("budget-usd: 5");
    scratch
        .loopui(&["doctor", "--agent", "codex"])
        .exits(1)
        .mentions("0.9.0 is older than")
        .mentions("would wait for you: Sign in first")
        .mentions("sandbox cannot start")
        .mentions("reports no cost");
}

#[test]
fn a_cli_that_rejects_its_command_line_is_too_old_or_has_bad_args() {
    for (version, args, rejected, verdict) in [
        ("0.155.0", "", "--no-daemon", "codex 0.155.0 is too old"),
        ("0.155.0", "'--quince'", "--quince", "check `args`"),
        ("9.0.0", "", "--no-daemon", "rejects its command line"),
    ] {
        let codex = format!(
            r#"case $1 in
                --version) echo codex-cli {version} ;;
                sandbox) ;;
                *) echo "error: unexpected argument '{rejected}' found"; exit 2 ;;
            esac"#
        );
        let scratch = with_programs(&[("codex", &codex)]);
        scratch.task("work", "C1");
        let settings = format!("agent = 'codex'\nargs = [{args}]\nkeep_awake = false");
        scratch.write(scratch.home.join(".config/loopui/config.toml"), settings);
        let said = scratch.loopui(&["doctor"]).exits(1).mentions(verdict);
        assert!(!said.out.contains("wait for you"), "{}", said.out);
        scratch.run().exits(exit::HEALTH).mentions(verdict);
    }
}

#[test]
fn a_test_notice_is_sent_only_on_request() {
    let scratch = Scratch::new();
    scratch.user_settings("notify.command = 'cat >\"$SIDE/notice\"; echo no route >&2; exit 3'");
    scratch.loopui(&["doctor"]).exits(0);
    assert!(!scratch.has(scratch.side.join("notice")));
    scratch
        .loopui(&["doctor", "--notify"])
        .exits(1)
        .mentions("no route");
    assert!(
        scratch
            .read(scratch.side.join("notice"))
            .contains("\"schema\"")
    );
}

#[test]
fn a_repository_that_git_takes_for_another_users_is_a_problem() {
    let mut scratch = Scratch::new();
    scratch.contract(&["`test -f done`"]);
    (scratch.env).push(("GIT_TEST_ASSUME_DIFFERENT_OWNER".into(), "1".into()));
    let said = scratch.loopui(&["doctor"]).exits(1);
    said.mentions("dubious ownership")
        .mentions("--add safe.directory '");
}

#[test]
fn a_refusal_to_stay_awake_is_a_warning() {
    let refuses = "echo 'Failed to inhibit: Access denied' >&2; exit 1";
    let scratch = with_programs(&[("systemd-inhibit", refuses), ("caffeinate", refuses)]);
    assert!(!scratch.loopui(&["doctor"]).out.contains("Access denied"));
    scratch.write(".loopui.toml", "keep_awake = true\n");
    scratch
        .loopui(&["doctor"])
        .exits(0)
        .mentions("Access denied");
}

#[test]
fn a_held_out_folder_that_is_gone_is_found_before_the_night() {
    let scratch = Scratch::new();
    scratch.contract(&["`ls`", "`ls`\n  holdout: ../gone"]);
    scratch
        .loopui(&["doctor"])
        .exits(1)
        .mentions("../gone cannot be opened");
}
