//! A signature of output that noise does not change.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::pattern;

/// Past either of these an output is a flood, and only its faults and its last lines count.
const MOST_LINES: usize = 250_000;
const MOST_BYTES: usize = 16 * 1024 * 1024;
const MOST_FAULTS: usize = 20_000;
const LAST_LINES: usize = 20;

/// Lines that tell of the build, not of the result.
pub static CHATTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ (?: \x20+ (?: Compiling | Checking | Downloading | Downloaded | Finished | Fresh | Blocking
                      | Updating | Locking | Adding | Building | Built | Documenting | SLOW ) \x20
            | (?: Resolved | Prepared | Installed | Uninstalled | Audited ) \x20 \d+ \x20 package
            | go: \x20 (?: downloading | finding ) | npm \x20 (?: notice | warn | WARN )
            | g?make (?: \[\d+\] )? : \x20 (?: Entering | Leaving | Nothing )
            | (?: cc | gcc | clang | g\+\+ | c\+\+ ) \x20 [^\n]* -[co] \x20
            | \[ [\x20\d%/]+ \] \x20 (?: Building | Linking | Built )
            | \[INFO\] \x20 (?: Download | Compiling | Nothing \x20 to | Changes \x20 detected )
            | > \x20 Task \x20 : | \d+ \x20 actionable \x20 task | Time: \x20 | npm \x20 [^\n]* complete \x20 log
            | -+ \x20 generated \x20 xml \x20 file: | \S+ \x20 cache \x20 (?: miss | hit | bypass ) , | Cached: \x20+ \d | \x20+ Time: \x20
            | warning: \x20 build \x20 failed, \x20 waiting | test \x20 [^\n]* \x20 has \x20 been \x20 running
          ) [^\n]* \n?",
    )
});

static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"# What `grep -c` prints for one of several files is a count.
          ^ [\w.] [\w./-]* \. [a-zA-Z]\w* : \d+ $
        # Clock times.
        | \b \d{4} [-/] \d\d [-/] \d\d [T\x20] \d\d [:_] \d\d (?: [:_] \d\d (?: [.,_] \d+ )? )? (?: Z | \x20? [+-] \d\d :? \d\d )?
        | \b (?: [A-Z][a-z]{2} ,? \x20 )? (?: [A-Z][a-z]{2} \x20+ \d\d? | \d\d \x20 [A-Z][a-z]{2} \x20 \d{4} ) \x20 \d\d : \d\d : \d\d
        | \b \d\d? : \d\d : \d\d (?: [.,] \d+ )? (?: \x20? [AP]M )?
        | \b (?: 1[7-9] | 2[01] ) \d{8} (?: \.\d+ | \d{9} | \d{6} | \d{3} )? \b
        # Durations and speeds.
        | \( \d [\d.]* \x20? m?s \) | \( \d+ : \d\d : \d\d \) | \( cached \) | \( \d+ \x20 slow \) | (?: duration_ms :? \x20 | "Elapsed": ) [\d.]+
        | \b (?: \d+ (?: \.\d+ )? \x20? (?: ns | us | µs | ms | s | m | h | secs? | mins? | (?:milli)?seconds? | minutes? ) )+ \b
        | \b \d [\d.]* \x20? (?: [kKMG]i?B | it | ops | runs | assertions ) /s
        # Temporary paths and generated names.
        | \B (?: /private )? (?: /tmp | /var/tmp | /var/folders | /dev/shm | /run/user ) / [^\s'":,)]*
        | \b tmp [._]? [\w]{6,10} \b | \.tmp \w{6} \b | - [0-9a-f]{16} \b
        | \b [0-9a-f]{8} (?: - [0-9a-f]{4} ){3} - [0-9a-f]{12} \b
        # What Nx says of a task that it did not run again.
        | \[ (?: local | remote ) \x20 cache \] | \[ existing \x20 outputs \x20 match [^\]\n]* \]
        # Addresses.
        | \b 0x [0-9a-fA-F]{9,16} \b | \+ 0x [0-9a-f]+ | (?: localhost | 127\.0\.0\.1 | 0\.0\.0\.0 | \[::1?\] ) : \d{4,5}
        # Processes and threads.
        | (?i: \b (?: p?pid | tid | process | thread | threadid | goroutine | worker ) (?: \x20 id )? ["\x20=:(\#-]+ \d+ )
        | \( node: \d+ \) | ' \x20 \( \d+ \) | == \d+ == | \[ gw \d+ \] | \w \[ \d{3,} \] :
        | \d+ \x20+ (?: Killed | Aborted | Terminated | Segmentation )
        # Seeds.
        | (?i: (?: seed | shuffle ) ["\x20=:]+ -? \d \w* )
        # Places in the source.
        | \. [a-zA-Z]\w* (?: : \d+ (?: : \d+ )? | \( \d+ , \d+ \) ) | \b line \x20 \d+ | Makefile : \d+
        | \b node: [\w/]+ : \d+ : \d+
        | ^ [\x20>]* \d+ \x20? \| | ^ \x20+ \d+ : \d+ \x20 | ^ \d+ : (?: \d+ : )?
        # Progress, and rules whose length depends on the text beside them.
        | [.FEsxX]* \x20* \[ \x20* \d+ % \] | \] \x20 \( \x20* \d+ / \d+ \) | ^ [.Fi]+ \x20 \d+ / \d+ $
        | ={3,} | -{4,} | _{3,} | ^ [^\n]* \r [^\r\n]"#,
    )
});

#[derive(Clone, Default)]
pub struct Signature {
    root: Vec<u8>,
    /// The latest batch, not hashed yet: a check that passes needs no signature.
    latest: Vec<u8>,
    lines: usize,
    bytes: usize,
    of_all: u64,
    faults: usize,
    of_faults: u64,
}

impl Signature {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.as_os_str().as_bytes().to_vec(),
            ..Self::default()
        }
    }

    pub fn feed(&mut self, batch: &[u8]) {
        self.hash_latest();
        self.bytes += batch.len();
        if !self.flooded() {
            self.lines += memchr::memchr_iter(b'\n', batch).count();
        }
        self.latest.extend_from_slice(batch);
    }

    pub fn value(&self) -> u64 {
        let mut whole = self.clone();
        whole.hash_latest();
        if !self.flooded() {
            return whole.of_all;
        }
        let last = self.latest.rsplit(|&byte| byte == b'\n').take(LAST_LINES);
        last.map(|line| self.hash(line))
            .fold(whole.of_faults, u64::wrapping_add)
    }

    fn flooded(&self) -> bool {
        self.lines > MOST_LINES || self.bytes > MOST_BYTES
    }

    fn hash_latest(&mut self) {
        static FAULT: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?: FAIL | fail | ERROR | [Ee]rror | panic ) [^\n]{0,200}"));
        let batch = std::mem::take(&mut self.latest);
        if batch.is_empty() {
            return;
        }
        if !self.flooded() {
            self.of_all = self.of_all.wrapping_add(self.hash(&batch));
        }
        for fault in FAULT.find_iter(&batch).take(MOST_FAULTS - self.faults) {
            let before = &batch[fault.start().saturating_sub(200)..fault.start()];
            let lead =
                memchr::memrchr(b'\n', before).map_or(before.len(), |at| before.len() - at - 1);
            let line = &batch[fault.start() - lead..fault.end()];
            self.of_faults = self.of_faults.wrapping_add(self.hash(line));
            self.faults += 1;
        }
    }

    /// A sum over the lines, so that their order does not matter.
    fn hash(&self, lines: &[u8]) -> u64 {
        let lines = self.without_root(lines);
        let lines = CHATTER.replace_all(&lines, b"");
        let quiet = NOISE.replace_all(&lines, |found: &Captures<'_>| kept(&found[0]).to_vec());
        quiet
            .split(|&byte| byte == b'\n')
            .map(hash_line)
            .fold(0, u64::wrapping_add)
    }

    /// The project may itself lie in a temporary folder, and the paths under it are signal.
    fn without_root(&self, bytes: &[u8]) -> Vec<u8> {
        let mut rest = Vec::with_capacity(bytes.len());
        let mut from = 0;
        for at in memchr::memmem::find_iter(bytes, &self.root).filter(|_| self.root.len() > 1) {
            rest.extend_from_slice(&bytes[from..at]);
            rest.extend_from_slice(b"/root");
            from = at + self.root.len();
        }
        rest.extend_from_slice(&bytes[from..]);
        rest
    }
}

/// What stays of a match: all of a file's count, and the start of a redrawn line's last state.
fn kept(noise: &[u8]) -> &[u8] {
    static COUNT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\A (?: \w | \.\.?/ ) [\w./-]* \. [a-zA-Z]\w* : \d+ \z"));
    match noise {
        [.., b'\r', _] => &noise[noise.len() - 1..],
        [.., last] if last.is_ascii_digit() && COUNT.is_match(noise) => noise,
        _ => b" ",
    }
}

fn hash_line(line: &[u8]) -> u64 {
    const PRIME: u64 = 0x0000_0100_0000_01b3;
    let line = line.trim_ascii();
    // A row of dots has one mark for each test, in the order that they happened to end.
    if line.iter().all(|mark| b".FEsxi".contains(mark)) {
        return line
            .iter()
            .map(|&mark| mix(mark.into()))
            .fold(0, u64::wrapping_add);
    }
    let (mut hash, mut previous) = (0_u64, 0);
    for &byte in line {
        let byte = if byte == b'\t' { b' ' } else { byte };
        if byte != b' ' || previous != b' ' {
            hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
        }
        previous = byte;
    }
    mix(hash)
}

/// Spreads the bits, so that the changes in two lines do not cancel out in a sum.
fn mix(hash: u64) -> u64 {
    let hash = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash ^ (hash >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

#[cfg(test)]
mod tests;
