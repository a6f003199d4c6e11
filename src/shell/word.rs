//! Reads one word: its quotes, variables and substitutions.

use super::parser::{Parser, ends_word};
use super::syntax::{Script, Word, name_at};

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Option<Word> {
        let start = self.at;
        let mut word = Word::default();
        loop {
            if self.may_nest() && (self.eat("<(") || self.eat(">(")) {
                word.substitute(self.nested(")"));
                continue;
            }
            match self.rest().chars().next() {
                Some('(') if word.text.ends_with('=') && self.may_nest() => self.array(&mut word),
                Some(c) if !ends_word(c) => self.piece(&mut word),
                _ => break,
            }
        }
        word.raw = self.source[start..self.at].to_owned();
        (self.at > start).then_some(word)
    }

    /// One character, or all that it opens.
    fn piece(&mut self, word: &mut Word) {
        match self.next_char() {
            Some('\\') => word.text.extend(self.next_char().filter(|&c| c != '\n')),
            Some('\'') => {
                while let Some(c) = self.next_char().filter(|&c| c != '\'') {
                    word.text.push(c);
                }
            }
            Some('"') => self.double_quoted(word, Some('"')),
            Some('$') if self.eat("'") => self.ansi_quoted(word),
            Some('$') if self.eat("\"") => self.double_quoted(word, Some('"')),
            Some('$') => self.dollar(word),
            Some('`') => self.backticks(word),
            other => word.text.extend(other),
        }
    }

    pub(super) fn double_quoted(&mut self, word: &mut Word, close: Option<char>) {
        while let Some(c) = self.next_char().filter(|&c| Some(c) != close) {
            match c {
                '\\' if self.rest().starts_with(['$', '`', '"', '\\', '\n']) => {
                    word.text.extend(self.next_char().filter(|&c| c != '\n'));
                }
                '$' => self.dollar(word),
                '`' => self.backticks(word),
                c => word.text.push(c),
            }
        }
    }

    fn ansi_quoted(&mut self, word: &mut Word) {
        while let Some(c) = self.next_char().filter(|&c| c != '\'') {
            word.text.extend(match c {
                '\\' => self.next_char().map(|escaped| match escaped {
                    'n' => '\n',
                    't' => '\t',
                    other => other,
                }),
                c => Some(c),
            });
        }
    }

    fn dollar(&mut self, word: &mut Word) {
        let start = self.at - 1;
        let name = name_at(self.rest());
        let shallow = self.may_nest();
        if self.rest().starts_with("((") {
            self.arithmetic();
            return word.substitute(Script::default());
        } else if shallow && self.eat("(") {
            return word.substitute(self.nested(")"));
        } else if shallow && self.eat("{") {
            return self.braced(word);
        } else if !name.is_empty() {
            self.at += name.len();
            word.reads.push(name.to_owned());
        } else if self
            .rest()
            .starts_with(|c: char| c.is_ascii_digit() || "?$!#@*-".contains(c))
        {
            self.at += 1;
        }
        word.expands |= self.at > start + 1;
        word.text.push_str(&self.source[start..self.at]);
    }

    fn braced(&mut self, word: &mut Word) {
        self.eat("#");
        let name = name_at(self.rest());
        self.at += name.len();
        let operator = self.rest().strip_prefix(':').unwrap_or(self.rest());
        let mut inner = Word::default();
        self.depth += 1;
        while !self.rest().is_empty() && !self.eat("}") {
            self.piece(&mut inner);
        }
        self.depth -= 1;
        if !name.is_empty() && !operator.starts_with(['-', '=', '+']) {
            word.reads.push(name.to_owned());
            word.reads.append(&mut inner.reads);
        }
        word.scripts.append(&mut inner.scripts);
        word.text.push_str(&format!("${{{name}{}}}", inner.text));
        word.expands = true;
    }

    fn backticks(&mut self, word: &mut Word) {
        let mut source = String::new();
        while let Some(c) = self.next_char().filter(|&c| c != '`') {
            let escape = c == '\\' && self.rest().starts_with(['`', '\\', '$']);
            source.extend(if escape { self.next_char() } else { Some(c) });
        }
        let mut inner = Parser::new(&source, self.depth);
        word.substitute(inner.nested(""));
        self.too_deep |= inner.too_deep;
    }

    /// The list in `name=(a b)`.
    fn array(&mut self, word: &mut Word) {
        self.depth += 1;
        while !self.rest().is_empty() && !self.eat(")") {
            self.piece(word);
        }
        self.depth -= 1;
    }

    /// Passes `(( … ))`.
    pub(super) fn arithmetic(&mut self) {
        let mut open = 0_usize;
        while let Some(c) = self.next_char() {
            match c {
                '(' => open += 1,
                ')' if open <= 1 => return,
                ')' => open -= 1,
                _ => {}
            }
        }
    }
}

impl Word {
    fn substitute(&mut self, script: Script) {
        self.text.push_str("$()");
        self.expands = true;
        self.scripts.push(script);
    }
}
