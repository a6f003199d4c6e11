//! Who supervises a project, as other processes can see it: a lock, and a record of the drive.

use std::fs::{self, File, Permissions, TryLockError};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, getpid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::{Project, state_home};
use crate::base::{At, Env, Error, Result, file};

const LOCK: &str = "lock";
const DRIVE: &str = "drive.json";
/// A record for each forge root that has been driven.
pub const LOOPS: &str = "driven";
const VERSION: u32 = 1;
/// How long a dead supervisor's lock may linger.
const STALE_LOCK_WAIT: Duration = Duration::from_millis(500);

/// The right to write a project's loop. The system takes it back from a process that dies.
pub struct Lock {
    /// The project's own folder, which outlasts a deleted state folder.
    _root: File,
    file: OwnedFd,
}

impl Lock {
    /// `None` if a supervisor holds it.
    pub fn take(project: &Project) -> Result<Option<Self>> {
        let state = &project.state;
        file::private_folder(state)?;
        fs::set_permissions(state, Permissions::from_mode(0o700)).at("protect", state)?;
        let path = state.join(LOCK);
        let file = File::options().append(true).create(true).open(&path);
        let file = file.at("open", &path)?;
        loop {
            match file.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(cause).at("lock", &path),
                Err(TryLockError::WouldBlock) if is_locked(project) => return Ok(None),
                // A reader such as `status` holds it for a moment.
                Err(TryLockError::WouldBlock) => std::thread::yield_now(),
            }
        }
        let _ = fs::remove_file(state.join(DRIVE));
        Self::extend(file.into(), &project.root).map(Some)
    }

    /// Completes the lock on the state folder's `file` with one on the project's root.
    pub fn extend(file: OwnedFd, root: &Path) -> Result<Self> {
        let folder = File::open(root).at("open", root)?;
        let deadline = Instant::now() + 4 * STALE_LOCK_WAIT;
        // NFS locks no folder, and there the other lock has to do.
        while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) {
            if Instant::now() > deadline {
                return Err(Error::usage(
                    "another loopui supervises this project, and its state folder is deleted or is not this one",
                )
                .hint("write `wall: halted` in loop.md to stop its drive, and close its screen"));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Self {
            _root: folder,
            file,
        })
    }

    /// For a child process, which is to [`Lock::extend`] it.
    pub fn into_file(self) -> OwnedFd {
        self.file
    }
}

/// Whether a supervisor holds the lock. Asking never keeps one from taking it.
pub fn is_alive(project: &Project) -> bool {
    // A child that was being forked when its supervisor died shares the lock until it execs. The
    // lock has the last word, since a process in another namespace looks dead too.
    let deadline = Instant::now() + STALE_LOCK_WAIT;
    while is_locked(project) {
        if !driver_looks_dead(project) || Instant::now() > deadline {
            return true;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    false
}

fn driver_looks_dead(project: &Project) -> bool {
    let pid =
        DriveRecord::read(&project.state.join(DRIVE)).and_then(|record| Pid::from_raw(record.pid));
    pid.is_some_and(|pid| test_kill_process(pid) == Err(Errno::SRCH))
}

fn is_locked(project: &Project) -> bool {
    File::open(project.state.join(LOCK))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

pub fn is_driving(project: &Project) -> bool {
    driven(project).is_some()
}

/// The project as a live drive found it, whatever branch is checked out now; else as given.
pub fn live_project(project: Project) -> Project {
    driven(&project).unwrap_or(project)
}

/// Every loop that this user has driven or queued, by project and branch.
pub fn known_loops(env: &Env) -> Result<Vec<Project>> {
    let mut loops: Vec<_> = file::entries(&state_home(env)?)
        .flat_map(|state| file::entries(&state.join(LOOPS)))
        .filter_map(|record| Some(DriveRecord::read(&record)?.project))
        .collect();
    loops.sort_by(|a, b| a.forge.cmp(&b.forge));
    Ok(loops)
}

/// Adds a loop to [`known_loops`].
pub fn make_known(project: &Project) -> Result<()> {
    let name = crc32fast::hash(project.forge.as_os_str().as_encoded_bytes());
    let path = project.state.join(format!("{LOOPS}/{name:08x}.json"));
    DriveRecord::write(project, &path)
}

/// The project as a live drive found it.
pub fn driven(project: &Project) -> Option<Project> {
    let record = DriveRecord::read(&project.state.join(DRIVE))?;
    is_alive(project).then_some(record.project)
}

/// Shows that a drive is going on, until dropped.
pub struct DriveMark(PathBuf);

impl DriveMark {
    pub fn set(project: &Project) -> Result<Self> {
        let mark = project.state.join(DRIVE);
        make_known(project)?;
        DriveRecord::write(project, &mark)?;
        Ok(Self(mark))
    }
}

impl Drop for DriveMark {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

#[derive(Serialize, Deserialize)]
struct DriveRecord {
    version: u32,
    pid: i32,
    project: Project,
}

impl DriveRecord {
    fn write(project: &Project, path: &Path) -> Result<()> {
        let record = Self {
            version: VERSION,
            pid: getpid().as_raw_nonzero().get(),
            project: project.clone(),
        };
        file::write_json(path, &record)
    }

    fn read(path: &Path) -> Option<Self> {
        let record: Self = file::read_json(path)?;
        (record.version == VERSION && record.pid > 0).then_some(record)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use super::*;

    fn project(folder: &Path, forge: &str) -> Project {
        fs::create_dir_all(folder).unwrap();
        Project {
            root: folder.into(),
            forge: folder.join(forge),
            branch: None,
            archived: None,
            state: folder.join("state"),
        }
    }

    #[test]
    fn looking_at_the_lock_never_keeps_it_from_being_taken() {
        let folder = tempfile::tempdir().unwrap();
        let projects: Vec<_> = (0..100)
            .map(|n| project(&folder.path().join(n.to_string()), ".forge"))
            .collect();
        for project in &projects {
            let taken = AtomicBool::new(false);
            let lock = std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !is_alive(project) && !taken.load(Ordering::Relaxed) {
                        std::hint::spin_loop();
                    }
                });
                let lock = Lock::take(project);
                taken.store(true, Ordering::Relaxed);
                lock
            });
            assert!(is_alive(project) && Lock::take(project).unwrap().is_none());
            assert!(lock.unwrap().is_some());
        }
    }

    #[test]
    fn a_drive_is_found_from_another_branch_only_while_it_lasts() {
        let folder = tempfile::tempdir().unwrap();
        let [began, now] = [".forge", ".forge/branch/b"].map(|forge| project(folder.path(), forge));
        let left_by_a_crash = DriveMark::set(&began).unwrap();
        assert!(!is_driving(&now));
        let _lock = Lock::take(&began).unwrap();
        assert!(!is_driving(&now));
        drop(left_by_a_crash);
        let mark = DriveMark::set(&began).unwrap();
        assert_eq!(live_project(now.clone()), began);
        drop(mark);
        assert_eq!(live_project(now.clone()), now);
    }
}
