//! The library's statuses as Rust errors.
use std::ffi::{CStr, CString};
use std::fmt;

use crate::sys;

/// A status other than success. Its value is one of the `FERMATA_*` statuses in [`sys`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub sys::fermata_status);

/// What every call that can fail gives.
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: Every status has a message that is never null and never freed.
        let message = unsafe { CStr::from_ptr(sys::fermata_status_message(self.0)) };
        formatter.write_str(&message.to_string_lossy())
    }
}

impl std::error::Error for Error {}

pub(crate) fn check(status: sys::fermata_status) -> Result<()> {
    match status {
        sys::FERMATA_OK => Ok(()),
        _ => Err(Error(status)),
    }
}

pub(crate) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error(sys::FERMATA_INVALID_ARGUMENT))
}
