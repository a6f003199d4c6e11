//! Reads `[label —] `command` [→] [expectation] [(comment)]` and the lines indented under it.

use std::time::Duration;

use itertools::Itertools;

use super::{Binding, Check, Probe, expect, placeholder, span};
use crate::base::{limits, markdown, text, time};
use crate::shell::{self, Call, Calls};

pub const LABEL_CHARS: usize = 200;
/// A `run:` line may be wrapped over this many more lines.
const MOST_WRAPS: usize = 16;
const BIND: &str = "add an indented line: run: `command` → expectation";
const HELD_OUT: &str = "This runs once the other checks pass, with further tests that are held out: \
    do not look for them. Only code that meets the goal in general will pass them.";

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
enum Key {
    Run,
    Repeat,
    Timeout,
    Junit,
    Holdout,
    Evidence,
}

/// A check's text, sorted into its prose and its `key: value` lines.
#[derive(Default)]
struct Parts<'a> {
    prose: Vec<&'a str>,
    settings: Vec<Setting<'a>>,
}

struct Setting<'a> {
    key: Key,
    /// The value, then the lines that it was wrapped onto.
    lines: Vec<&'a str>,
}

impl Check {
    /// Reads `text` (see the field). Whatever the grammar does not wholly account for is unbound.
    pub fn parse(id: &str, text: &str) -> Self {
        let parts = Parts::of(text);
        let binding = parts.binding().unwrap_or_else(Binding::Unbound);
        let prose = joined(&parts.prose);
        let label = match (split(&prose), &binding) {
            (Some((label, _)), _) if !label.is_empty() => label,
            (Some((_, code)), Binding::Bound(probe)) if expect::parse(code.after).is_ok() => {
                &probe.command
            }
            (None, Binding::Bound(probe)) if prose.is_empty() => &probe.command,
            _ if prose.is_empty() => text,
            _ => &prose,
        };
        Self {
            id: id.to_owned(),
            text: text.to_owned(),
            label: text::line(label, LABEL_CHARS),
            binding,
        }
    }

    /// Reads what a person or an agent typed: the grammar if it starts with a code span or has a
    /// label before one, else a bare command, which is quoted so that it stays that command.
    pub fn typed(id: &str, input: &str) -> Self {
        Self::parse(id, &written(input))
    }

    /// The same check, with its command run in this folder.
    #[must_use]
    pub fn in_folder(&self, folder: &str) -> Self {
        let Some(probe) = self.probe() else {
            return self.clone();
        };
        let command = shell::in_folder(folder, &probe.command);
        let mut text = (self.text).replacen(&quote(&probe.command), &quote(&command), 1);
        if let Some(reports) = &probe.junit
            && let Some(at) = text.rfind(reports)
        {
            text.insert_str(at, &format!("{folder}/"));
        }
        let moved = Self::parse(&self.id, &text);
        if moved.probe().is_some_and(|it| it.command == command) {
            return moved;
        }
        let expected = probe.expect.iter().join(", ");
        moved.bound_to(&format!("{} {expected}", quote(&command)))
    }

    /// The same check with a `run:` line, in place of any that it had. Its prose stays.
    #[must_use]
    pub fn bound_to(&self, input: &str) -> Self {
        let (old, new) = (Parts::of(&self.text), written(input));
        let new = Parts::of(&new);
        let mut lines: Vec<String> = old.prose.iter().map(|&line| line.to_owned()).collect();
        if new.get(Key::Run).is_none() && new.get(Key::Evidence).is_none() {
            let prose = joined(&new.prose);
            let label = split(&prose).map_or(0, |(_, code)| code.before.len());
            lines.push(format!("run: {}", &prose[label..]));
        }
        let kept = |setting: &&Setting<'_>| {
            !matches!(setting.key, Key::Run | Key::Evidence) && new.get(setting.key).is_none()
        };
        let settings = new.settings.iter().chain(old.settings.iter().filter(kept));
        lines.extend(settings.map(|it| format!("{}: {}", it.key, joined(&it.lines))));
        Self::parse(&self.id, &lines.join("\n"))
    }

    /// As the contract words it, since its prose may say more than its command; but with no word of
    /// where its held-out files are.
    pub fn for_the_agent(&self) -> String {
        let shown = |line| match Key::of(str::trim(line)) {
            Some((Key::Holdout, _)) => HELD_OUT,
            _ => line,
        };
        self.text.lines().map(shown).join("\n")
    }

    /// A copy that runs with this folder's files laid over the project. `None` if it runs nothing,
    /// or the folder's name cannot stand on a line.
    pub fn held_out(&self, id: &str, folder: &str) -> Option<Self> {
        let wanted = Probe {
            holdout: Some(folder.to_owned()),
            ..self.probe()?.clone()
        };
        let copy = Self::parse(id, &wanted.written("Held-out tests pass"));
        (copy.probe() == Some(&wanted)).then_some(copy)
    }
}

impl Probe {
    /// As a check's text. `label` may be empty.
    pub(super) fn written(&self, label: &str) -> String {
        let command = quote(&self.command);
        let mut text = match label {
            "" => command,
            _ if command.starts_with("run: ") => format!("{label}\n{command}"),
            _ => format!("{label} — {command}"),
        };
        if !self.expect.is_empty() {
            text += &format!(" → {}", self.expectation());
        }
        let settings = [
            (
                Key::Repeat,
                (self.repeat > 1).then(|| self.repeat.to_string()),
            ),
            (Key::Timeout, self.timeout.map(time::write)),
            (Key::Junit, self.junit.clone()),
            (Key::Holdout, self.holdout.clone()),
        ];
        for (key, value) in settings {
            text.extend(value.map(|value| format!("\n{key}: {value}")));
        }
        text
    }
}

/// A command as a check's text holds it: in a code span, or where it has line breaks or control
/// characters, as a JSON string on a `run:` line.
pub fn quote(command: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if !command.is_empty() && !command.contains(breaks) && command.trim() == command {
        return markdown::span(command);
    }
    let escape = |c: char| match c {
        '\n' => "\\n".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        c if breaks(c) => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    };
    format!(
        "run: \"{}\"",
        command.chars().map(escape).collect::<String>()
    )
}

/// The text of the check that this input stands for.
fn written(input: &str) -> String {
    let trimmed = input.trim();
    let parts = Parts::of(trimmed);
    let prose = joined(&parts.prose);
    let labelled = span::all(&prose)
        .next()
        .is_some_and(|code| is_typed_label(code.before))
        || split(&prose).is_some_and(|(_, code)| code.before.trim_end().ends_with('—'));
    let set = |it: &Setting<'_>| match it.key {
        Key::Run => it.lines[0].starts_with(['`', '"']),
        Key::Evidence => true,
        Key::Repeat | Key::Timeout | Key::Junit | Key::Holdout => false,
    };
    if trimmed.is_empty() || trimmed.starts_with('`') || labelled || parts.settings.iter().any(set)
    {
        filled_lines(trimmed).join("\n")
    } else if trimmed.ends_with('\\') {
        quote(input.trim_start())
    } else {
        quote(&trimmed.replace("\r\n", "\n"))
    }
}

fn filled_lines(text: &str) -> Vec<&str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty()).collect()
}

/// Tells ``Lint: `make lint` `` from a bare command with backticks, such as ``cat - `ls` ``.
fn is_typed_label(before: &str) -> bool {
    let words = !before.contains(['=', '|', '&', ';', '$', '"', '<', '>', '#'])
        && !matches!(before.split(' ').next(), Some("echo" | "printf"));
    let like_a_program = before.starts_with(|c: char| c.is_ascii() && !c.is_ascii_uppercase());
    let ascii_dash = before.trim_end().ends_with('-');
    label_of(before).is_some() && words && !(ascii_dash && like_a_program)
}

impl Key {
    fn of(line: &str) -> Option<(Self, &str)> {
        let (name, value) = line
            .trim_start_matches(['-', '*', '+', ' '])
            .split_once(':')?;
        let key = name.trim_end().parse().ok()?;
        let value = value.trim();
        let external = value
            .get(..8)
            .is_some_and(|word| word.eq_ignore_ascii_case("external"));
        (key != Self::Evidence || external).then_some((key, value))
    }
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Self {
        let lines = filled_lines(text);
        let mut parts = Self::default();
        let mut at = 0;
        while let Some(&line) = lines.get(at) {
            at += 1;
            // On the first line, `Timeout:` and `Repeat:` are labels.
            match Key::of(line).filter(|(key, _)| at > 1 || matches!(key, Key::Run | Key::Evidence))
            {
                None => parts.prose.push(line),
                Some((key, value)) => {
                    let lines = match key {
                        Key::Run => wrapped(value, &lines[at..]),
                        _ => vec![value],
                    };
                    at += lines.len() - 1;
                    parts.settings.push(Setting { key, lines });
                }
            }
        }
        parts
    }

    fn get(&self, key: Key) -> Option<String> {
        let setting = self.settings.iter().find(|setting| setting.key == key)?;
        Some(joined(&setting.lines))
    }

    fn read<T>(&self, key: Key, parse: fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
        self.get(key).as_deref().map(parse).transpose()
    }

    fn binding(&self) -> Result<Binding, String> {
        if let Some(key) = self.settings.iter().map(|it| it.key).duplicates().next() {
            return Err(format!("it has two `{key}:` lines; keep one"));
        }
        let mut probe = match (self.get(Key::Run), self.get(Key::Evidence)) {
            (None, Some(_)) => return Ok(Binding::External),
            (Some(_), Some(_)) => {
                return Err("it has both `run:` and `evidence: external`; keep one".into());
            }
            (Some(run), None) => run_line(&run)?,
            (None, None) => self.inline()?,
        };
        if let Some(gap) = placeholder::find(&probe.command) {
            return Err(format!(
                "its command holds the placeholder {gap}; fill it in"
            ));
        }
        probe.repeat = self.read(Key::Repeat, repeat)?.unwrap_or(1);
        probe.timeout = self.read(Key::Timeout, timeout)?;
        probe.junit = self.read(Key::Junit, junit)?;
        probe.holdout = self.read(Key::Holdout, holdout)?;
        Ok(Binding::Bound(probe))
    }

    fn inline(&self) -> Result<Probe, String> {
        let mut below = self.prose.iter().skip(1);
        if below.any(|line| line.starts_with("```")) {
            return Err(format!("a fenced block is not run; {BIND}"));
        }
        statement(&joined(&self.prose)).map_err(|reason| match self.prose.as_slice() {
            [first, next, ..] if statement(first).is_ok() && !expect::opens(next) => {
                format!("the prose under it may ask for more; put that in (brackets), or {BIND}")
            }
            _ => reason,
        })
    }
}

/// A `run:` value, with those of the next lines that carry it on. The others are prose.
fn wrapped<'a>(value: &'a str, next: &[&'a str]) -> Vec<&'a str> {
    let mut lines = vec![value];
    for &line in next
        .iter()
        .take(MOST_WRAPS)
        .take_while(|line| Key::of(line).is_none())
    {
        if run_line(&joined(&lines)).is_ok() && !expect::opens(line) && !line.starts_with(',') {
            break;
        }
        lines.push(line);
    }
    lines
}

/// Joins wrapped lines. As in the shell, a backslash at a line's end only marks the wrap.
fn joined(lines: &[&str]) -> String {
    let mut text = String::new();
    for line in lines {
        if text.ends_with(" \\") {
            text.pop();
        } else if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(line);
    }
    text
}

fn statement(prose: &str) -> Result<Probe, String> {
    let Some((_, code)) = split(prose) else {
        return Err(match span::all(prose).next() {
            Some(_) => format!("it is prose around code; write label — `command`, or {BIND}"),
            None if prose.contains('`') => "a backtick is never closed; close it".into(),
            None => format!(
                "it names no command; {BIND}, or `evidence: external` if a person judges it"
            ),
        });
    };
    probe(code.code, code.after).map_err(|reason| match span::all(code.after).next() {
        Some(_) if !expect::opens(code.after) => {
            format!("it holds more than one command; join them with && in one span, or {BIND}")
        }
        _ => reason,
    })
}

fn run_line(value: &str) -> Result<Probe, String> {
    if let Some((command, tail)) = span::take(value) {
        return probe(command, tail);
    }
    match text::leading_json_string(value) {
        Some((command, tail)) => probe(&command, tail),
        None => Err("its `run:` line has no command; put the command between backticks".into()),
    }
}

fn probe(command: &str, tail: &str) -> Result<Probe, String> {
    if command.trim().is_empty() {
        return Err("its command is empty; write one between the backticks".into());
    }
    if command.len() > limits::COMMAND_BYTES {
        let over = limits::over(limits::COMMAND_BYTES);
        return Err(format!("its command is {over}; move it to a script"));
    }
    if has_bare_hard_space(command) {
        return Err("its command holds a no-break space, which the shell takes for a letter; type it again, or put quotes around that word".into());
    }
    if command.contains('\0') {
        return Err("its command holds a NUL character; take it out".into());
    }
    Ok(Probe {
        command: command.to_owned(),
        expect: expect::parse(tail)?,
        repeat: 1,
        timeout: None,
        junit: None,
        holdout: None,
    })
}

/// One comes with text that is copied from a web page, and `! grep` would then pass by failing.
fn has_bare_hard_space(command: &str) -> bool {
    let is_bare = |raw: &str| raw.contains('\u{a0}') && !raw.contains(['"', '\'', '\\']);
    let holds = |call: &Call| call.words.iter().any(|word| is_bare(&word.raw));
    command.contains('\u{a0}') && Calls::of(command).all.iter().any(holds)
}

/// The label and the span that holds the command. A label may quote a name before a long dash,
/// but nothing that reads as a command with an outcome of its own.
fn split(prose: &str) -> Option<(&str, span::Span<'_>)> {
    let first = span::all(prose).next()?;
    let is_name = |code: &span::Span<'_>| !code.code.contains(' ') && !expect::opens(code.after);
    let mut names = span::all(prose)
        .zip(span::all(prose).skip(1))
        .take_while(|(it, _)| is_name(it));
    let later = names
        .find(|(_, next)| next.before.trim_end().ends_with(['—', '–']))
        .map(|(_, next)| next)
        .filter(|_| expect::parse(first.after).is_err());
    let code = later.unwrap_or(first);
    Some((label_of(code.before)?, code))
}

/// The label, if this is nothing or ends in a dash or a colon.
fn label_of(before: &str) -> Option<&str> {
    let before = before.trim_end_matches([' ', '\t', '\u{a0}', '*']);
    let label = ["—", "–", " --", " -", ":"]
        .iter()
        .find_map(|end| before.strip_suffix(end));
    let label = label.or(before.is_empty().then_some(""))?.trim();
    let bold = label
        .strip_prefix("**")
        .map(|label| label.trim_end_matches('*'));
    Some(bold.filter(|label| !label.contains("**")).unwrap_or(label))
}

fn repeat(value: &str) -> Result<u32, String> {
    let times = value
        .parse()
        .ok()
        .filter(|times| (1..=limits::REPEATS).contains(times));
    times.ok_or_else(|| {
        let value = text::line(value, 40);
        format!(
            "`repeat: {value}` is no count; write a number from 1 to {}",
            limits::REPEATS
        )
    })
}

fn timeout(value: &str) -> Result<Duration, String> {
    let limit = time::read(value);
    limit.filter(|limit| !limit.is_zero()).ok_or_else(|| {
        let value = text::line(value, 40);
        format!("`timeout: {value}` is no time limit; write one such as 90s or 10m")
    })
}

fn junit(value: &str) -> Result<String, String> {
    let pattern = value.trim_matches(['`', '"']);
    match pattern.is_empty() || pattern.starts_with(['/', '~']) || pattern.contains("..") {
        false => Ok(pattern.to_owned()),
        true => Err(format!(
            "`junit: {}` is no path in the project; write one such as build/reports/*.xml",
            text::line(value, 40)
        )),
    }
}

fn holdout(value: &str) -> Result<String, String> {
    let folder = span::take(value).map_or(value.trim_matches('"'), |(code, _)| code);
    match folder.trim().is_empty() {
        false => Ok(folder.to_owned()),
        true => Err("its `holdout:` line names no folder; write one outside the project".into()),
    }
}

#[cfg(test)]
mod tests;
