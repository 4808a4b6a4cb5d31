//! What a thread does for itself.
use std::marker::PhantomData;
use std::ptr;

use crate::error::{c_string, check, Result};
use crate::inline::Handle;
use crate::{sys, Domain, ThreadId};

/// The calling thread's membership of a domain. It cannot move to another thread:
///
/// ```compile_fail,E0277
/// let domain = fermata::Domain::new().unwrap();
/// let mutator = domain.attach("main").unwrap();
/// std::thread::scope(|scope| drop(scope.spawn(move || mutator.poll())));
/// ```
///
/// Nor can it poll while it is native or blocked:
///
/// ```compile_fail,E0502
/// let domain = fermata::Domain::new().unwrap();
/// let mut mutator = domain.attach("main").unwrap();
/// let _blocked = mutator.blocked();
/// mutator.poll();
/// ```
pub struct Mutator<'domain> {
    thread: Handle,
    domain: PhantomData<&'domain Domain>,
}

// SAFETY, of every call in this file: as for Handle.
impl<'domain> Mutator<'domain> {
    pub(crate) fn attach(domain: &'domain Domain, name: &str) -> Result<Self> {
        let mut thread = ptr::null_mut();
        check(unsafe { sys::fermata_attach(domain.as_ptr(), c_string(name)?.as_ptr(), &mut thread) })?;
        Ok(Self { thread: Handle(thread), domain: PhantomData })
    }

    /// For the functions in [`sys`], and for generated code.
    #[inline]
    pub fn as_ptr(&self) -> *mut sys::fermata_thread {
        self.thread.0
    }

    /// Its id.
    pub fn id(&self) -> ThreadId {
        ThreadId(unsafe { sys::fermata_id(self.as_ptr()) })
    }

    /// True if [`poll`](Self::poll) would take its slow path.
    #[inline(always)]
    pub fn poll_pending(&self) -> bool {
        self.thread.poll_pending()
    }

    /// A safepoint: the thread may be stopped here, run handshakes, and receive requests.
    #[inline(always)]
    pub fn poll(&self) {
        if self.poll_pending() {
            self.thread.poll_slow(0);
        }
    }

    /// A poll before returning into `frame`, which also has that frame processed if it is at or past the
    /// watermark. A frame is any nonzero number that is larger for older frames.
    #[inline(always)]
    pub fn poll_return(&self, frame: usize) {
        if self.poll_pending() || self.thread.is_unprocessed(frame) {
            self.thread.poll_slow(frame);
        }
    }

    /// Has the domain's request handler called with `bits` at the next poll.
    pub fn request(&self, bits: u32) {
        unsafe { sys::fermata_request(self.as_ptr(), bits) }
    }

    /// Keeps the request bits in `mask` pending until a later call leaves them out. Gives the previous mask.
    pub fn defer_requests(&self, mask: u32) -> u32 {
        unsafe { sys::fermata_defer_requests(self.as_ptr(), mask) }
    }

    /// For a foreign call. Stops go ahead without the thread until the guard is dropped.
    #[inline(always)]
    pub fn native(&mut self) -> Native<'_, 'domain> {
        let thread = self.thread;
        thread.enter_native();
        Native { thread, mutator: self }
    }

    /// For a wait. No stop even looks at the thread until the guard is dropped.
    #[inline(always)]
    pub fn blocked(&mut self) -> Blocked<'_> {
        unsafe { sys::fermata_enter_blocked(self.as_ptr()) };
        Blocked { thread: self.thread, mutator: PhantomData }
    }

    /// Until the guard is dropped, polls do nothing, and requests for stops and handshakes fail.
    pub fn forbid_safepoints(&self) -> NoSafepoints<'_> {
        unsafe { sys::fermata_forbid_safepoints(self.as_ptr()) };
        NoSafepoints { thread: self.thread, mutator: PhantomData }
    }
}

impl Drop for Mutator<'_> {
    /// Inside an operation the library refuses, and the thread then stays attached until it exits.
    #[inline(always)]
    fn drop(&mut self) {
        unsafe { sys::fermata_detach(self.as_ptr()) };
    }
}

/// Keeps the thread in the native state. Dropping it is a safepoint.
#[must_use]
pub struct Native<'guard, 'domain> {
    thread: Handle,
    mutator: &'guard mut Mutator<'domain>,
}

impl<'domain> Native<'_, 'domain> {
    /// For foreign code that calls back: runs `callback` in the running state.
    #[inline]
    pub fn call_back<R>(&mut self, callback: impl FnOnce(&mut Mutator<'domain>) -> R) -> R {
        struct Reenter<'a, 'guard, 'domain>(&'a mut Native<'guard, 'domain>);
        impl Drop for Reenter<'_, '_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                // Read again, because the callback may have replaced the mutator.
                self.0.thread = self.0.mutator.thread;
                self.0.thread.enter_native();
            }
        }
        self.thread.leave_native();
        let reenter = Reenter(self);
        callback(reenter.0.mutator)
    }
}

impl Drop for Native<'_, '_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.thread.leave_native();
    }
}

/// Keeps the thread in the blocked state. Dropping it is a safepoint.
#[must_use]
pub struct Blocked<'guard> {
    thread: Handle,
    mutator: PhantomData<&'guard mut ()>,
}

impl Drop for Blocked<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        unsafe { sys::fermata_leave_blocked(self.thread.0) };
    }
}

/// Keeps the thread from reaching a safepoint.
#[must_use]
pub struct NoSafepoints<'guard> {
    thread: Handle,
    mutator: PhantomData<&'guard ()>,
}

impl Drop for NoSafepoints<'_> {
    fn drop(&mut self) {
        unsafe { sys::fermata_allow_safepoints(self.thread.0) };
    }
}
