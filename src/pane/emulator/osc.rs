//! Looks at operating system commands ahead of the parser, which would buffer one without limit
//! and drops those that it does not know.

const LIMIT: usize = 8 << 10;

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;

pub enum Piece<'a> {
    /// For the parser.
    Bytes(&'a [u8]),
    /// The body of a whole command. The parser has had all that came before it.
    Osc(&'a [u8]),
}

#[derive(Default)]
pub struct OscScanner {
    /// The last chunk ended in an escape whose kind is still to come.
    escaped: bool,
    /// The start of the command in hand.
    body: Option<Vec<u8>>,
}

impl OscScanner {
    pub fn scan(&mut self, mut bytes: &[u8], mut out: impl FnMut(Piece<'_>)) {
        while !bytes.is_empty() {
            let Some(body) = &mut self.body else {
                let opening =
                    memchr::memchr_iter(b']', bytes).find(|&at| self.escapes(&bytes[..at]));
                let (before, rest) = bytes.split_at(opening.map_or(bytes.len(), |at| at + 1));
                out(Piece::Bytes(before));
                self.escaped = self.escapes(before);
                self.body = opening.map(|_| Vec::new());
                bytes = rest;
                continue;
            };
            let end = bytes
                .iter()
                .position(|byte| [BEL, CAN, SUB, ESC].contains(byte));
            let (more, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            let kept = &more[..more.len().min(LIMIT - body.len())];
            body.extend_from_slice(kept);
            out(Piece::Bytes(kept));
            if matches!(rest.first(), Some(&(BEL | ESC))) {
                out(Piece::Osc(body));
            }
            if end.is_some() {
                self.body = None;
            }
            bytes = rest;
        }
    }

    /// Whether the parser, having read these bytes, has just read an escape.
    fn escapes(&self, bytes: &[u8]) -> bool {
        let moves_on = |byte: &&u8| matches!(**byte, CAN | SUB | ESC | 0x20..=0x7e);
        let last = bytes.iter().rfind(moves_on);
        last.map_or(self.escaped, |&byte| byte == ESC)
    }
}
