//! Where a goal of many lines comes from.

use std::io::{Read, stdin};
use std::path::{Path, PathBuf};

use crate::base::{At, Error, Result, file, limits};
use crate::cli::Context;
use crate::import;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Source {
    /// Take the goal from a file, or `-` for standard input; every turn gets all of it
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Take the goal from a GitHub issue, through `gh`: its number or its address
    #[arg(long, value_name = "N", conflicts_with = "spec")]
    issue: Option<String>,
}

impl Source {
    pub fn read(&self, context: &Context, project: &Project) -> Result<Option<String>> {
        match (&self.spec, &self.issue) {
            (Some(path), _) => read_spec(context, path).map(Some),
            (_, Some(issue)) => import::issue(project, &context.env, issue).map(Some),
            _ => Ok(None),
        }
    }
}

fn read_spec(context: &Context, path: &Path) -> Result<String> {
    if path != Path::new("-") {
        let text = file::read_text(&context.dir.join(path), limits::SPEC_BYTES)?;
        let missing = Error::usage(format!("there is no file {}", path.display()));
        return text.ok_or(missing.hint("check the path"));
    }
    let (mut bytes, most) = (Vec::new(), limits::SPEC_BYTES as u64 + 1);
    let read = stdin().take(most).read_to_end(&mut bytes);
    read.at("read", Path::new("standard input"))?;
    file::text_of(bytes, "standard input", limits::SPEC_BYTES)
}
