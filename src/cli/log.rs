//! `loopui log`: the audit trail.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use jiff::tz::TimeZone;

use super::{Context, Which};
use crate::base::{Result, text};
use crate::engine::Logged;
use crate::journal;

const POLL: Duration = Duration::from_millis(200);

/// Show all that the loop did, a line for each step
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  loopui log --follow
  loopui log --json | jq 'select(.event == "wall")'"#)]
pub struct Options {
    /// Keep printing new lines, until interrupted
    #[arg(short, long)]
    follow: bool,
    /// Print each line as a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, options: &Options) -> Result<u8> {
    let (project, _) = match options.which.wanted {
        None if options.follow => context.status()?,
        _ => options.which.open(context)?,
    };
    let (older, newer) = (
        journal::older_log_path(&project),
        journal::log_path(&project),
    );
    super::printed(print(&older, &newer, options))?;
    Ok(0)
}

fn print(older: &Path, newer: &Path, options: &Options) -> io::Result<()> {
    if let Some(mut tail) = Tail::open(older) {
        tail.print(options)?;
    }
    let mut tail = None;
    loop {
        tail = tail.or_else(|| Tail::open(newer));
        // Asked before the last read, so that no line is lost as the file is renamed.
        let is_replaced = tail.as_ref().is_some_and(|tail| !tail.is_at(newer));
        if let Some(tail) = &mut tail {
            tail.print(options)?;
        }
        if is_replaced {
            tail = None;
        } else if options.follow {
            std::thread::sleep(POLL);
        } else {
            return Ok(());
        }
    }
}

struct Tail {
    reader: BufReader<File>,
    /// A line whose end is still to be written.
    line: Vec<u8>,
}

impl Tail {
    fn open(path: &Path) -> Option<Self> {
        Some(Self {
            reader: BufReader::new(File::open(path).ok()?),
            line: Vec::new(),
        })
    }

    fn is_at(&self, path: &Path) -> bool {
        let inode = |found: io::Result<fs::Metadata>| found.ok().map(|it| it.ino());
        inode(self.reader.get_ref().metadata()) == inode(fs::metadata(path))
    }

    /// Prints the whole lines that are new. One that a crash tore is passed over.
    fn print(&mut self, options: &Options) -> io::Result<()> {
        let (mut out, zone) = (io::stdout().lock(), TimeZone::system());
        while self.reader.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            match serde_json::from_slice::<Logged>(&self.line) {
                Ok(_) if options.json => out.write_all(&self.line)?,
                Ok(Logged { at, fact }) => {
                    let at = at.to_zoned_datetime(zone.clone()).strftime("%F %T");
                    writeln!(out, "{at}  {}", text::plain(&fact.to_string()))?;
                }
                Err(_) => {}
            }
            self.line.clear();
        }
        Ok(())
    }
}
