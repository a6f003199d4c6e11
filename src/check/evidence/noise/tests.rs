use crate::check::evidence::tests::judge;

fn signature(output: &str) -> String {
    judge("", 1, output, "").signature
}

#[test]
fn noise_leaves_the_signature_alone() {
    for (one, other) in [
        ("\x1b[31mbad\x1b[0m\r\n", "bad\n"),
        ("a\nb\n", "b\na\n"),
        (
            "==== 1 failed in 9.91s ====",
            "=== 1 failed in 70.2s (0:01:10) ===",
        ),
        ("took 950ms", "took 1m3.5s"),
        ("✕ adds (3 ms)", "✕ adds"),
        ("2026-01-31T23:59:59+09:00 x", "2026-02-01T00:00:01+09:00 x"),
        (
            "Sat Jan 31 23:59:59 UTC 2026",
            "Sun Feb  1 00:00:01 UTC 2026",
        ),
        ("at 1790000000", "at 1790000007"),
        ("in /tmp/tmp.a1B2/x", "in /var/folders/zz/T/b"),
        ("<Week at 0x7f3a2c001d90>", "<Week at 0x7f11aa00ffe0>"),
        ("refused 127.0.0.1:40123", "refused 127.0.0.1:51999"),
        (
            "(pid 7) thread 'a' (81) panicked",
            "(pid 9123) thread 'a' (9124) panicked",
        ),
        ("Using --randomly-seed=1", "Using --randomly-seed=77"),
        (
            " --> src/a.rs:9:5\n9 | x\n  | ^",
            "  --> src/a.rs:10:7\n10 | x\n   | ^",
        ),
        ("File \"a.py\", line 3", "File \"a.py\", line 41"),
        ("/tmp/project/a.js:3\n", "/tmp/project/a.js:4\n"),
        ("3:TODO x", "5:TODO x"),
        ("   Compiling a v1.0.0\n    Finished dev\nbad", "bad"),
        ("..F.\n", "F...\n"),
        (
            "a:test: cache miss, executing a13d6babb66727e7\nbad",
            "a:test: cache hit, replaying logs 0c11d2e9f4b7a860\nbad",
        ),
        (
            "Cached:    0 cached, 1 total\n  Time:    277ms",
            "Cached:    1 cached, 1 total\n  Time:    9ms >>> FULL TURBO",
        ),
        ("10%\r55%\rdone\n", "70%\rdone\n"),
    ] {
        assert_eq!(signature(one), signature(other), "{one:?}");
    }
}

#[test]
fn counts_names_and_values_change_the_signature() {
    for (one, other) in [
        ("3 failed in 0.5s", "2 failed in 0.5s"),
        ("FAILED test_5s", "FAILED test_6s"),
        ("left: 52", "left: 53"),
        ("got 0xdeadbeef", "got 0xdeadbeee"),
        ("got 2020-12-31", "got 2021-01-01"),
        ("got 'a b'", "got 'ab'"),
        ("a.rs:3\nb.rs:0\n", "a.rs:2\nb.rs:0\n"),
        ("a.rs:1: unused\na.rs:2: unused\n", "a.rs:1: unused\n"),
        ("no /tmp/project/a", "no /tmp/project/b"),
        ("no src/tmp/a", "no src/tmp/b"),
        ("a 1\nb 2\n", "a 2\nb 1\n"),
        ("..F\n", ".FF\n"),
        ("12 skipped", "13 skipped"),
    ] {
        assert_ne!(signature(one), signature(other), "{one:?}");
    }
    let measured = |output| judge("= 0", 0, output, "").signature;
    assert_ne!(measured("1790000000"), measured("1790000001"));
}
