//! The inline functions of `<fermata/thread.h>`, access for access.
use std::sync::atomic::Ordering;

use crate::{panics, sys};

/// A thread's record, on the thread that attached. Passed by value, so that a loop keeps it in a register.
#[derive(Clone, Copy)]
pub(crate) struct Handle(pub(crate) *mut sys::fermata_thread);

// SAFETY, of every call in this file: only the thread that attached has the handle, and the record lasts as
// long as the domain.
impl Handle {
    #[inline(always)]
    fn fields(&self) -> &sys::fermata_thread {
        unsafe { &*self.0 }
    }

    #[inline(always)]
    pub(crate) fn poll_pending(self) -> bool {
        // Pairs with the requester's arming. Relaxed, because a stale value only postpones the answer.
        self.fields().poll_word.load(Ordering::Relaxed) & sys::FERMATA_POLL_MASK != 0
    }

    #[inline(always)]
    pub(crate) fn is_unprocessed(self, frame: usize) -> bool {
        // Others set the watermark only while they hold the thread, so the hold orders this load.
        frame >= self.fields().watermark.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub(crate) fn poll_slow(self, frame: usize) {
        cold_path();
        unsafe { sys::fermata_poll_return_slow(self.0, frame) };
        panics::resume_in_poll();
    }

    #[inline(always)]
    pub(crate) fn enter_native(self) {
        // The store pairs with the requester's load of the state.
        if self.change_state::<{ sys::FERMATA_STATE_NATIVE }>(Ordering::Release, Ordering::Relaxed) != 0 {
            cold_path();
            unsafe { sys::fermata_enter_native_slow(self.0) };
        }
    }

    #[inline(always)]
    pub(crate) fn leave_native(self) {
        // The load pairs with the end of a handshake that ran in this thread's place.
        if self.change_state::<{ sys::FERMATA_STATE_RUNNING }>(Ordering::Relaxed, Ordering::Acquire) != 0 {
            cold_path();
            unsafe { sys::fermata_leave_native_slow(self.0) };
        }
    }

    /// Stores the state, then gives the poll word. The requester's membarrier orders the two.
    #[cfg(not(target_arch = "x86_64"))]
    #[inline(always)]
    fn change_state<const STATE: u32>(self, store: Ordering, load: Ordering) -> u32 {
        self.fields().state.store(STATE, store);
        std::sync::atomic::compiler_fence(Ordering::SeqCst);
        self.fields().poll_word.load(load)
    }

    /// The same two moves that the atomics would be, as docs/jit-contract.md has them. After an ordered
    /// atomic LLVM loads every variable again, the handle included.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn change_state<const STATE: u32>(self, _store: Ordering, _load: Ordering) -> u32 {
        let poll_word;
        unsafe {
            std::arch::asm!(
                "mov dword ptr [{thread} + 4], {state:e}",
                "mov {poll_word:e}, dword ptr [{thread}]",
                thread = in(reg) self.0,
                state = in(reg) STATE,
                poll_word = lateout(reg) poll_word,
                options(nostack, preserves_flags),
            );
        }
        poll_word
    }
}

/// Has the compiler move the caller's branch out of line. It does nothing else.
///
/// LLVM heeds a cold call only if the call survives inlining and cannot unwind, and Rust 1.63 assumes that
/// any foreign function can. So this is recursive as far as the compiler can tell, and calls nothing else.
#[cold]
#[inline]
fn cold_path() {
    let mut recurses = false;
    let flag: *mut bool = &mut recurses;
    // SAFETY: It is a local. The write keeps the recursion from becoming a loop.
    unsafe {
        if flag.read_volatile() {
            cold_path();
            flag.write_volatile(false);
        }
    }
}
