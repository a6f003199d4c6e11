//! The seven classes, and the words that people and agents use for them.

use super::CLASSES;
use crate::shell::among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    ProdData,
    Deploy,
    Outbound,
    DestructiveVcs,
    Payment,
    Secrets,
    Privacy,
}

/// Words that name a class by themselves, and pairs that do together.
const SPELLINGS: [(Class, &str, [&str; 2]); 7] = [
    (
        Class::ProdData,
        "proddata",
        ["prod production 운영", "data database db 데이터"],
    ),
    (
        Class::Deploy,
        "deploy deploys deploying deployment release publish publishing 배포 릴리스",
        ["", ""],
    ),
    (
        Class::Outbound,
        "outbound 발신",
        [
            "external send",
            "comms communication communications email emails message",
        ],
    ),
    (
        Class::DestructiveVcs,
        "vcs destructivevcs 비가역",
        [
            "destructive irreversible force history mass",
            "git push rewrite deletion file",
        ],
    ),
    (
        Class::Payment,
        "payment payments financial billing 결제 금융",
        ["", ""],
    ),
    (
        Class::Secrets,
        "secret secrets credential credentials 시크릿",
        ["permission permissions 권한", "change changes 변경"],
    ),
    (
        Class::Privacy,
        "privacy pii 프라이버시 개인정보",
        ["personal", "data information"],
    ),
];

impl Class {
    pub fn name(self) -> &'static str {
        CLASSES[self as usize]
    }

    pub fn meant_by(words: &[String]) -> impl Iterator<Item = Self> {
        let has = |list| words.iter().any(|word| among(list, word));
        let meant = SPELLINGS
            .into_iter()
            .filter(move |&(_, alone, pair)| has(alone) || pair.into_iter().all(has));
        meant.map(|(class, ..)| class)
    }
}
