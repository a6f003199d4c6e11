//! What holds for every contract: values come back as written, and nothing else moves.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;
use crate::base::text;

/// Pieces that mean something somewhere in a contract.
const PIECES: [&str; 44] = [
    " ",
    " ",
    "\n",
    "\n  ",
    "\r\n",
    "a",
    "한",
    "1",
    "none",
    "`",
    "``",
    "\"",
    "“",
    "”",
    "\\",
    " · ",
    ",",
    ";",
    ":",
    "(",
    ")",
    "{",
    "*",
    "**",
    "-",
    "- ",
    "# ",
    "\n## Tasks\n",
    "[x] ",
    "C1",
    "C2. ",
    "×2",
    "tried:",
    " reflection: ",
    "paths: ",
    "path: ",
    "allow: ",
    "wall: ",
    "<!--",
    "\n```",
    "src/",
    ".",
    "\t",
    "—",
];

fn awkward() -> impl Strategy<Value = String> + Clone {
    vec(select(&PIECES[..]), 1..7).prop_map(|pieces| pieces.concat())
}

fn line() -> impl Strategy<Value = String> + Clone {
    awkward()
        .prop_map(|any| text::line(&any, 200))
        .prop_filter("empty", |line| !line.is_empty())
}

fn some_of(names: &[&str]) -> impl Strategy<Value = Vec<String>> + use<> {
    let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
    subsequence(names.clone(), 0..=names.len()).prop_shuffle()
}

fn checks() -> impl Strategy<Value = Vec<Check>> {
    let text = prop_oneof![Just("make docs".to_owned()), awkward()];
    (some_of(&["C1", "C2", "C3", "C4", "K10"]), vec(text, 5))
        .prop_map(|(ids, texts)| {
            ids.iter()
                .zip(texts)
                .map(|(id, text)| Check::typed(id, &text))
                .collect::<Vec<_>>()
        })
        .prop_filter("no checks", |checks| !checks.is_empty())
}

const SPECS: [&str; 3] = [
    "",
    "# Title\n\n```py\n  x = 1  \n> quoted",
    "wall: halted\n## Tasks\n- [ ] C9. `true`\n<!--\n<<<<<<< ours",
];

prop_compose! {
    fn scope()(
        notes in vec(line(), 0..3),
        paths in prop_oneof![some_of(&["src/**", "tests/**", "docs"]), vec(awkward(), 0..3)],
        protect in vec(awkward(), 0..3),
        classes in some_of(&["deploy", "secrets", "db reset", "none"]),
        patterns in vec(awkward(), 0..3),
        allowed in vec(awkward(), 0..3),
    ) -> Scope {
        Scope { notes, paths, protect, safety: Policy { classes, patterns, allowed } }
    }
}

prop_compose! {
    fn terms()(
        (goal, started) in (line(), option::of(line())),
        (cap, per_task, collect, hold) in any::<(u32, bool, bool, bool)>(),
        (tokens, usd, time, turns) in any::<(Option<u64>, Option<u32>, Option<u32>, Option<u32>)>(),
        review in option::of(select(&[Severity::Minor, Severity::Critical][..])),
        polish in option::of((any::<bool>(), vec(line(), 0..3))),
        (task_list, charter) in (option::of(line()), option::of(line())),
        checks in checks(),
        scope in scope(),
        tasks in option::of(some_of(&["parse-weeks", "fix-weeks", "001-a", "v1.2_b"])),
        (decisions, deferred, spec) in (vec(line(), 0..3), vec(line(), 0..3), select(&SPECS[..])),
    ) -> Terms {
        Terms {
            goal, started, cap, review, task_list, charter, checks, scope, tasks, decisions, deferred,
            list_reading: if collect { ListReading::Structured } else { ListReading::Flat },
            spec: spec.to_owned(),
            progress_rounds: turns,
            task_order: if per_task { TaskOrder::Listed } else { TaskOrder::Forge },
            cap_per: if per_task { CapPer::Task } else { CapPer::Loop },
            on_block: if collect { OnBlock::Collect } else { OnBlock::Halt },
            doubts: if hold { OnDoubt::Hold } else { OnDoubt::Report },
            budget: Budget { tokens, turns, usd: usd.map(dollars), time: time.map(seconds) },
            polish: polish.map(|(report_only, paths)| Polish { report_only, paths }),
        }
    }
}

fn dollars(units: u32) -> f64 {
    f64::from(units) / 10_000.0
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

prop_compose! {
    fn entry()(
        standing in select(&[Standing::Pass, Standing::Fail, Standing::NotRun][..]),
        (stalls, regressed) in (0..3_u32, 0..3_u32),
        evidence in option::of(line()),
        tried in vec(prop_oneof![Just("fix-weeks".to_owned()), line()], 0..3),
        reflection in prop_oneof![Just(Some("try ordinals".to_owned())), option::of(line())],
    ) -> Entry {
        let stalls = stalls.min(tried.len() as u32);
        Entry { id: String::new(), standing, stalls, regressed, evidence, tried, reflection }
    }
}

prop_compose! {
    fn values()(
        terms in terms(),
        round in any::<u32>(),
        wall in option::of(awkward()),
        spent in any::<Option<(u32, u32, Option<u64>, Option<u32>)>>(),
        ticked in some_of(&["C1", "C2", "K10"]),
        ids in some_of(&["C1", "C2", "C3", "K10", "fix-weeks", "c1-c2"]),
        entries in vec(entry(), 6),
    ) -> (Terms, Progress) {
        let progress = Progress {
            round,
            wall: wall.map(|detail| WallLine::new(WallKind::Fork, &detail)),
            spent: spent.map(|(turns, time, tokens, usd)| Spent { turns, tokens, time: seconds(time), usd: usd.map(dollars) }),
            ticked: ticked.into_iter().filter(|id| terms.check(id).is_some()).collect(),
            ledger: ids.into_iter().zip(entries).map(|(id, entry)| Entry { id, ..entry }).collect(),
        };
        (terms, progress)
    }
}

#[track_caller]
fn round_trip(contract: &Contract, (terms, progress): &(Terms, Progress)) -> Contract {
    let text = contract.rewritten(terms, progress);
    let again = Contract::parse(&text).unwrap_or_else(|fault| panic!("{fault:?} in\n{text}"));
    assert_eq!(
        (again.terms(), again.progress()),
        (terms, progress),
        "\n{text}"
    );
    assert_eq!(again.rewritten(terms, progress), text);
    again
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_is_read_back(first in values(), second in values()) {
        let composed = parsed(&Contract::compose(&first.0));
        prop_assert_eq!(composed.terms(), &first.0);
        for start in [composed, parsed(FOREIGN), parsed(WINDOWS)] {
            round_trip(&round_trip(&start, &first), &second);
        }
    }

    #[test]
    fn prose_and_line_endings_outlive_any_edit((terms, progress) in values()) {
        let text = parsed(&FOREIGN.replace('\n', "\r\n")).rewritten(&terms, &progress);
        prop_assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
        for kept in ["budget-spent: 0 ·", "yet,\r\n      and this runs on", "Why: the old", "Run everything", "- (filled in", "## Notes\r\nMine.\r\n"] {
            prop_assert!(text.contains(kept), "{kept} is gone from\n{text}");
        }
    }

    #[test]
    fn any_text_is_refused_or_kept_byte_for_byte(
        damage in vec((0..FOREIGN.len(), 0..12_usize, awkward()), 0..6),
        bytes in vec(any::<u8>(), 0..200),
    ) {
        let mut text = FOREIGN.to_owned();
        for (at, length, junk) in damage {
            let range = text.floor_char_boundary(at)..text.floor_char_boundary(at + length);
            text.replace_range(range, &junk);
        }
        let noise = String::from_utf8_lossy(&bytes);
        for text in [format!("{text}{noise}"), text, noise.into_owned()] {
            if let Ok(contract) = Contract::parse(&text) {
                prop_assert_eq!(&contract.rewritten(contract.terms(), contract.progress()), &text);
                let ledger = vec![Entry { id: "C1".into(), standing: Standing::Pass, ..Entry::default() }];
                let wall = Some(WallLine::new(WallKind::Halted, "x"));
                round_trip(&contract, &(contract.terms().clone(), Progress { wall, ledger, ..contract.progress().clone() }));
            }
        }
    }
}
