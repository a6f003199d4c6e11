//! The signals that end a command.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::{Handle, Signals};

use crate::base::{Error, Result};

/// Listens until dropped.
pub struct SignalHandler {
    handle: Handle,
    caught: Arc<AtomicI32>,
}

impl SignalHandler {
    /// At a signal that `counts`, `on_signal` is called on another thread. At a second the process
    /// exits at once, and its keepers clean up.
    pub fn set(
        counts: impl Fn(i32) -> bool + Send + 'static,
        on_signal: impl Fn(i32) + Send + 'static,
    ) -> Result<Self> {
        let failed = |cause| Error::failure(format!("cannot listen for signals: {cause}"));
        let mut wanted = vec![SIGINT, SIGTERM, SIGQUIT];
        wanted.extend((!is_under_nohup()).then_some(SIGHUP));
        let mut signals = Signals::new(wanted).map_err(failed)?;
        let handler = Self {
            handle: signals.handle(),
            caught: Arc::default(),
        };
        let caught = handler.caught.clone();
        let listen = move || {
            for signal in signals.forever().filter(|&signal| counts(signal)) {
                match caught.swap(signal, Ordering::SeqCst) {
                    0 => on_signal(signal),
                    // A closing terminal and its shell each send one.
                    _ if signal == SIGHUP => {}
                    _ => std::process::exit(128 + signal),
                }
            }
        };
        std::thread::Builder::new().spawn(listen).map_err(failed)?;
        Ok(handler)
    }

    /// The exit code for the signal that has come, if one has.
    pub fn exit_code(&self) -> Option<u8> {
        let signal = self.caught.load(Ordering::SeqCst);
        u8::try_from(128 + signal).ok().filter(|_| signal != 0)
    }
}

impl Drop for SignalHandler {
    fn drop(&mut self) {
        self.handle.close();
    }
}

#[expect(unsafe_code, reason = "no safe call tells whether a signal is ignored")]
fn is_under_nohup() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
