//! The shape of a command line.

/// Pipelines in the order written.
#[derive(Clone, Debug, Default)]
pub struct Script(pub Vec<Pipeline>);

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub joint: Joint,
    pub negated: bool,
    pub background: bool,
    pub stages: Vec<Stage>,
    /// Where it stands in the text that it was read from.
    pub span: std::ops::Range<usize>,
}

/// What joins a pipeline to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    Then,
    And,
    Or,
}

#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub form: Form,
    /// A simple command's words, or those in the head of a `for` or a `case`.
    pub words: Vec<Word>,
    pub redirects: Vec<Redirect>,
    /// The commands inside a compound one, its conditions included.
    pub body: Script,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Simple,
    Group,
    Subshell,
    /// `if`, `while`, `until` or `case`.
    Branch,
    /// `for` or `select`, with its variable.
    Each(String),
    Function(String),
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub flow: Flow,
    pub word: Word,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Read,
    Write,
    Append,
    /// A here-document or a here-string: the word is the input itself.
    Text,
    /// As in `2>&1`.
    Descriptor,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    /// As written.
    pub raw: String,
    /// Without its quotes. A variable stays as written, and a substitution becomes `$()`.
    pub text: String,
    /// Its value is only known when the command runs.
    pub expands: bool,
    /// The variables that it reads with no default.
    pub reads: Vec<String>,
    pub scripts: Vec<Script>,
}

impl Stage {
    /// Its words from the program on, without the assignments before it.
    pub fn command(&self) -> impl Iterator<Item = &Word> {
        self.words.iter().skip_while(|it| it.assignment().is_some())
    }
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self {
            raw: text.to_owned(),
            text: text.to_owned(),
            ..Self::default()
        }
    }

    /// The name and the value, if it reads `NAME=value`, `NAME+=value` or `NAME[key]=value`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (target, value) = self.text.split_once('=')?;
        let name = target.split('[').next()?.trim_end_matches('+');
        (!name.is_empty() && name_at(name) == name).then_some((name, value))
    }
}

/// The variable name that the text starts with; empty if there is none.
pub fn name_at(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    match text.starts_with(|c: char| c.is_ascii_digit()) {
        true => "",
        false => &text[..end.unwrap_or(text.len())],
    }
}
