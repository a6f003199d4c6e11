//! Finds the reply in what an agent handed over.

use std::path::Path;

use serde_json::Value;

use crate::base::{file, limits};

pub const FILE: &str = "reply.json";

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
        Err(error) => Some(Err(error.message)),
        Ok(text) => {
            let text = text.filter(|text| !text.trim().is_empty())?;
            Some(find(&text).unwrap_or_else(|| Err("the reply holds no JSON object".to_owned())))
        }
    }
}

/// The last object that starts a line, else the last one anywhere. If that one is broken, so is
/// the reply: an earlier object, or one inside it, would be taken for something that it is not.
pub fn find(text: &str) -> Option<Result<Value, String>> {
    let text = text.trim_start_matches('\u{feff}');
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
                best = Some((leads, &text[start..from]));
            }
        }
    }
    let (_, object) = best?;
    if object.len() > limits::REPLY_BYTES {
        let limit = limits::REPLY_BYTES / 1024;
        return Some(Err(format!("the reply is over the limit of {limit} KiB")));
    }
    Some(serde_json::from_str(object).map_err(|fault| format!("the reply is not JSON: {fault}")))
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
    use serde_json::json;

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
    fn a_reply_past_the_limit_is_refused() {
        let text = format!("{{\"a\": \"{}\"}}", "x".repeat(limits::REPLY_BYTES));
        assert!(find(&text).unwrap().unwrap_err().contains("256 KiB"));
    }
}
