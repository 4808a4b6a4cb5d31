//! Configuring a domain.
use std::mem;
use std::os::raw::c_void;
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::{panics, sys, HeldThread};

type RequestHandler = dyn Fn(u32) + Send + Sync;
type WatermarkHandler = dyn Fn(&HeldThread, usize) -> usize + Send + Sync;

/// The choices for [`Domain::with_options`](crate::Domain::with_options).
#[derive(Default)]
pub struct Options {
    flags: u32,
    visibility: u32,
    max_threads: u32,
    on_request: Option<Box<RequestHandler>>,
    on_watermark: Option<Box<WatermarkHandler>>,
}

impl Options {
    /// `FERMATA_NATIVE_ROOTS` and its neighbours in [`sys`].
    pub fn flags(self, flags: u32) -> Self {
        Self { flags, ..self }
    }

    /// Has each native transition pay for a fence, and no stop for `membarrier`.
    pub fn fence_transitions(self) -> Self {
        Self { visibility: sys::FERMATA_VISIBILITY_FENCE, ..self }
    }

    /// How many threads may be attached at once.
    pub fn max_threads(self, max_threads: u32) -> Self {
        Self { max_threads, ..self }
    }

    /// Receives request bits, on their thread, in a poll. A panic resumes in that poll.
    pub fn on_request(self, handler: impl Fn(u32) + Send + Sync + 'static) -> Self {
        Self { on_request: Some(Box::new(handler)), ..self }
    }

    /// Processes the thread's frames up to the given one, and returns the next watermark.
    /// A panic aborts the process, since the thread could only resume in frames that are not processed.
    pub fn on_watermark(self, handler: impl Fn(&HeldThread, usize) -> usize + Send + Sync + 'static) -> Self {
        Self { on_watermark: Some(Box::new(handler)), ..self }
    }

    /// The result points to `self`, which must stay where it is for as long as the domain exists.
    pub(crate) fn to_raw(&self) -> sys::fermata_options {
        sys::fermata_options {
            size: mem::size_of::<sys::fermata_options>(),
            visibility: self.visibility,
            polling: sys::FERMATA_POLLING_WORD,
            flags: self.flags,
            max_threads: self.max_threads,
            preemption_signal: 0,
            reserved: 0,
            handler_arg: self as *const Self as *mut c_void,
            on_misuse: None,
            on_request: Some(deliver_request),
            on_watermark: self.on_watermark.as_ref().and(Some(process_frames)),
        }
    }
}

unsafe extern "C" fn deliver_request(_: *mut sys::fermata_thread, bits: u32, options: *mut c_void) {
    if let Some(handler) = &(*options.cast::<Options>()).on_request {
        panics::catch_for_poll(|| handler(bits));
    }
}

unsafe extern "C" fn process_frames(
    thread: *mut sys::fermata_thread,
    frame: usize,
    options: *mut c_void,
) -> usize {
    let handler = (*options.cast::<Options>()).on_watermark.as_ref();
    let process = || handler.map_or(sys::FERMATA_WATERMARK_NONE, |run| run(&HeldThread::new(thread), frame));
    catch_unwind(AssertUnwindSafe(process)).unwrap_or_else(|_| std::process::abort())
}
