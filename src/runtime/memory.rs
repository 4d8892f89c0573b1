//! A list and a table in memory that comes straight from the kernel, so that no allocator of the
//! program's sees them.

use std::ffi::{c_int, c_long, c_void};
use std::ptr;

unsafe extern "C" {
    fn mmap(at: usize, size: usize, access: c_int, how: c_int, file: c_int, from: c_long) -> isize;
    fn munmap(start: *mut c_void, size: usize) -> c_int;
    fn write(file: c_int, bytes: *const u8, length: usize) -> isize;
    fn _exit(code: c_int) -> !;
}

/// Ends the process, as one that could not be counted.
pub fn give_up(message: &str) -> ! {
    // SAFETY: the message is live.
    unsafe {
        write(2, message.as_ptr(), message.len());
        _exit(2)
    }
}

/// Maps `size` bytes for reading and writing: those of `file`, or else zeros.
pub fn map<T>(size: usize, file: Option<c_int>) -> *mut T {
    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    const PRIVATE_AND_ANONYMOUS: c_int = 0x22;

    let (how, file) = file.map_or((PRIVATE_AND_ANONYMOUS, -1), |file| (SHARED, file));
    // SAFETY: a mapping at a place of the kernel's choice disturbs nothing.
    match unsafe { mmap(0, size, READ_AND_WRITE, how, file, 0) } {
        -1 => give_up("there is no memory left for check-perf's own records\n"),
        start => ptr::with_exposed_provenance_mut(start as usize),
    }
}

/// Items that start as zeros, and for which all zeros is a value.
struct Block<T> {
    start: *mut T,
    room: usize,
}

impl<T: Copy> Block<T> {
    const EMPTY: Self = Self {
        start: ptr::dangling_mut(),
        room: 0,
    };

    /// A fresh block with twice the room. That is always a power of two.
    fn doubled(&self) -> Self {
        let room = (2 * self.room).max(256);
        Self {
            start: map(room * size_of::<T>(), None),
            room,
        }
    }

    #[inline(always)]
    fn items(&mut self) -> &mut [T] {
        // SAFETY: the mapping is this block's own, and has that many.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.room) }
    }

    fn release(&mut self) {
        if self.room > 0 {
            // SAFETY: the mapping is this block's own, and is forgotten here.
            unsafe { munmap(self.start.cast(), self.room * size_of::<T>()) };
        }
        *self = Self::EMPTY;
    }
}

/// A stack of items. It has no destructor, so that a thread-local can hold it.
pub struct List<T> {
    block: Block<T>,
    length: usize,
}

impl<T: Copy> List<T> {
    pub const EMPTY: Self = Self {
        block: Block::EMPTY,
        length: 0,
    };

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        if self.length == self.block.room {
            self.grow();
        }
        self.block.items()[self.length] = item;
        self.length += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let mut larger = self.block.doubled();
        larger.items()[..self.length].copy_from_slice(self.block.items());
        self.block.release();
        self.block = larger;
    }

    #[inline(always)]
    pub fn last(&mut self) -> Option<T> {
        self.block.items().get(self.length.wrapping_sub(1)).copied()
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let last = self.last()?;
        self.length -= 1;
        Some(last)
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    pub fn release(&mut self) {
        self.block.release();
        self.clear();
    }
}

/// Numbers by key. No key is 0, and one that was never set has the value 0.
pub struct Table {
    /// Keys with their values. At most half are taken.
    slots: Block<(u64, u64)>,
    taken: usize,
}

impl Table {
    pub const EMPTY: Self = Self {
        slots: Block::EMPTY,
        taken: 0,
    };

    #[inline(always)]
    pub fn get(&mut self, key: u64) -> u64 {
        self.slot(key).map_or(0, |slot| slot.1)
    }

    pub fn set(&mut self, key: u64, value: u64) {
        if 2 * self.taken >= self.slots.room {
            let mut old = std::mem::replace(self, Self::EMPTY);
            self.slots = old.slots.doubled();
            for &mut (key, value) in old.slots.items() {
                if value != 0 {
                    self.set(key, value);
                }
            }
            old.release();
        }
        if let Some(slot) = self.slot(key) {
            let (earlier, _) = std::mem::replace(slot, (key, value));
            self.taken += usize::from(earlier == 0);
        }
    }

    /// The slot that has `key`, or else the free one that it would get.
    #[inline(always)]
    fn slot(&mut self, key: u64) -> Option<&mut (u64, u64)> {
        let slots = self.slots.items();
        let mixed = u128::from(key) * 0x9e37_79b9_7f4a_7c15;
        let mut index = ((mixed >> 64) as u64 ^ (mixed as u64 >> 32)) as usize;
        loop {
            index &= slots.len().wrapping_sub(1);
            let (own, _) = *slots.get(index)?;
            if own == key || own == 0 {
                return slots.get_mut(index);
            }
            index += 1;
        }
    }

    pub fn release(&mut self) {
        self.slots.release();
        self.taken = 0;
    }
}
