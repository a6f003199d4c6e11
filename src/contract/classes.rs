//! The `always-halt action classes:` line. A misreading must never lose protection.

use super::patterns;
use crate::base::{markdown, text};
use crate::shell::safety::CLASSES;

/// How forge spells each of [`CLASSES`], in English and in Korean.
const SPELLINGS: [[&str; 2]; 7] = [
    ["prod-data-mutation-deletion", "prod-데이터-변경-삭제"],
    ["deploy-release-publish", "배포-릴리스-publish"],
    ["outbound-external-comms", "외부-발신-통신"],
    ["irreversible-vcs-file-destruction", "비가역-vcs-파일-파괴"],
    ["financial-payment", "금융-결제"],
    ["secret-permission-change", "시크릿-권한-변경"],
    ["privacy-data-exposure", "프라이버시-데이터-노출"],
];

/// The list narrows the seven only where every item is understood: a known spelling, or the
/// contract's own class in a code span. Any other item is added to all seven.
pub fn read(list: &str) -> Vec<String> {
    if list.eq_ignore_ascii_case("none") {
        return Vec::new();
    }
    let mut unclear = list.is_empty();
    let mut named = Vec::new();
    let mut rest = list;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || is_separator(c));
        if rest.is_empty() {
            break;
        }
        if let Some((own, after)) = markdown::leading_span(rest) {
            named.push(own.to_owned());
            rest = after;
            continue;
        }
        let (item, after) = patterns::first_item(rest, is_separator);
        let name = markdown::keyword(item.split('(').next().unwrap_or(item));
        let known = CLASSES
            .iter()
            .zip(SPELLINGS)
            .find(|(class, forms)| **class == name || forms.contains(&name.as_str()));
        // An unclosed bracket hides the items after it.
        unclear |= known.is_none() || item.matches('(').count() > item.matches(')').count();
        match known {
            Some((class, _)) => named.push((*class).to_owned()),
            None if matches!(
                name.as_str(),
                "" | "all" | "default" | "defaults" | "default-set"
            ) => {}
            None => named.push(item.trim().to_owned()),
        }
        rest = after;
    }
    if unclear {
        named.retain(|class| !CLASSES.contains(&class.as_str()));
        named.splice(..0, CLASSES.map(String::from));
    }
    named
}

pub fn write(classes: &[String]) -> String {
    let spell = |class: &String| match CLASSES.contains(&class.as_str()) {
        true => class.clone(),
        false => patterns::write_one(&text::line(class, usize::MAX)),
    };
    match classes {
        [] => "none".to_owned(),
        _ => classes.iter().map(spell).collect::<Vec<_>>().join(" · "),
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, '·' | '•' | ',' | ';' | '|')
}
