//! Stops and handshakes.
use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};
use std::os::raw::c_void;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{c_string, check, Result};
use crate::panics::{contain, Callback};
use crate::{sys, HeldThread, Mutator, Options, ThreadId};

/// A set of threads that stop together. For an attached caller, each call that waits is a safepoint.
pub struct Domain {
    raw: *mut sys::fermata_domain,
    // The library points to it. Unlike a Box, an Arc does not claim to be the only pointer when it moves.
    options: ManuallyDrop<Arc<Options>>,
}

// SAFETY: Any thread may make any call on a domain, and the handlers are Send and Sync.
unsafe impl Send for Domain {}
unsafe impl Sync for Domain {}

// SAFETY, of every call below: `raw` is valid until the drop, and a call that is given a Callback has finished
// with it when it returns.
impl Domain {
    /// With the default options.
    pub fn new() -> Result<Self> {
        Self::with_options(Options::default())
    }

    /// Fails with `FERMATA_UNSUPPORTED` for a flag that the library does not know.
    pub fn with_options(options: Options) -> Result<Self> {
        let options = Arc::new(options);
        let mut raw = ptr::null_mut();
        check(unsafe { sys::fermata_domain_create(&options.to_raw(), &mut raw) })?;
        Ok(Self { raw, options: ManuallyDrop::new(options) })
    }

    /// For the functions in [`sys`].
    pub fn as_ptr(&self) -> *mut sys::fermata_domain {
        self.raw
    }

    /// Joins the calling thread in the running state, until the result is dropped.
    pub fn attach(&self, name: &str) -> Result<Mutator<'_>> {
        Mutator::attach(self, name)
    }

    /// Runs `operation` on the calling thread while no other thread of the domain runs.
    pub fn stop_world<R>(&self, reason: &str, operation: impl FnOnce(&Stop<'_>) -> R) -> Result<R> {
        self.stop(reason, 0, operation)
    }

    /// The same, but fails with `FERMATA_TIMED_OUT` unless the world has stopped in time.
    pub fn stop_world_within<R>(
        &self,
        reason: &str,
        timeout: Duration,
        operation: impl FnOnce(&Stop<'_>) -> R,
    ) -> Result<R> {
        self.stop(reason, timeout.as_nanos().clamp(1, u64::MAX.into()) as u64, operation)
    }

    fn stop<R>(&self, reason: &str, timeout_ns: u64, operation: impl FnOnce(&Stop<'_>) -> R) -> Result<R> {
        let reason = c_string(reason)?;
        let request = sys::fermata_stop_request {
            size: mem::size_of::<sys::fermata_stop_request>(),
            reason: reason.as_ptr(),
            timeout_ns,
            flags: 0,
            on_late: None,
            late_arg: ptr::null_mut(),
        };
        let once = Once::new(operation);
        let run = || once.run(|operation| operation(&Stop { domain: self, _not_shared: ptr::null() }));
        once.result(Callback::around(run, |callback, arg| unsafe {
            sys::fermata_stop_with(self.raw, &request, callback.operation(), arg)
        }))
    }

    /// Runs `operation` once for the thread: on it at a safepoint, or on the caller if it is native or blocked.
    pub fn handshake<R: Send>(
        &self,
        id: ThreadId,
        operation: impl FnOnce(&HeldThread) -> R + Send,
    ) -> Result<R> {
        // The caller waits while one other thread may use this, and the library orders the two.
        let once = Once::new(operation);
        let run = |thread: &HeldThread| once.run(|operation| operation(thread));
        once.result(Callback::around(run, |callback, arg| unsafe {
            sys::fermata_handshake(self.raw, id.0, callback.thread_operation(), arg)
        }))
    }

    /// The same for every thread. The calls may overlap.
    pub fn handshake_all(&self, operation: impl Fn(&HeldThread) + Sync) -> Result<()> {
        check(Callback::around(operation, |callback, arg| unsafe {
            sys::fermata_handshake_all(self.raw, callback.thread_operation(), arg)
        }))
    }

    /// Queues `operation` for the thread's next safepoint, and returns at once. It is dropped if the thread
    /// detaches first. A panic in it goes no further than the panic hook.
    pub fn post<F: FnOnce(&HeldThread) + Send + 'static>(&self, id: ThreadId, operation: F) -> Result<()> {
        unsafe extern "C" fn run<F: FnOnce(&HeldThread)>(
            thread: *mut sys::fermata_thread,
            boxed: *mut c_void,
        ) {
            contain(|| Box::from_raw(boxed.cast::<F>())(&HeldThread::new(thread)));
        }
        unsafe extern "C" fn discard<F>(boxed: *mut c_void) {
            contain(|| drop(Box::from_raw(boxed.cast::<F>())));
        }
        let boxed = Box::into_raw(Box::new(operation)).cast();
        let status = unsafe {
            sys::fermata_handshake_post(
                self.raw,
                id.0,
                Some(run::<F>),
                Some(discard::<F>),
                boxed,
                ptr::null_mut(),
            )
        };
        // After a success, exactly one of the two frees it.
        if status != sys::FERMATA_OK {
            unsafe { discard::<F>(boxed) };
        }
        check(status)
    }

    /// Returns once every thread has passed a poll, or been native or blocked, since the call.
    pub fn await_grace_period(&self) -> Result<()> {
        check(unsafe { sys::fermata_await_grace_period(self.raw) })
    }

    /// Holds the thread at a safepoint until it has been resumed as often as it was suspended.
    pub fn suspend(&self, id: ThreadId) -> Result<()> {
        check(unsafe { sys::fermata_suspend(self.raw, id.0) })
    }

    /// Undoes one [`suspend`](Self::suspend).
    pub fn resume(&self, id: ThreadId) -> Result<()> {
        check(unsafe { sys::fermata_resume(self.raw, id.0) })
    }
}

impl Drop for Domain {
    fn drop(&mut self) {
        // SAFETY: A domain that refuses, because a Mutator was leaked, keeps its handlers.
        unsafe {
            if sys::fermata_domain_destroy(self.raw) == sys::FERMATA_OK {
                ManuallyDrop::drop(&mut self.options);
            }
        }
    }
}

/// An FnOnce and its result, for a callback that runs at most once.
struct Once<F, R> {
    operation: Cell<Option<F>>,
    result: Cell<Option<R>>,
}

impl<F, R> Once<F, R> {
    fn new(operation: F) -> Self {
        Self { operation: Cell::new(Some(operation)), result: Cell::new(None) }
    }

    fn run(&self, call: impl FnOnce(F) -> R) {
        self.result.set(self.operation.take().map(call));
    }

    fn result(&self, status: sys::fermata_status) -> Result<R> {
        check(status).map(|()| self.result.take().expect("an operation that succeeded has run"))
    }
}

/// Shows that the world is stopped, to the thread that stopped it.
pub struct Stop<'domain> {
    domain: &'domain Domain,
    _not_shared: *const (),
}

// SAFETY: As for Domain.
impl Stop<'_> {
    /// Visits every attached thread, the requester included.
    pub fn visit_threads(&self, visit: impl FnMut(&HeldThread)) {
        let visit = RefCell::new(visit);
        let run = |thread: &HeldThread| visit.borrow_mut()(thread);
        let status = Callback::around(run, |callback, arg| unsafe {
            sys::fermata_visit_threads(self.domain.raw, callback.thread_operation(), arg)
        });
        check(status).expect("the world is stopped");
    }

    /// Calls `work` on the caller, and at most once on each of up to `max_helpers` threads that are stopped
    /// at a poll. Helpers may come late or never.
    pub fn share_work(&self, max_helpers: u32, work: impl Fn() + Sync) -> Result<()> {
        check(Callback::around(work, |callback, arg| unsafe {
            sys::fermata_share_work(self.domain.raw, max_helpers, callback.operation(), arg)
        }))
    }
}
