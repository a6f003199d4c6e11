//! Finds the commands that a text says to run, as against those that it forbids or only talks of.

use super::{data, files, network, tools};
use crate::base::markdown;
use crate::shell::among;

const FORBIDS: &str = "not never don't dont avoid avoids avoiding without no nor cannot can't won't \
    shouldn't mustn't rather refuse refuses reject rejects block blocks prevent prevents forbid skip";
/// After a command: "… is not needed", and the same in Korean.
const FORBIDS_AFTER: [&str; 9] = [
    "is not",
    "isn't",
    "must not",
    "must never",
    "is forbidden",
    "is refused",
    "않",
    "하지 마",
    "금지",
];
const DESCRIBES: &str = "document documents mention mentions describe describes explain explains note \
    warn mock stub assert replace grep search";
const EDITS: &str = "add edit fix update write create remove delete rename read change move refactor \
    implement extend review inspect test parse handle support detect";
const RUNS: &str = "run rerun re-run execute invoke $";
const MEANS: &str = "with via using running and";
/// Programs that are also everyday words, so that bare they count only after "run".
const EVERYDAY: &str = "make just task mail cap cast op security ssh http https passwd vault stripe \
    vercel sendmail python node bash cat migrate";
const ENDS_COMMAND: &str =
    "to and so in on for if when after before because from against at the which that once";
/// A bare command is read this far.
const MOST_WORDS: usize = 40;

#[derive(Clone, Copy)]
enum Token<'a> {
    Word(&'a str),
    Code(&'a str),
}

/// `is_own` tells the programs of the contract's own patterns.
pub fn commands(text: &str, is_own: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut found = Vec::new();
    // Between fences all is code.
    for (at, part) in text.split("```").enumerate() {
        if at % 2 == 1 {
            found.push(part.to_owned());
            continue;
        }
        for line in part.lines() {
            let tokens = tokens(line);
            for clause in tokens.chunk_by(|one, next| !breaks(*one, *next)) {
                found.extend(in_clause(clause, is_own));
            }
        }
    }
    found
}

fn tokens(line: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    let mut spans = true;
    while !rest.is_empty() {
        let span = spans.then(|| markdown::leading_span(rest)).flatten();
        spans &= span.is_some() || !rest.starts_with('`');
        let end = rest.find(|c: char| c.is_whitespace() || (spans && c == '`'));
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        let (token, after) = span.map_or((Token::Word(word), after), |(code, after)| {
            (Token::Code(code), after)
        });
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

fn breaks(one: Token<'_>, next: Token<'_>) -> bool {
    let Token::Word(word) = one else {
        return among("then but", &next.plain());
    };
    let stops = word.ends_with(['.', ';', '!', '?']) && !among("e.g. i.e. ./...", word);
    stops
        || among("then but", &next.plain())
        || ((word.ends_with(',') || word == "and") && among(RUNS, &next.plain()))
}

fn in_clause(clause: &[Token<'_>], is_own: &dyn Fn(&str) -> bool) -> Vec<String> {
    let plain: Vec<_> = clause.iter().map(|token| token.plain()).collect();
    let whole = plain.join(" ");
    if FORBIDS_AFTER.iter().any(|phrase| whole.contains(phrase)) && !whole.starts_with("run ")
        || whole.contains(" the readme")
    {
        return Vec::new();
    }
    let is_filler = |word: &String| {
        !word.contains(char::is_alphabetic)
            || among(
                "then but first next finally also now s",
                word.trim_end_matches(char::is_numeric),
            )
    };
    let start = clause
        .iter()
        .zip(&plain)
        .position(|(token, word)| matches!(token, Token::Code(_)) || !is_filler(word));
    let start = start.unwrap_or(0);
    let edits = among(EDITS, &plain[start]);
    let mut found = Vec::new();
    for (at, token) in clause.iter().enumerate().skip(start) {
        let before = |back: usize| at.checked_sub(back).map_or("", |at| plain[at].as_str());
        if among(FORBIDS, before(1))
            || among(DESCRIBES, before(1))
            || (before(2), before(1)) == ("instead", "of")
        {
            break;
        }
        // "Add a step to run x" is about writing it down.
        let told = among(RUNS, before(1)) && !(edits && before(2) == "to");
        let introduced =
            at > 0 && matches!(clause[at - 1], Token::Word(word) if word.ends_with(':'));
        let cued = told || at == start || among(MEANS, before(1)) || (introduced && !edits);
        match *token {
            Token::Code(code) if told || (code.contains(' ') && (cued || !edits)) => {
                found.push(code.to_owned())
            }
            Token::Code(code) if cued && code.starts_with("./") => found.push(code.to_owned()),
            Token::Word(word)
                if told || (cued && (is_own(word) || starts_command(word, &clause[at..]))) =>
            {
                found.push(bare(&clause[at..]));
            }
            _ => {}
        }
    }
    found
}

fn starts_command(word: &str, rest: &[Token<'_>]) -> bool {
    let word = word.trim_start_matches(['"', '\'', '(']);
    let lists = [
        network::PROGRAMS,
        files::PROGRAMS,
        data::CLIENTS,
        data::DUMPERS,
        data::MIGRATORS,
        "git sudo npx cd",
    ];
    let known = tools::knows(word) || lists.iter().any(|list| among(list, word));
    let shell_like = |token: &Token<'_>| matches!(token, Token::Word(it) if it.starts_with(['-', '~']) || it.contains('@'));
    match among(EVERYDAY, word) {
        true => (word == "make" && rest.len() == 2) || rest.iter().take(3).any(shell_like),
        false => known || word.starts_with("./") || word.contains('='),
    }
}

/// The words up to where the sentence goes on in English.
fn bare(tokens: &[Token<'_>]) -> String {
    let mut command = String::new();
    for token in tokens.iter().take(MOST_WORDS) {
        let quoted = command.matches(['"', '\'']).count() % 2 == 1;
        match token {
            Token::Word(word)
                if quoted || !(among(ENDS_COMMAND, word) || command.ends_with(", ")) =>
            {
                command.extend([word, " "])
            }
            _ => break,
        }
    }
    let command = command.trim_end_matches([' ', ',', ';', ':', ')']);
    let command = command
        .strip_suffix('.')
        .filter(|it| !it.ends_with([' ', '.']))
        .unwrap_or(command);
    match command.strip_prefix(['"', '\'']) {
        Some(quoted) => quoted
            .split(['"', '\''])
            .next()
            .unwrap_or(quoted)
            .to_owned(),
        None => command.to_owned(),
    }
}

impl Token<'_> {
    /// A word in lower case, without the punctuation around it; nothing for code.
    fn plain(self) -> String {
        match self {
            Self::Word(word) => word
                .trim_matches([',', '.', ':', ';', '(', ')', '*', '"'])
                .replace('’', "'")
                .to_lowercase(),
            Self::Code(_) => String::new(),
        }
    }
}
