//! Carries closures into the library's callbacks, and their panics back out.
use std::any::Any;
use std::cell::Cell;
use std::mem;
use std::os::raw::c_void;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use crate::{sys, HeldThread};

type Payload = Box<dyn Any + Send>;

/// For a panic that nobody is waiting for. The panic hook has reported it.
pub(crate) fn contain(action: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(action)) {
        // Dropping a payload can panic again.
        mem::forget(payload);
    }
}

/// Keeps one panic of callbacks that may run on several threads.
#[derive(Default)]
struct CaughtPanic(Mutex<Option<Payload>>);

impl CaughtPanic {
    fn catch(&self, action: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(action)) {
            let earlier = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(payload);
            contain(|| drop(earlier));
        }
    }
}

/// A closure as the `void*` argument of a callback.
pub(crate) struct Callback<F> {
    closure: F,
    panic: CaughtPanic,
}

impl<F> Callback<F> {
    /// Gives `call` the argument to pass, and afterwards resumes a panic of the closure's.
    pub(crate) fn around<R>(closure: F, call: impl FnOnce(&Self, *mut c_void) -> R) -> R {
        let callback = Self { closure, panic: CaughtPanic::default() };
        let result = call(&callback, &callback as *const Self as *mut c_void);
        match callback.panic.0.into_inner().unwrap_or_else(PoisonError::into_inner) {
            Some(payload) => resume_unwind(payload),
            None => result,
        }
    }

    pub(crate) fn operation(&self) -> sys::Operation
    where
        F: Fn(),
    {
        unsafe extern "C" fn run<F: Fn()>(arg: *mut c_void) {
            let callback = &*arg.cast::<Callback<F>>();
            callback.panic.catch(&callback.closure);
        }
        Some(run::<F>)
    }

    pub(crate) fn thread_operation(&self) -> sys::ThreadOperation
    where
        F: Fn(&HeldThread),
    {
        unsafe extern "C" fn run<F: Fn(&HeldThread)>(thread: *mut sys::fermata_thread, arg: *mut c_void) {
            let callback = &*arg.cast::<Callback<F>>();
            callback.panic.catch(|| (callback.closure)(&HeldThread::new(thread)));
        }
        Some(run::<F>)
    }
}

thread_local! {
    static REQUEST_PANIC: Cell<Option<Payload>> = Cell::new(None);
}

/// Runs a request handler, and leaves its panic to the poll that called it.
pub(crate) fn catch_for_poll(handler: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(handler)) {
        contain(|| REQUEST_PANIC.with(|slot| slot.set(Some(payload))));
    }
}

pub(crate) fn resume_in_poll() {
    if let Ok(Some(payload)) = REQUEST_PANIC.try_with(Cell::take) {
        resume_unwind(payload);
    }
}
