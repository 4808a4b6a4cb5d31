//! Stops, inspects and resumes the threads of a language runtime, with libfermata.
//!
//! ```
//! use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
//!
//! let domain = fermata::Domain::new()?;
//! let is_over = AtomicBool::new(false);
//! std::thread::scope(|scope| {
//!     scope.spawn(|| {
//!         let mutator = domain.attach("worker").unwrap();
//!         while !is_over.load(Relaxed) {
//!             mutator.poll(); // It may be stopped here.
//!         }
//!     });
//!     domain.stop_world("count", |stop| {
//!         stop.visit_threads(|thread| println!("{} is stopped", thread.name()));
//!         is_over.store(true, Relaxed);
//!     })
//! })?;
//! # Ok::<(), fermata::Error>(())
//! ```
//!
//! # Panics
//!
//! No panic unwinds through the library. One in a closure is caught, the stop or handshake ends as usual, and
//! the panic resumes in the call that was given the closure, whichever thread ran it.
//!
//! Fibers, preemption, page polls, statistics and the VM thread are only in [`sys`].
#![warn(missing_docs)]

mod domain;
mod error;
mod held;
mod inline;
mod mutator;
mod mutex;
mod options;
mod panics;
pub mod sys;

pub use domain::{Domain, Stop};
pub use error::{Error, Result};
pub use held::{HeldThread, Roots, ThreadId};
pub use mutator::{Blocked, Mutator, Native, NoSafepoints};
pub use mutex::{Mutex, MutexGuard};
pub use options::Options;

/// The major, minor and patch numbers of the library that is loaded.
pub fn version() -> (u32, u32, u32) {
    // SAFETY: It has no preconditions.
    let number = unsafe { sys::fermata_version() };
    (number / 1_000_000, number / 1000 % 1000, number % 1000)
}
