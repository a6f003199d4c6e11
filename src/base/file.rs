//! Reading within a limit, and writing whole or not at all.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::{At, Error, Result, limits};

const STAGED: &str = ".loopui-";

/// The file's text, or `None` if there is no such file.
pub fn read_text(path: &Path, limit: usize) -> Result<Option<String>> {
    let found = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        found => found.at("read", path)?,
    };
    let name = path.display();
    // Opening a pipe would block for ever.
    if !found.is_file() {
        return Err(Error::usage(format!("{name} is not a regular file")).hint("move it away"));
    }
    let mut bytes = Vec::with_capacity(limit.min(found.len() as usize) + 1);
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .at("read", path)?;
    text_of(bytes, &name.to_string(), limit).map(Some)
}

/// Bytes that were read from `name`, as text.
pub fn text_of(bytes: Vec<u8>, name: &str, limit: usize) -> Result<String> {
    if bytes.len() > limit {
        let message = format!("{name} is {}", limits::over(limit));
        return Err(Error::usage(message).hint("shorten it"));
    }
    let save_as_utf8 = |message: String| Error::usage(message).hint("save it as UTF-8");
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err(save_as_utf8(format!("{name} is UTF-16")));
    }
    String::from_utf8(bytes).map_err(|fault| {
        let good = &fault.as_bytes()[..fault.utf8_error().valid_up_to()];
        let line = good.split(|&byte| byte == b'\n').count();
        save_as_utf8(format!("{name}:{line}: this line is not UTF-8"))
    })
}

/// A file beside `path` that holds `bytes` and has `path`'s permissions, ready to take its place.
pub fn staged(path: &Path, bytes: &[u8]) -> Result<NamedTempFile> {
    let old = fs::metadata(path).ok().map(|old| old.permissions());
    staged_with(path, bytes, old)
}

fn staged_with(path: &Path, bytes: &[u8], mode: Option<Permissions>) -> Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).at("create", folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(&format!("{STAGED}{}-", std::process::id()))
        .suffix(".tmp")
        .permissions(mode.clone().unwrap_or(Permissions::from_mode(0o666)))
        .tempfile_in(folder)
        .at("write", path)?;
    if let Some(mode) = mode {
        file.as_file().set_permissions(mode).at("write", path)?;
    }
    file.as_file_mut().write_all(bytes).at("write", path)?;
    Ok(file)
}

/// Whether a [`staged`] file of this name was left by a process that is gone.
pub fn is_abandoned(name: &str) -> bool {
    let writer = || {
        let (pid, _) = name
            .strip_prefix(STAGED)?
            .strip_suffix(".tmp")?
            .split_once('-')?;
        Pid::from_raw(pid.parse().ok()?)
    };
    writer().is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

/// Replaces the file in one step, creating its folder if need be.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    persist(staged(path, bytes.as_ref())?, path).map(drop)
}

pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let mode = Some(Permissions::from_mode(mode));
    persist(staged_with(path, bytes, mode)?, path).map(drop)
}

/// Puts a [`staged`] file in its place.
pub fn persist(file: NamedTempFile, path: &Path) -> Result<File> {
    file.persist(path).map_err(Into::into).at("write", path)
}

/// What [`write_json`] stored. `None` if the file is missing or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec(value).map_err(Into::into);
    write(path, json.at("write", path)?)
}

/// What is in a folder, in no order. One that cannot be read is empty.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// Creates a folder, and any above it, that only this user can enter.
pub fn private_folder(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .at("create", path)
}
