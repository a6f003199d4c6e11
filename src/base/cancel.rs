//! Lets one thread cut short the blocking work of another.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

type Action = Box<dyn FnOnce() + Send>;

#[derive(Clone, Default)]
pub struct Cancel(Arc<(Mutex<Inner>, Condvar)>);

#[derive(Default)]
struct Inner {
    cancelled: bool,
    action: Option<Action>,
}

impl Cancel {
    pub fn cancel(&self) {
        let action = {
            let mut inner = self.lock();
            inner.cancelled = true;
            inner.action.take()
        };
        self.0.1.notify_all();
        if let Some(action) = action {
            action();
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.lock().cancelled
    }

    /// Says how to stop the work now in hand, in place of the last such action.
    /// It runs at once if the cancel came first.
    pub fn on_cancel(&self, action: impl FnOnce() + Send + 'static) {
        let mut inner = self.lock();
        if inner.cancelled {
            drop(inner);
            action();
        } else {
            inner.action = Some(Box::new(action));
        }
    }

    /// Waits this long, unless cancelled first.
    pub fn sleep(&self, span: Duration) {
        let (_, wake) = &*self.0;
        drop(wake.wait_timeout_while(self.lock(), span, |inner| !inner.cancelled));
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
