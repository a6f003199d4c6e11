//! Reads bash's syntax. It never fails: what makes no sense is skipped, and bash will say why.

use super::syntax::{Flow, Form, Joint, Pipeline, Redirect, Script, Stage, Word, name_at};

/// Anything nested deeper is read as if it were not nested.
pub const MOST_DEPTH: usize = 24;

pub struct Parser<'a> {
    pub(super) source: &'a str,
    pub(super) at: usize,
    pub(super) depth: usize,
    /// It has reached [`MOST_DEPTH`], and so may have missed a command.
    pub(super) too_deep: bool,
    /// Where the next line starts, once the here-documents of this one are passed.
    resume: Option<usize>,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        Parser::new(source, 0).script("")
    }
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, depth: usize) -> Self {
        Self {
            source,
            at: 0,
            depth,
            too_deep: false,
            resume: None,
        }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        let c = self.rest().chars().next()?;
        self.at += c.len_utf8();
        Some(c)
    }

    /// Whether there is room for one more level.
    pub(super) fn may_nest(&mut self) -> bool {
        self.too_deep |= self.depth >= MOST_DEPTH;
        self.depth < MOST_DEPTH
    }

    /// The commands up to `close`, one level further in.
    pub(super) fn nested(&mut self, close: &str) -> Script {
        if !self.may_nest() {
            return Script::default();
        }
        self.depth += 1;
        let script = self.script(close);
        self.depth -= 1;
        script
    }

    /// The commands up to the reserved word or bracket `close`, or to the end.
    pub fn script(&mut self, close: &str) -> Script {
        let mut pipelines = Vec::new();
        let mut joint = Joint::Then;
        if close == "esac" {
            self.pattern();
        }
        loop {
            self.skip_lines();
            if self.rest().is_empty() || (close == ")" && self.eat(")")) || self.keyword(close) {
                return Script(pipelines);
            }
            if self.eat(";;&") || self.eat(";;") || self.eat(";&") {
                if close == "esac" {
                    self.pattern();
                }
                continue;
            }
            if self.eat(";")
                || ["then", "elif", "else", "do"]
                    .iter()
                    .any(|it| self.keyword(it))
            {
                continue;
            }
            let mut pipeline = self.pipeline(joint);
            if pipeline.span.is_empty() {
                self.next_char();
                continue;
            }
            joint = match () {
                () if self.eat("&&") => Joint::And,
                () if self.eat("||") => Joint::Or,
                () => Joint::Then,
            };
            pipeline.background = joint == Joint::Then && self.eat("&");
            pipelines.push(pipeline);
        }
    }

    fn pipeline(&mut self, joint: Joint) -> Pipeline {
        let start = self.at;
        let mut negated = false;
        while self.keyword("!") {
            negated = !negated;
        }
        let mut stages = vec![self.stage()];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines();
            stages.push(self.stage());
        }
        stages.shrink_to_fit();
        Pipeline {
            joint,
            negated,
            background: false,
            stages,
            span: start..self.at,
        }
    }

    fn stage(&mut self) -> Stage {
        // Before a simple command, `time` stays a word, and is read as a wrapper.
        let start = self.at;
        if self.keyword("time") {
            self.keyword("-p");
        }
        let compound = self.function().or_else(|| self.compound());
        let mut stage = compound.unwrap_or_else(|| {
            self.at = start;
            Stage::default()
        });
        loop {
            self.skip_blanks();
            if let Some(redirect) = self.redirect() {
                stage.redirects.push(redirect);
            } else if stage.form == Form::Simple
                && let Some(word) = self.word()
            {
                stage.words.push(word);
            } else {
                return stage;
            }
        }
    }

    fn function(&mut self) -> Option<Stage> {
        let start = self.at;
        let declared = self.keyword("function");
        let name = self
            .rest()
            .split(|c: char| !c.is_alphanumeric() && !"_-:.".contains(c))
            .next()?;
        self.at += name.len();
        self.skip_blanks();
        if name.is_empty() || !(self.eat("()") || self.eat("( )") || declared) {
            self.at = start;
            return None;
        }
        self.skip_lines();
        Some(Stage {
            form: Form::Function(name.to_owned()),
            ..self.compound().unwrap_or_default()
        })
    }

    fn compound(&mut self) -> Option<Stage> {
        let mut words = Vec::new();
        let (form, close) = if self.rest().starts_with("((") && self.may_nest() {
            self.arithmetic();
            words.push(Word::literal("(("));
            (Form::Simple, None)
        } else if self.keyword("[[") {
            words = self.conditional();
            (Form::Simple, None)
        } else if self.eat("(") {
            (Form::Subshell, Some(")"))
        } else if self.keyword("{") {
            (Form::Group, Some("}"))
        } else if self.keyword("if") {
            (Form::Branch, Some("fi"))
        } else if self.keyword("while") || self.keyword("until") {
            (Form::Branch, Some("done"))
        } else if self.keyword("case") {
            words.extend(self.word());
            self.skip_lines();
            self.keyword("in");
            (Form::Branch, Some("esac"))
        } else if self.keyword("for") || self.keyword("select") {
            let variable = name_at(self.rest().trim_start_matches(['(', ' '])).to_owned();
            if self.rest().starts_with("((") {
                self.arithmetic();
                self.skip_blanks();
            }
            while !self.keyword("do")
                && let Some(word) = self.word()
            {
                words.push(word);
                self.skip_blanks();
            }
            (Form::Each(variable), Some("done"))
        } else {
            return None;
        };
        Some(Stage {
            form,
            words,
            redirects: Vec::new(),
            body: close.map(|close| self.nested(close)).unwrap_or_default(),
        })
    }

    /// The words of `[[ … ]]`, inside which operators are only words.
    fn conditional(&mut self) -> Vec<Word> {
        let mut words = vec![Word::literal("[[")];
        while !self.keyword("]]") {
            match self.word() {
                Some(word) => words.push(word),
                None if self.next_char().is_none() => break,
                None => {}
            }
        }
        words
    }

    /// Passes the pattern that opens an arm of a `case`.
    fn pattern(&mut self) {
        self.skip_lines();
        if name_at(self.rest()) != "esac" {
            while !self.eat(")") && (self.word().is_some() || self.next_char().is_some()) {}
        }
    }

    fn redirect(&mut self) -> Option<Redirect> {
        const OPERATORS: [(&str, Flow); 12] = [
            ("<<<", Flow::Text),
            ("<<-", Flow::Text),
            ("<<", Flow::Text),
            ("<&", Flow::Descriptor),
            ("<>", Flow::Append),
            ("<", Flow::Read),
            ("&>>", Flow::Append),
            ("&>", Flow::Write),
            (">>", Flow::Append),
            (">&", Flow::Descriptor),
            (">|", Flow::Write),
            (">", Flow::Write),
        ];
        let rest = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.starts_with("<(") || rest.starts_with(">(") {
            return None;
        }
        let &(operator, mut flow) = OPERATORS.iter().find(|row| rest.starts_with(row.0))?;
        self.at = self.source.len() - rest.len() + operator.len();
        self.skip_blanks();
        let mut word = self.word().unwrap_or_default();
        if matches!(operator, "<<" | "<<-") {
            word = self.here_document(&word);
        } else if operator == ">&" && word.text.contains(char::is_alphabetic) && !word.expands {
            flow = Flow::Write;
        }
        Some(Redirect { flow, word })
    }

    fn here_document(&mut self, marker: &Word) -> Word {
        let next_line = || {
            self.rest()
                .find('\n')
                .map_or(self.source.len(), |end| self.at + end + 1)
        };
        let start = self.resume.unwrap_or_else(next_line);
        let (mut end, mut resume) = (start, start);
        for line in self.source[start..].split_inclusive('\n') {
            resume += line.len();
            if line.trim_start_matches('\t').trim_end_matches('\n') == marker.text {
                break;
            }
            end = resume;
        }
        self.resume = Some(resume);
        let body = &self.source[start..end];
        let mut word = Word::default();
        if marker.raw == marker.text && self.may_nest() {
            let mut inner = Parser::new(body, self.depth + 1);
            inner.double_quoted(&mut word, None);
            self.too_deep |= inner.too_deep;
        } else {
            word.text = body.to_owned();
        }
        word
    }

    fn keyword(&mut self, word: &str) -> bool {
        let ends = |rest: &str| rest.chars().next().is_none_or(ends_word);
        let found = !word.is_empty() && self.rest().strip_prefix(word).is_some_and(ends);
        if found {
            self.at += word.len();
            self.skip_blanks();
        }
        found
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.at = self.at.max(self.resume.take().unwrap_or(0));
            self.skip_blanks();
        }
    }
}

pub fn ends_word(c: char) -> bool {
    matches!(
        c,
        ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}
