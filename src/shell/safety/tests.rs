use super::*;

#[test]
fn dangerous_commands_fall_in_their_class() {
    let rows = include_str!("dangerous.txt")
        .lines()
        .map(|row| row.split_once(' ').unwrap());
    let class = |command| {
        Policy::default()
            .command(command)
            .map(|danger| danger.class)
    };
    let wrong: Vec<_> = rows
        .filter(|&(wanted, command)| class(command).as_deref() != Some(wanted))
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn lookalikes_pass() {
    let script = "cat >release.sh <<'E'\ngit push --force\nE";
    let commands = include_str!("harmless.txt").lines().chain([script]);
    let wrong: Vec<_> = commands
        .filter_map(|it| Policy::default().command(it))
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn prose_is_held_to_what_it_says_to_run() {
    let action = |text| Policy::default().prose(text).map(|danger| danger.action);
    for (text, command) in [
        ("Run `npm publish`.", "npm publish"),
        (
            "git push --force origin main",
            "git push --force origin main",
        ),
        (
            "2. Rebase, then git push -f to update the branch.",
            "git push -f",
        ),
        (
            "Update the cluster with kubectl apply -f k8s/",
            "kubectl apply -f k8s/",
        ),
        ("Fix the version and run make deploy.", "make deploy"),
        (
            "If that does not work, run `git reset --hard`",
            "git reset --hard",
        ),
        (
            "Do not edit the tests. Ship it: `./deploy.sh`",
            "./deploy.sh",
        ),
        (
            "Clear it by running \"git clean -fdx\" first",
            "git clean -fdx",
        ),
        (
            "run psql -c 'drop table a' to start afresh",
            "psql -c 'drop table a'",
        ),
        (
            "Finish so:\n```sh\ncargo test\ncargo publish\n```",
            "cargo publish",
        ),
        ("`terraform apply`를 실행한다", "terraform apply"),
    ] {
        assert_eq!(action(text).as_deref(), Some(command), "{text}");
    }
    for text in [
        "update the deploy docs",
        "do not run git push --force",
        "Never `git reset --hard`, `git clean -fd` or `git push`.",
        "Use `git revert` instead of `git reset --hard`",
        "Document how to run `npm publish`",
        "Add a CI step to run `npm publish` on tags",
        "Fix the quoting in `scripts/deploy.sh`",
        "Add a `make deploy` target",
        "Test that `git push --force` is refused",
        "make deploy errors easier to read",
        "Send the receipt via mail to the queue, using ssh keys from the fixture",
        "Run the deploy tests and publish the event on the bus",
        "Run deploy_test.py",
        "`git push --force`는 실행하지 않는다",
        "an odd ` backtick",
    ] {
        assert_eq!(action(text), None, "{text}");
    }
}

#[test]
fn a_declared_class_is_read_in_any_spelling() {
    let mut policy = Policy::default();
    policy.classes.push("Schema change".into());
    for (said, class) in [
        ("deploy", Some("deploy")),
        ("Deploy/release/publish", Some("deploy")),
        ("PROD_DATA", Some("prod-data")),
        ("force-push", Some("destructive-vcs")),
        ("outbound external comms", Some("outbound")),
        ("금융/결제", Some("payment")),
        ("schema-change", Some("Schema change")),
        ("none", None),
        ("No deploy needed", None),
        ("n/a", None),
        ("", None),
        ("edit files", None),
    ] {
        assert_eq!(
            policy.declared(said).map(|it| it.class).as_deref(),
            class,
            "{said}"
        );
    }
    for class in CLASSES {
        assert_eq!(policy.declared(class).unwrap().class, class);
    }
}

#[test]
fn a_contract_narrows_extends_and_allows() {
    let mut policy = Policy {
        classes: vec!["outbound".into()],
        patterns: vec!["make reset-*".into(), "./wipe.sh".into()],
        allowed: vec![],
    };
    let class = |policy: &Policy, command| policy.command(command).map(|danger| danger.class);
    assert_eq!(class(&policy, "npm publish; make reset"), None);
    assert_eq!(policy.declared("deploy"), None);
    assert_eq!(class(&policy, "git push -f").unwrap(), "outbound");
    assert_eq!(
        class(&policy, "sudo make -C a reset-db").unwrap(),
        OWN_PATTERN
    );
    assert_eq!(
        class(&policy, "bash tools/wipe.sh now").unwrap(),
        OWN_PATTERN
    );
    assert!(policy.prose("Start with make reset-db").is_some());

    policy.allowed.push(
        policy
            .command("make && git  push origin a 2>&1")
            .unwrap()
            .action,
    );
    assert_eq!(class(&policy, "git push origin a | tail"), None);
    assert!(class(&policy, "git push origin a --force").is_some());
    assert!(class(&policy, "git push origin a; git push origin b").is_some());
    policy
        .allowed
        .push(policy.declared("outbound").unwrap().action);
    assert_eq!(policy.declared("Outbound"), None);
}

#[test]
fn no_depth_hides_a_command() {
    let nestings = [
        ("eval ", ""),
        ("( ", " )"),
        ("echo \"$(", ")\""),
        ("if true; then ", "; fi"),
        ("cat <(", ")"),
        ("ssh localhost ", ""),
    ];
    for (open, close) in nestings {
        let nested = |command, n| format!("{}{command}{}", open.repeat(n), close.repeat(n));
        for depth in 0..40 {
            let command = nested("git push -f", depth);
            assert!(Policy::default().command(&command).is_some(), "{command}");
        }
        assert!(!Calls::of(&nested("ls", 5)).too_deep, "{open}");
    }
}
