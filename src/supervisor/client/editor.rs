//! Runs the person's editor.

use std::path::Path;

use crate::base::{Env, Error, Result, file, limits};
use crate::supervisor::wire::Edit;

/// Returns the text of a copy as the person left it. An edit in place is read from its file.
pub fn edit(Edit { path, copy_of }: &Edit, env: &Env) -> Result<Option<String>> {
    let Some(text) = copy_of else {
        return run(path, env).map(|()| None);
    };
    path.parent().map(file::private_folder).transpose()?;
    file::write(path, text)?;
    run(path, env)?;
    file::read_text(path, limits::CONTRACT_BYTES)
}

/// `$EDITOR` is a shell command, as it is for git.
fn run(path: &Path, env: &Env) -> Result<()> {
    let editor = env.text("VISUAL").or(env.text("EDITOR")).unwrap_or("vi");
    let status = std::process::Command::new("/bin/sh")
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(path)
        .env_clear()
        .envs(env.iter())
        .status();
    let fault = match status {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) if status.code() == Some(127) => "command not found".to_owned(),
        Ok(status) => status.to_string(),
        Err(cause) => cause.to_string(),
    };
    Err(
        Error::usage(format!("the editor `{editor}` failed: {fault}"))
            .hint(format!("set EDITOR, or edit {} elsewhere", path.display())),
    )
}
