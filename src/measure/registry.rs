//! A list that any thread can add to from inside the allocator: no lock, and nothing counted.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// A list that only grows. Entries are never freed, so what a thread counted outlives it, with no destructor to order.
pub struct Registry<T> {
    newest: AtomicPtr<Entry<T>>,
}

/// Aligned so that no two threads write to one cache line, or to a pair that is fetched together.
#[repr(align(128))]
struct Entry<T> {
    value: T,
    older: *const Entry<T>,
}

impl<T: Sync + 'static> Registry<T> {
    pub const fn new() -> Self {
        Self {
            newest: AtomicPtr::new(ptr::null_mut()),
        }
    }

    pub fn add(&self, value: T) -> &'static T {
        let layout = Layout::new::<Entry<T>>();
        // SAFETY: an entry holds a pointer, so its size is not zero.
        let entry = unsafe { System.alloc(layout) }.cast::<Entry<T>>();
        if entry.is_null() {
            handle_alloc_error(layout);
        }
        let mut older = self.newest.load(Ordering::Acquire);
        // SAFETY: the block fits an entry and is never freed. It is this thread's alone until the
        // exchange succeeds, and is not written after.
        unsafe {
            entry.write(Entry { value, older });
            while let Err(newer) =
                (self.newest).compare_exchange(older, entry, Ordering::AcqRel, Ordering::Acquire)
            {
                older = newer;
                (*entry).older = older;
            }
            &(*entry).value
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> {
        let mut next = self.newest.load(Ordering::Acquire).cast_const();
        std::iter::from_fn(move || {
            // SAFETY: null, or an entry that `add` finished before it published it.
            let entry = unsafe { next.as_ref() }?;
            next = entry.older;
            Some(&entry.value)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_that_add_at_once_lose_nothing() {
        let registry = Registry::new();
        std::thread::scope(|scope| {
            for thread in 0..8 {
                let registry = &registry;
                scope.spawn(move || {
                    for n in thread * 2_000..(thread + 1) * 2_000 {
                        assert_eq!(*registry.add(n), n);
                    }
                });
            }
        });
        let mut all: Vec<u32> = registry.iter().copied().collect();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..16_000));
    }
}
