//! The C API, name for name. The comments in `<fermata/*.h>` say what each item does.
//!
//! A callback passed to these functions must not panic. The rest of the crate sees to that.
#![allow(missing_docs, non_camel_case_types)]

use std::os::raw::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

pub type Operation = Option<unsafe extern "C" fn(*mut c_void)>;
pub type ThreadOperation = Option<unsafe extern "C" fn(*mut fermata_thread, *mut c_void)>;
pub type FiberOperation = Option<unsafe extern "C" fn(*mut fermata_fiber, *mut c_void)>;

// fermata/base.h

#[repr(C)]
pub struct fermata_domain {
    _opaque: [u8; 0],
}

pub type fermata_thread_id = u64;
pub type fermata_status = u32;
pub const FERMATA_OK: fermata_status = 0;
pub const FERMATA_INVALID_ARGUMENT: fermata_status = 1;
pub const FERMATA_OUT_OF_RESOURCES: fermata_status = 2;
pub const FERMATA_UNSUPPORTED: fermata_status = 3;
pub const FERMATA_DOMAIN_IN_USE: fermata_status = 4;
pub const FERMATA_ALREADY_ATTACHED: fermata_status = 5;
pub const FERMATA_WRONG_THREAD: fermata_status = 6;
pub const FERMATA_TOO_MANY_THREADS: fermata_status = 7;
pub const FERMATA_THREAD_GONE: fermata_status = 8;
pub const FERMATA_TIMED_OUT: fermata_status = 9;
pub const FERMATA_CANCELLED: fermata_status = 10;
pub const FERMATA_NOT_STOPPED: fermata_status = 11;
pub const FERMATA_NOT_SUSPENDED: fermata_status = 12;
pub const FERMATA_WOULD_DEADLOCK: fermata_status = 13;
pub const FERMATA_SAFEPOINT_FORBIDDEN: fermata_status = 14;
pub const FERMATA_WRONG_STATE: fermata_status = 15;
pub const FERMATA_SHUT_DOWN: fermata_status = 16;
pub const FERMATA_NO_ROOTS: fermata_status = 17;
pub const FERMATA_UNKNOWN_STACK: fermata_status = 18;
pub const FERMATA_FRAME_GONE: fermata_status = 19;

extern "C" {
    pub fn fermata_status_message(status: fermata_status) -> *const c_char;
}

// fermata/version.h

pub const FERMATA_VERSION_MAJOR: u32 = 0;
pub const FERMATA_VERSION_MINOR: u32 = 2;
pub const FERMATA_VERSION_PATCH: u32 = 0;

extern "C" {
    pub fn fermata_version() -> u32;
}

// fermata/domain.h

pub const FERMATA_VISIBILITY_MEMBARRIER: u32 = 0;
pub const FERMATA_VISIBILITY_FENCE: u32 = 1;
pub const FERMATA_VISIBILITY_SERIALIZE_PAGE: u32 = 2;
pub const FERMATA_POLLING_WORD: u32 = 0;
pub const FERMATA_POLLING_THREAD_PAGE: u32 = 1;
pub const FERMATA_POLLING_GLOBAL_PAGE: u32 = 2;
pub const FERMATA_NATIVE_ROOTS: u32 = 1 << 0;
pub const FERMATA_STATISTICS: u32 = 1 << 1;
pub const FERMATA_WATCH_LATE_THREADS: u32 = 1 << 2;
pub const FERMATA_KEEP_EXITED_THREADS: u32 = 1 << 3;
pub const FERMATA_PRECISE_ROOTS: u32 = 1 << 4;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_options {
    pub size: usize,
    pub visibility: u32,
    pub polling: u32,
    pub flags: u32,
    pub max_threads: u32,
    pub preemption_signal: c_int,
    pub reserved: u32,
    pub handler_arg: *mut c_void,
    pub on_misuse:
        Option<unsafe extern "C" fn(*mut fermata_thread, fermata_status, *const c_char, *mut c_void)>,
    pub on_request: Option<unsafe extern "C" fn(*mut fermata_thread, u32, *mut c_void)>,
    pub on_watermark: Option<unsafe extern "C" fn(*mut fermata_thread, usize, *mut c_void) -> usize>,
}

extern "C" {
    pub fn fermata_domain_create(
        or_null: *const fermata_options,
        out: *mut *mut fermata_domain,
    ) -> fermata_status;
    pub fn fermata_domain_destroy(domain: *mut fermata_domain) -> fermata_status;
    pub fn fermata_domain_shutdown(domain: *mut fermata_domain) -> fermata_status;
    pub fn fermata_domain_visibility(domain: *const fermata_domain) -> u32;
}

// fermata/thread.h

pub const FERMATA_POLL_MASK: u32 = 0x7fff_ffff;
pub const FERMATA_WATERMARK_TOP: usize = 0;
pub const FERMATA_WATERMARK_NONE: usize = usize::MAX;

#[repr(C)]
pub struct fermata_thread {
    pub poll_word: AtomicU32,
    pub state: AtomicU32,
    pub poll_page: AtomicPtr<c_void>,
    pub watermark: AtomicUsize,
}
pub const FERMATA_STATE_RUNNING: u32 = 0;
pub const FERMATA_STATE_RUNTIME: u32 = 1;
pub const FERMATA_STATE_NATIVE: u32 = 2;
pub const FERMATA_STATE_BLOCKED: u32 = 3;
pub const FERMATA_STATE_PREEMPTIBLE: u32 = 4;

extern "C" {
    pub fn fermata_attach(
        domain: *mut fermata_domain,
        name: *const c_char,
        out: *mut *mut fermata_thread,
    ) -> fermata_status;
    pub fn fermata_detach(thread: *mut fermata_thread) -> fermata_status;
    pub fn fermata_current(domain: *mut fermata_domain) -> *mut fermata_thread;
    pub fn fermata_id(thread: *const fermata_thread) -> fermata_thread_id;
    pub fn fermata_name(thread: *const fermata_thread) -> *const c_char;
    pub fn fermata_state(thread: *const fermata_thread) -> u32;
    pub fn fermata_set_user_data(thread: *mut fermata_thread, data: *mut c_void);
    pub fn fermata_user_data(thread: *const fermata_thread) -> *mut c_void;
    pub fn fermata_poll_slow(thread: *mut fermata_thread);
    pub fn fermata_poll_return_slow(thread: *mut fermata_thread, frame: usize);
    pub fn fermata_enter_native_slow(thread: *mut fermata_thread);
    pub fn fermata_leave_native_slow(thread: *mut fermata_thread);
    pub fn fermata_enter_blocked(thread: *mut fermata_thread);
    pub fn fermata_leave_blocked(thread: *mut fermata_thread);
    pub fn fermata_try_leave_blocked(thread: *mut fermata_thread) -> bool;
    pub fn fermata_enter_runtime(thread: *mut fermata_thread);
    pub fn fermata_leave_runtime(thread: *mut fermata_thread);
    pub fn fermata_enter_preemptible(thread: *mut fermata_thread) -> fermata_status;
    pub fn fermata_leave_preemptible(thread: *mut fermata_thread);
    pub fn fermata_forbid_safepoints(thread: *mut fermata_thread);
    pub fn fermata_allow_safepoints(thread: *mut fermata_thread);
    pub fn fermata_request(thread: *mut fermata_thread, bits: u32);
    pub fn fermata_defer_requests(thread: *mut fermata_thread, mask: u32) -> u32;
    pub fn fermata_set_watermark(thread: *mut fermata_thread, frame: usize) -> fermata_status;
}

// fermata/stop.h

pub const FERMATA_STOP_SHARED: u64 = 1 << 0;
pub const FERMATA_ACTIVITY_UNKNOWN: u32 = 0;
pub const FERMATA_ACTIVITY_RUNNING: u32 = 1;
pub const FERMATA_ACTIVITY_OFF_CPU: u32 = 2;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_stop_request {
    pub size: usize,
    pub reason: *const c_char,
    pub timeout_ns: u64,
    pub flags: u64,
    pub on_late: Option<unsafe extern "C" fn(fermata_thread_id, *const c_char, *mut c_void)>,
    pub late_arg: *mut c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_roots {
    pub size: usize,
    pub stack_limit: *const c_void,
    pub stack_pointer: *const c_void,
    pub stack_base: *const c_void,
    pub registers: *mut usize,
    pub register_count: usize,
    pub program_counter: *const c_void,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_stop_record {
    pub size: usize,
    pub reason: *const c_char,
    pub number: u64,
    pub requested_at_ns: u64,
    pub reach_ns: u64,
    pub cleanup_ns: u64,
    pub operation_ns: u64,
    pub leave_ns: u64,
    pub last_thread: fermata_thread_id,
    pub last_thread_activity: u32,
    pub threads_armed: u32,
    pub operations: u64,
}

extern "C" {
    pub fn fermata_stop_world(
        domain: *mut fermata_domain,
        reason: *const c_char,
        op: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_stop_with(
        domain: *mut fermata_domain,
        request: *const fermata_stop_request,
        op: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_stop_begin(
        domain: *mut fermata_domain,
        or_null: *const fermata_stop_request,
    ) -> fermata_status;
    pub fn fermata_stop_end(domain: *mut fermata_domain) -> fermata_status;
    pub fn fermata_visit_threads(
        domain: *mut fermata_domain,
        visit: ThreadOperation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_thread_roots(thread: *mut fermata_thread, out: *mut fermata_roots) -> fermata_status;
    pub fn fermata_share_work(
        domain: *mut fermata_domain,
        max_helpers: u32,
        work: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_code_patched(domain: *mut fermata_domain) -> fermata_status;
    pub fn fermata_add_cleanup(
        domain: *mut fermata_domain,
        task: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_remove_cleanup(
        domain: *mut fermata_domain,
        task: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_current_stop(domain: *const fermata_domain) -> *const fermata_stop_record;
    pub fn fermata_set_stop_listener(
        domain: *mut fermata_domain,
        listener: Option<unsafe extern "C" fn(*const fermata_stop_record, *mut c_void)>,
        arg: *mut c_void,
    ) -> fermata_status;
}

// fermata/handshake.h

#[repr(C)]
pub struct fermata_ticket {
    _opaque: [u8; 0],
}

extern "C" {
    pub fn fermata_handshake(
        domain: *mut fermata_domain,
        id: fermata_thread_id,
        op: ThreadOperation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_handshake_all(
        domain: *mut fermata_domain,
        op: ThreadOperation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_await_grace_period(domain: *mut fermata_domain) -> fermata_status;
    pub fn fermata_handshake_post(
        domain: *mut fermata_domain,
        id: fermata_thread_id,
        op: ThreadOperation,
        cancelled_or_null: Operation,
        arg: *mut c_void,
        out_or_null: *mut *mut fermata_ticket,
    ) -> fermata_status;
    pub fn fermata_ticket_wait(ticket: *mut fermata_ticket) -> fermata_status;
    pub fn fermata_ticket_cancel(ticket: *mut fermata_ticket) -> fermata_status;
    pub fn fermata_suspend(domain: *mut fermata_domain, id: fermata_thread_id) -> fermata_status;
    pub fn fermata_resume(domain: *mut fermata_domain, id: fermata_thread_id) -> fermata_status;
}

// fermata/fiber.h

#[repr(C)]
pub struct fermata_fiber {
    _opaque: [u8; 0],
}

extern "C" {
    pub fn fermata_fiber_create(
        domain: *mut fermata_domain,
        stack: *const c_void,
        bytes: usize,
        out: *mut *mut fermata_fiber,
    ) -> fermata_status;
    pub fn fermata_fiber_destroy(fiber: *mut fermata_fiber) -> fermata_status;
    pub fn fermata_switch_fiber(
        thread: *mut *mut fermata_thread,
        to_or_null: *mut fermata_fiber,
        jump_or_null: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_current_fiber(thread: *const fermata_thread) -> *mut fermata_fiber;
    pub fn fermata_fiber_set_user_data(fiber: *mut fermata_fiber, data: *mut c_void);
    pub fn fermata_fiber_user_data(fiber: *const fermata_fiber) -> *mut c_void;
    pub fn fermata_visit_fibers(
        domain: *mut fermata_domain,
        visit: FiberOperation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_handshake_fiber(
        fiber: *mut fermata_fiber,
        op: FiberOperation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_fiber_roots(fiber: *mut fermata_fiber, out: *mut fermata_roots) -> fermata_status;
    pub fn fermata_fiber_set_watermark(fiber: *mut fermata_fiber, frame: usize) -> fermata_status;
}

// fermata/unwind.h

extern "C" {
    pub fn fermata_unwind_to(frame: *const c_void);
}

// fermata/mutex.h

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_mutex {
    pub word: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_condition {
    pub sequence: u32,
    pub waiters: u32,
}

extern "C" {
    pub fn fermata_mutex_lock(mutex: *mut fermata_mutex, self_or_null: *mut fermata_thread);
    pub fn fermata_mutex_try_lock(mutex: *mut fermata_mutex) -> bool;
    pub fn fermata_mutex_unlock(mutex: *mut fermata_mutex);
    pub fn fermata_condition_wait(
        condition: *mut fermata_condition,
        mutex: *mut fermata_mutex,
        self_or_null: *mut fermata_thread,
        timeout_ns: u64,
    ) -> fermata_status;
    pub fn fermata_condition_signal(condition: *mut fermata_condition);
    pub fn fermata_condition_broadcast(condition: *mut fermata_condition);
}

// fermata/statistics.h

pub const FERMATA_HISTOGRAM_BUCKETS: usize = 40;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_histogram {
    pub total_ns: u64,
    pub max_ns: u64,
    pub buckets: [u64; FERMATA_HISTOGRAM_BUCKETS],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct fermata_statistics {
    pub size: usize,
    pub reason: *const c_char,
    pub stops: u64,
    pub timeouts: u64,
    pub reach: fermata_histogram,
    pub operation: fermata_histogram,
    pub leave: fermata_histogram,
}

extern "C" {
    pub fn fermata_visit_statistics(
        domain: *mut fermata_domain,
        visit: Option<unsafe extern "C" fn(*const fermata_statistics, *mut c_void)>,
        arg: *mut c_void,
    ) -> fermata_status;
}

// fermata/vm_thread.h

#[repr(C)]
pub struct fermata_vm_thread {
    _opaque: [u8; 0],
}

extern "C" {
    pub fn fermata_vm_thread_start(
        domain: *mut fermata_domain,
        guaranteed_interval_ns: u64,
        out: *mut *mut fermata_vm_thread,
    ) -> fermata_status;
    pub fn fermata_vm_thread_submit(
        vm_thread: *mut fermata_vm_thread,
        reason: *const c_char,
        op: Operation,
        arg: *mut c_void,
    ) -> fermata_status;
    pub fn fermata_vm_thread_join(vm_thread: *mut fermata_vm_thread) -> fermata_status;
}

// fermata/jit.h

pub const FERMATA_POLL_WORD_OFFSET: usize = 0;
pub const FERMATA_POLL_BYTE_OFFSET: usize = 0;
pub const FERMATA_STATE_OFFSET: usize = 4;
pub const FERMATA_POLL_PAGE_OFFSET: usize = 8;
pub const FERMATA_WATERMARK_OFFSET: usize = 16;

extern "C" {
    pub fn fermata_poll_stub() -> *const c_void;
    pub fn fermata_global_poll_page(domain: *const fermata_domain) -> *const c_void;
}
