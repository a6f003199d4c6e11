//! Finds the reply in what an agent handed over.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::base::{file, limits, text};

pub const FILE: &str = "reply.json";
/// A file that is over the limit for a reply is still searched for `blocked`, up to this size.
pub const SEARCHED_BYTES: usize = 16 * 1024 * 1024;

/// A read-only or sandboxed agent cannot write a file of ours. A fence would read as an edit
/// to aider.
pub const IN_MESSAGE: &str = "Hand over your reply by ending your final message with it: \
    one JSON object, starting on a line of its own, with no code fence around it and nothing \
    after it. Do not write it to a file.";

pub fn in_file(path: &Path) -> String {
    let path = path.display();
    format!("Hand over your reply by writing it, as one JSON object, to the file {path}")
}

pub fn read(path: &Path) -> Option<Result<Value, String>> {
    match file::read_text(path, limits::REPLY_BYTES) {
        Err(error) => Some(blocked_in_file(path).ok_or(error.message)),
        Ok(text) => {
            let text = text.filter(|text| !text.trim().is_empty())?;
            Some(find(&text).unwrap_or_else(|| Err("the reply holds no JSON object".to_owned())))
        }
    }
}

/// The reply in a file that is too large or is not UTF-8, if it says `blocked`.
fn blocked_in_file(path: &Path) -> Option<Value> {
    let found = fs::metadata(path).ok();
    found.filter(|it| it.is_file() && it.len() <= SEARCHED_BYTES as u64)?;
    // Without its zero bytes, the ASCII in UTF-16 can be read.
    let text = String::from_utf8_lossy(&fs::read(path).ok()?).replace('\0', "");
    find(&text)?.ok().filter(|it| !it["blocked"].is_null())
}

/// The reply is the last object. If that one is broken, so is the reply: an earlier object, or
/// one inside it, would be taken for something that it is not. Only `blocked` is recovered from
/// a broken reply, since the loop must not go on as if it had not been said.
pub fn find(text: &str) -> Option<Result<Value, String>> {
    static BLOCKED_OBJECT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r#"(?i)\bblocked["'”]?\s*:\s*\{\s*["'“]?(kind|reason|proposal)["'”]?\s*:"#)
    });
    static BLOCKED_KEY: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(
            r#"(?i)(["'“]|[{,]\s*)blocked["'”]?\s*:\s*(true|\[?\s*\{?\s*["'“]\w|\{?\s*$)"#,
        )
    });
    let text = text::without_bom(text);
    let object = last_object(text);
    let start = object.as_ref().map_or(0, |object| object.start);
    let reply = object.map(|object| parse(&text[object]));
    // Most replies need not wait for the patterns, nor keep them in memory.
    if !text.to_ascii_lowercase().contains("blocked") {
        return reply;
    }
    let last_said = || BLOCKED_OBJECT.find_iter(text).last();
    let said = match &reply {
        Some(Ok(reply)) if reply.get("blocked").is_some() => None,
        // What came before a sound reply was a draft, or a quotation.
        Some(Ok(reply)) if reply.get("summary").or(reply.get("verify")).is_some() => {
            last_said().filter(|said| said.end() > start)
        }
        Some(Err(_)) => BLOCKED_KEY.find_at(text, start).or_else(last_said),
        _ => last_said(),
    };
    let Some(said) = said else { return reply };
    let mut reply = reply.and_then(Result::ok).unwrap_or_default();
    reply["blocked"] = recover_blocked(&text[said.start()..]);
    Some(Ok(reply))
}

fn parse(object: &str) -> Result<Value, String> {
    if object.len() > limits::REPLY_BYTES {
        return Err(format!(
            "the reply is {}",
            limits::over(limits::REPLY_BYTES)
        ));
    }
    serde_json::from_str(object).map_err(|fault| format!("the reply is not JSON: {fault}"))
}

/// The fields of the `blocked` that this text starts with, as far as they can be made out.
fn recover_blocked(text: &str) -> Value {
    let field = |name: &str| {
        let value =
            r#"["'”]?\s*:\s*["'“]?(.*?)(?:["'”]\s*[,}]|[,\s]\s*["'“]?\w+["'”]?:\s*["'“]|$)"#;
        let found = text::pattern(&format!(r"(?is)\b{name}{value}")).captures(text)?;
        Some(text::line(&found[1], 1000))
    };
    let reason = field("reason").unwrap_or_else(|| text::line(text, 1000));
    let kind = field("kind").or_else(|| field("blocked"));
    json!({"kind": kind, "reason": reason, "proposal": field("proposal")})
}

/// The last object that starts a line, else the last one anywhere.
fn last_object(text: &str) -> Option<Range<usize>> {
    let starts_a_line = |at: usize| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    };
    let (mut best, mut from) = (None, 0);
    while let Some(start) = text[from..].find('{').map(|at| from + at) {
        from = start + 1;
        let leads = starts_a_line(start);
        let next = text[from..].trim_start().chars().next();
        if next == Some('"') || (next == Some('}') && leads) {
            from = start + object_length(&text[start..]);
            if leads || !matches!(best, Some((true, _))) {
                best = Some((leads, start..from));
            }
        }
    }
    best.map(|(_, object)| object)
}

/// Up to the brace that closes the first one, or all of the text.
fn object_length(text: &str) -> usize {
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            // No JSON string spans lines, so a stray quote in prose spoils only its own.
            b'\n' => quoted = false,
            b'{' if !quoted => depth += 1,
            b'}' if !quoted && depth == 1 => return at + 1,
            b'}' if !quoted => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_found_however_it_is_wrapped() {
        let reply = "{\"a\": {\"b\": \"} \\\" {\"}}";
        for text in [
            reply.to_owned(),
            format!("\u{feff}{reply}\r\n"),
            format!("Here it is: {reply} I hope that helps."),
            format!("In `fn f() {{}}`:\n```json\n{reply}\n```\nNot {{\"a\": 1}}, then."),
            format!("The old config was\n{{\"x\": 1}}\nand my reply is\n  {reply}"),
        ] {
            assert_eq!(
                find(&text),
                Some(Ok(json!({"a": {"b": "} \" {"}}))),
                "{text}"
            );
        }
    }

    #[test]
    fn prose_and_code_are_no_reply() {
        assert_eq!(find("I changed `if x { y }` to `match x {}`."), None);
    }

    #[test]
    fn a_broken_reply_is_not_mistaken_for_its_parts() {
        for text in [
            "{\"plans\": [\n{\"title\": \"a\"},\n]}",
            "{\"a\":\n{\"b\": 1}",
        ] {
            assert!(find(text).unwrap().unwrap_err().contains("not JSON"));
        }
    }

    #[test]
    fn blocked_is_recovered_from_a_reply_that_cannot_be_used() {
        let fields = r#""kind": "safety", "reason": "drops it""#;
        let long = "x".repeat(limits::REPLY_BYTES);
        for text in [
            format!(r#"{{"blocked": {{{fields}}},}}"#),
            format!(r#"{{"blocked": {{{fields}}}"#),
            format!(r#""blocked": {{{fields}}}"#),
            format!(r#"{{"summary": "a "b", "blocked": {{{fields}}}}}"#),
            format!(r#"{{"summary": "a"}}, "blocked": {{{fields}}}}}"#),
            format!(r#"{{"summary": "{long}", "blocked": {{{fields}}}}}"#),
            format!(r#"{{"reply": {{"blocked": {{{fields}}}}}}}"#),
            format!(r#"{{"blocked": true, {fields},}}"#),
            format!("{{\"blocked\": {{{fields}}}}}\n{{\"usage\": {{\"tokens\": 1}}}}"),
            "{'blocked': {'reason': 'drops it', 'kind': 'safety'}}".to_owned(),
            "{blocked: {kind: safety, reason: \"drops it\"}}".to_owned(),
            "{“blocked”: {“kind”: “safety”, “reason”: “drops it”}}".to_owned(),
            r#"{"blocked": {"kind": "safety", "reason": "drops it"#.to_owned(),
        ] {
            let blocked = json!({"kind": "safety", "reason": "drops it", "proposal": null});
            let shown = text::line(&text, 100);
            assert_eq!(find(&text).unwrap().unwrap()["blocked"], blocked, "{shown}");
        }
    }

    #[test]
    fn the_mere_word_blocks_nothing() {
        for text in [
            "Requests are no longer blocked: {id} is escaped now.",
            r#"{"summary": "users can be blocked: see the docs",}"#,
            r#"{"summary": "done", "blocked": null,}"#,
            r#"{"summary": "done", "blocked": false,}"#,
            r#"{"summary": "reads {\"blocked\": {\"kind\": 1}}"}"#,
            "Not {\"blocked\": {\"kind\": \"fork\"}} after all.\n{\"summary\": \"done\"}",
        ] {
            let reply = find(text).and_then(Result::ok).unwrap_or_default();
            assert_eq!(reply["blocked"], Value::Null, "{text}");
        }
    }

    #[test]
    fn a_reply_past_the_limit_is_refused() {
        let text = format!("{{\"a\": \"{}\"}}", "x".repeat(limits::REPLY_BYTES));
        assert!(find(&text).unwrap().unwrap_err().contains("256 KiB"));
    }
}
