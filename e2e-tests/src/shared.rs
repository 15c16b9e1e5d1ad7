//! Lets several tests use one control plane, which takes longer to start than most tests take to run.

use std::ffi::c_int;
use std::sync::{Arc, Mutex, Once, PoisonError, Weak};

use anyhow::Result;

/// A value that the first test to need it starts, and that is dropped when the test program exits.
///
/// The tests that share it run at the same time and in any order, so each must use names of its own.
pub struct Shared<T> {
    start: fn() -> Result<T>,
    value: Mutex<Weak<T>>,
}

impl<T: Send + Sync + 'static> Shared<T> {
    pub const fn new(start: fn() -> Result<T>) -> Self {
        Self { start, value: Mutex::new(Weak::new()) }
    }

    /// Returns the value, and starts it if no test has done so yet. After a failed start, the next test tries again.
    pub fn get(&self) -> Result<Arc<T>> {
        let mut value = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(started) = value.upgrade() {
            return Ok(started);
        }
        let started = Arc::new((self.start)()?);
        *value = Arc::downgrade(&started);
        keep_until_exit(started.clone());
        Ok(started)
    }
}

static KEPT: Mutex<Vec<Arc<dyn Send + Sync>>> = Mutex::new(Vec::new());

// Rust never drops a static, and its test runner has no hook that runs after the last test. Without the C library's
// hook, the servers would outlive the tests.
unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> c_int;
}

fn keep_until_exit(value: Arc<dyn Send + Sync>) {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| assert_eq!(atexit(drop_kept_values), 0, "cannot arrange to stop the shared servers"));
    KEPT.lock().unwrap_or_else(PoisonError::into_inner).push(value);
}

extern "C" fn drop_kept_values() {
    let kept = std::mem::take(&mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner));
    // The exiting thread has already lost its thread-local variables, which a Tokio runtime needs to shut down.
    let _ = std::thread::spawn(move || drop(kept)).join();
}
