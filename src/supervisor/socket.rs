//! The supervisor's socket. It lives in the private state folder, which a logout leaves alone.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::{fs, io};

use super::lock::Lock;
use crate::base::{At, Result};
use crate::project::Project;

const NAME: &str = "socket";
/// An address holds 104 bytes on macOS, and 108 on Linux.
const LONGEST: usize = 100;

/// Under the lock, any socket that is there is a stale one.
pub fn listen(project: &Project, _lock: &Lock) -> Result<UnixListener> {
    remove(project);
    by_short_path(&project.state, |path| UnixListener::bind(path)).at("listen in", &project.state)
}

pub fn connect(project: &Project) -> io::Result<UnixStream> {
    by_short_path(&project.state, |path| UnixStream::connect(path))
}

pub fn remove(project: &Project) {
    let _ = fs::remove_file(project.state.join(NAME));
}

/// A folder that lies too deep for an address is reached through a link that lasts a moment.
fn by_short_path<T>(folder: &Path, act: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let path = folder.join(NAME);
    if path.as_os_str().len() <= LONGEST {
        return act(&path);
    }
    let shortcut = tempfile::Builder::new()
        .prefix("loopui-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in("/tmp")?;
    let link = shortcut.path().join("state");
    symlink(folder, &link)?;
    act(&link.join(NAME))
}
