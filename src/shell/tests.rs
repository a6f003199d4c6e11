use super::*;

fn programs(command: &str) -> String {
    let calls = Calls::of(command);
    let names = calls
        .all
        .iter()
        .map(Call::program)
        .filter(|name| !name.is_empty());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_call_is_found_and_nothing_else() {
    for (command, expected) in [
        ("a && b || ! c | d; e & f", "a b c d e f"),
        ("a 'b; c' \"d | e\" f\\;g # h; i", "a"),
        ("a \"$(b `c`)\" <(d) ${x:-$(e)} $((1 + (2)))", "c b d e a"),
        ("X=1 sudo -u me env -i Y=2 timeout -s 9 5 /bin/a b", "a"),
        ("a | xargs -n 1 -I {} b {}", "a b"),
        ("bash -lc 'a; sh -c \"b\"'", "bash a sh b"),
        ("bash -euo pipefail -c a; sh b.sh -c d", "bash a sh"),
        ("bash --rcfile a -O extglob -r -c b", "bash b"),
        ("python3.13 -m a; /bin/python3.9 b", "a python3"),
        ("if a; then b; elif c; then d; else e; fi; f", "a b c d e f"),
        (
            "for x in a $(b); do c; done; while d; do e; done <f",
            "b c d e",
        ),
        (
            "time -p { a; }; time for x in 1; do b; done; time c",
            "a b c",
        ),
        ("for ((i = 0; i < 3; i++)); do a; done", "a"),
        ("case $x in a|b) c;; (*) d;; esac; e", "c d e"),
        ("f() { a; }; function g { b; }; (c; f)", "a b c f"),
        ("[[ a < b && (c) ]] && ((d > 1)) && x=(e f) g", "[[ (( g"),
        ("a <<E <<'F' | b\nc $(d)\nE\n$(e)\nF\nf", "d a b f"),
        ("sh <<E\na\nE\necho b | bash", "sh a echo bash b"),
        ("find . -exec a {} \\; -exec b {} +", "find a b"),
        ("command -v a; ssh -p 2 host b -c", "command ssh b"),
        ("a 2>&1 >out \\\n b", "a"),
    ] {
        assert_eq!(programs(command), expected, "{command}");
    }
}

#[test]
fn a_variable_is_free_unless_the_command_sets_it_or_has_a_default() {
    for (command, expected) in [
        (
            "a $A \"${B}x\" '$C' \\$D ${E:-1} ${#F} $1 $? $RANDOM >$G",
            "A B F G",
        ),
        (
            "A=1; export B=2; read -r C; for D in 1; do x $A $B $C $D; done",
            "",
        ),
        ("A=1 x $A", "A"),
        ("A=1 B=$A bash -c 'x $B $C'", "C"),
        (": ${A:=1}; x $A", ""),
        ("x $A; . ./env; x $B", "A"),
        ("x <<E\n$A\nE\nx <<'E'\n$B\nE", "A"),
        ("awk '{print $NF}' f | grep 'a$' \"b$\"", ""),
    ] {
        assert_eq!(
            Calls::of(command).free_variables().join(" "),
            expected,
            "{command}"
        );
    }
}

#[test]
fn only_programs_that_must_run_are_needed() {
    for (command, expected) in [
        ("! a | b && c", "a b c"),
        ("timeout 5 a | xargs b", "timeout a xargs b"),
        ("command -v a && a", ""),
        ("a && b || c", "a"),
        ("f() { a; }; f; if true; then b; fi", ""),
        ("a; . venv/bin/activate && b", "a"),
        ("PATH=bin:$PATH a", ""),
        ("cargo install x && x", "cargo"),
        ("test -f x || exit 0; a", ""),
        ("npx jest && $CC x", "npx"),
        ("make && ./a && make clean", "make make"),
        ("a && ! ./b | grep -v clean && echo clean", "a ./b grep"),
        ("! ./a && make clean", "./a make"),
        ("make clean all && ./a", "make ./a"),
        ("bash a.sh -c b", "bash"),
        ("./a && cd web && ./b", "./a web/b"),
    ] {
        assert_eq!(
            Calls::of(command).needed_programs().join(" "),
            expected,
            "{command}"
        );
    }
}

#[test]
fn commands_that_cannot_fail_are_known() {
    for command in [
        "true",
        "echo ok",
        "a || true",
        "a; echo $?",
        "a | tail -3",
        "a &",
        "(a || :)",
        "a && echo y || echo n",
        "bash -c 'exit 0'",
        "[ 1 = 1 ]",
        "! false",
        "a; exit 0",
    ] {
        assert!(!Statuses::of(command).nonzero, "{command}");
    }
    for command in [
        "a",
        "a && echo ok",
        "a | grep b",
        "set -o pipefail; a | tail",
        "set -eu; a; echo ok",
        "a || exit 1; echo ok",
        "x=$(a)",
        "cat f",
        "[ $(a) = $(b) ]",
        "a || true; b",
    ] {
        assert!(Statuses::of(command).nonzero, "{command}");
    }
}

#[test]
fn written_files_are_found() {
    for (command, expected) in [
        (
            "a <in >out 2>>err 2>&1 >/dev/null | tee -a log",
            "out err log",
        ),
        (
            "sed -i.bak s/a/b/ f; sed -i '' -e s/a/b/ g; sed -n p h",
            "f g",
        ),
        ("perl -pi -e s/a/b/ f; perl -Mstrict g", "f"),
        (
            "cd a && rm -rf ./b ../c; (cd d; touch e); touch f",
            "a/b c a/d/e a/f",
        ),
        ("cp a b; cp x/c d/; mv e f; cp -t g h", "b d/c e f g/h"),
        ("git -C a rm b; git mv c d; dd if=e of=f", "a/b c d f"),
        ("sudo bash -c 'echo >a'; echo '>b' >$C; cd $D; rm e", "a"),
    ] {
        assert_eq!(written_files(command).join(" "), expected, "{command}");
    }
}

#[test]
fn named_files_are_those_that_exist() {
    let root = tempfile::tempdir().unwrap();
    for file in ["run.sh", "t/a.py", "t/b.py", "t/c.ini", "bash"] {
        crate::base::file::write(&root.path().join(file), "").unwrap();
    }
    let named = |command| named_files(command, root.path()).join(" ");
    assert_eq!(named("bash ./run.sh gone t /etc/passwd"), "run.sh");
    assert_eq!(
        named("cd t && pytest --config=c.ini a.py::test"),
        "t/c.ini t/a.py"
    );
    assert_eq!(named("./run.sh t/*.py"), "run.sh t/a.py t/b.py");
}

#[test]
fn deep_nesting_is_read_flat() {
    for opener in [
        "( ",
        "$(",
        "{ ",
        "if ",
        "\"$(",
        "${a:-",
        "<(",
        "a=(",
        "eval ",
        "x <<E\n$(",
        "f() ",
    ] {
        let found = programs(&format!("{} a; last", opener.repeat(5_000)));
        assert!(opener.len() > 2 || found.contains("last"), "{opener}");
    }
}
