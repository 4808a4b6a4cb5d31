//! What a stop or a handshake may do to a thread.
use std::ffi::CStr;
use std::mem;
use std::ops::Range;

use crate::error::{check, Result};
use crate::sys;

/// Names a thread within its domain. It is never reused, so it may outlive the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadId(pub sys::fermata_thread_id);

/// Where a held thread's references may be. Reading them is unsafe, and valid only while it is held.
#[derive(Clone, Debug)]
pub struct Roots {
    /// The part of its stack that is in use.
    pub stack: Range<*const usize>,
    /// Its registers, and whatever it may have taken back into them.
    pub registers: Range<*mut usize>,
}

/// A thread that stands still for as long as this is borrowed.
pub struct HeldThread(*mut sys::fermata_thread);

// SAFETY, of every call below: the library keeps the handle valid, and the thread held, during a callback.
impl HeldThread {
    /// The result must not outlive the callback that was given `thread`.
    pub(crate) unsafe fn new(thread: *mut sys::fermata_thread) -> Self {
        Self(thread)
    }

    /// For the functions in [`sys`].
    pub fn as_ptr(&self) -> *mut sys::fermata_thread {
        self.0
    }

    /// Its id.
    pub fn id(&self) -> ThreadId {
        ThreadId(unsafe { sys::fermata_id(self.0) })
    }

    /// The name that it attached with.
    pub fn name(&self) -> String {
        unsafe { CStr::from_ptr(sys::fermata_name(self.0)) }.to_string_lossy().into_owned()
    }

    /// One of `FERMATA_STATE_*` in [`sys`].
    pub fn state(&self) -> u32 {
        unsafe { sys::fermata_state(self.0) }
    }

    /// Fails for a native thread, unless the domain has `FERMATA_NATIVE_ROOTS`.
    pub fn roots(&self) -> Result<Roots> {
        // Every field may be zero.
        let mut roots =
            sys::fermata_roots { size: mem::size_of::<sys::fermata_roots>(), ..unsafe { mem::zeroed() } };
        check(unsafe { sys::fermata_thread_roots(self.0, &mut roots) })?;
        Ok(Roots {
            stack: roots.stack_pointer.cast()..roots.stack_base.cast(),
            registers: roots.registers..roots.registers.wrapping_add(roots.register_count),
        })
    }

    /// Has the domain's request handler called with `bits` at the thread's next poll.
    pub fn request(&self, bits: u32) {
        unsafe { sys::fermata_request(self.0, bits) }
    }

    /// Marks `frame` and all older frames as unprocessed.
    pub fn set_watermark(&self, frame: usize) -> Result<()> {
        check(unsafe { sys::fermata_set_watermark(self.0, frame) })
    }
}
