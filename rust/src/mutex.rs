//! A mutex that a stop's operation may lock too.
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;

use crate::{sys, Mutator};

/// Its waiters count as blocked, and are never held by a stop while they own it. A panic does not poison it.
pub struct Mutex<T> {
    raw: UnsafeCell<sys::fermata_mutex>,
    value: UnsafeCell<T>,
}

// SAFETY: Only the owner of the lock reaches the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    /// Unlocked.
    pub const fn new(value: T) -> Self {
        Self { raw: UnsafeCell::new(sys::fermata_mutex { word: 0 }), value: UnsafeCell::new(value) }
    }

    /// Waiting is a safepoint. A caller that is not attached passes `None`. Not recursive.
    pub fn lock(&self, caller: Option<&Mutator<'_>>) -> MutexGuard<'_, T> {
        // SAFETY: A Mutator is the calling thread's.
        unsafe { sys::fermata_mutex_lock(self.raw.get(), caller.map_or(ptr::null_mut(), Mutator::as_ptr)) };
        MutexGuard { mutex: self, value: PhantomData }
    }
}

/// Owns the lock until it is dropped.
#[must_use]
pub struct MutexGuard<'mutex, T> {
    mutex: &'mutex Mutex<T>,
    // Makes the guard Sync only if the value is.
    value: PhantomData<&'mutex mut T>,
}

// SAFETY, of all three: the guard owns the lock.
impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        unsafe { sys::fermata_mutex_unlock(self.mutex.raw.get()) };
    }
}
