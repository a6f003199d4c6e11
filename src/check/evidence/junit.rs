//! Reads the test cases of a JUnit XML report, in any runner's dialect.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::check::TestOutcome;

#[derive(Debug, PartialEq, Eq)]
pub struct Case {
    /// The names of the `testsuite` elements around it, outermost first.
    pub suites: Vec<String>,
    pub class: String,
    pub name: String,
    pub file: Option<String>,
    pub outcome: TestOutcome,
}

/// Every `testcase`, inside a suite or not, up to the first fault in the XML.
pub fn cases(xml: &str) -> Vec<Case> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut suites, mut open, mut cases) = (Vec::new(), None, Vec::new());
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => match (tag.local_name().as_ref(), &mut open) {
                ("testsuite", _) => suites.push(attribute(&tag, "name").unwrap_or_default()),
                ("testcase", _) => open = Some(Case::new(&tag, &suites)),
                (_, Some(case)) => case.outcome = outcome(case.outcome, &tag),
                _ => {}
            },
            Ok(Event::End(tag)) => match tag.local_name().as_ref() {
                "testsuite" => drop(suites.pop()),
                "testcase" => cases.extend(open.take()),
                _ => {}
            },
            Ok(Event::Eof) | Err(_) => return cases,
            Ok(_) => {}
        }
    }
}

impl Case {
    fn new(tag: &BytesStart<'_>, suites: &[String]) -> Self {
        /// Real suites nest a few deep. A bound keeps a malformed report from squaring its size.
        const MOST_DEPTH: usize = 16;
        Self {
            suites: suites.iter().take(MOST_DEPTH).cloned().collect(),
            class: attribute(tag, "classname").unwrap_or_default(),
            name: attribute(tag, "name").unwrap_or_default(),
            file: attribute(tag, "file"),
            // GoogleTest and CTest say it in an attribute.
            outcome: match attribute(tag, "status").as_deref() {
                Some("notrun" | "disabled") => TestOutcome::Skipped,
                _ => TestOutcome::Passed,
            },
        }
    }
}

/// What an element inside a case makes of its outcome so far.
fn outcome(so_far: TestOutcome, tag: &BytesStart<'_>) -> TestOutcome {
    match (tag.local_name().as_ref(), so_far) {
        ("skipped", _) => match attribute(tag, "type").as_deref() {
            Some("pytest.xfail" | "todo") => TestOutcome::ExpectedFailure,
            _ if so_far == TestOutcome::Failed => so_far,
            _ => TestOutcome::Skipped,
        },
        (_, TestOutcome::ExpectedFailure) => so_far,
        ("failure" | "error", _) => TestOutcome::Failed,
        ("flakyFailure" | "flakyError", TestOutcome::Passed) => TestOutcome::Flaky,
        _ => so_far,
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag.try_get_attribute(name).ok()??;
    let value = found.normalized_value(quick_xml::XmlVersion::Implicit1_0);
    Some(crate::base::text::clip(&value.ok()?, 1000))
}
