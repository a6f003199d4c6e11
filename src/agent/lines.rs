//! Whole lines out of a stream or a growing file, in bounded memory.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// A longer line holds a tool's output, which nothing here needs. It is dropped.
const LINE_BYTES: usize = 4 * 1024 * 1024;

#[derive(Debug, Default)]
pub struct Lines {
    partial: Vec<u8>,
    overlong: bool,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.overlong |= self.partial.len() + piece.len() > LINE_BYTES;
            if !self.overlong {
                self.partial.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.finish(&mut each);
            }
        }
    }

    /// Gives up waiting for the last line's end.
    pub fn finish(&mut self, mut each: impl FnMut(&str)) {
        let Self { partial, overlong } = std::mem::take(self);
        if !overlong && !partial.is_empty() {
            each(String::from_utf8_lossy(&partial).trim_end_matches(['\r', '\n']));
        }
    }
}

/// A file that is being appended to, and may not exist yet.
#[derive(Debug)]
pub struct Followed {
    pub path: PathBuf,
    file: Option<File>,
    lines: Lines,
}

impl Followed {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            lines: Lines::default(),
        }
    }

    /// Passes on each line that has been completed since the last call.
    pub fn poll(&mut self, mut each: impl FnMut(&str)) {
        if self.file.is_none() && self.path.is_file() {
            self.file = File::open(&self.path).ok();
        }
        let Some(file) = &mut self.file else { return };
        let mut buffer = [0; 16 * 1024];
        while let Ok(count @ 1..) = file.read(&mut buffer) {
            self.lines.feed(&buffer[..count], &mut each);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_joined_across_reads_and_an_endless_one_is_dropped() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        let long = vec![b'x'; LINE_BYTES];
        let han = "한\r\n".as_bytes();
        for bytes in [&han[..1], &han[1..], &long, b"x\nb\n\nc"] {
            lines.feed(bytes, |line| seen.push(line.to_owned()));
        }
        lines.finish(|line| seen.push(line.to_owned()));
        assert_eq!(seen, ["한", "b", "", "c"]);
    }
}
