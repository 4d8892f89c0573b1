//! The runtime's end of the [`channel`].
//!
//! The runtime for timing has this too, and is linked where none of std's code may be left to call.
//! So nothing here can panic.

use std::ffi::{c_int, c_long};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use super::channel::{self, DESCRIPTOR, entry, header};
use super::memory;

/// The mapped file, or null if there is none.
static START: AtomicPtr<u64> = AtomicPtr::new(ptr::null_mut());

unsafe extern "C" {
    fn pread(file: c_int, into: *mut u64, length: usize, from: c_long) -> isize;
    safe fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    fn fcntl(file: c_int, command: c_int, ...) -> c_int;
}

/// Maps the channel, if this process has one. `tree` is the size of that part, should it be wanted.
pub fn open(tree: usize) -> bool {
    let mut first = [0; 4];
    // SAFETY: there is room for that many bytes.
    let read = unsafe { pread(DESCRIPTOR, first.as_mut_ptr(), size_of_val(&first), 0) };
    if read > 0 && first[header::MAGIC] == channel::MAGIC && !is_there() {
        let tree = if first[header::IS_TRACED] == 0 {
            0
        } else {
            tree
        };
        START.store(memory::map(channel::TREE + tree, Some(DESCRIPTOR)), Relaxed);
        hand_on(false);
    }
    is_there()
}

#[inline(always)]
pub fn is_there() -> bool {
    !START.load(Relaxed).is_null()
}

/// Says whether the programs that this process starts get the channel, and so are counted.
pub fn hand_on(is_handed_on: bool) {
    const F_SETFD: c_int = 2;
    if is_there() {
        // SAFETY: this takes no pointer.
        unsafe { fcntl(DESCRIPTOR, F_SETFD, c_int::from(!is_handed_on)) };
    }
}

/// Where a part of the mapped channel starts.
pub fn part<T>(start: usize) -> *mut T {
    START.load(Relaxed).wrapping_byte_add(start).cast()
}

/// A word of the header. Without a channel, all are 0.
pub fn word(place: usize) -> &'static AtomicU64 {
    static NONE: AtomicU64 = AtomicU64::new(0);
    match is_there() {
        // SAFETY: the header is mapped for good, and other processes use it only in this way.
        true => unsafe { AtomicU64::from_ptr(START.load(Relaxed).add(place)) },
        false => &NONE,
    }
}

/// If the benchmark `name` is wanted, how many of its iterations come before the one that counts.
pub fn warm_up_of(name: &[u8]) -> Option<u64> {
    let count = word(header::WANTED).load(Relaxed) as usize;
    // SAFETY: the command has written that many, and nothing changes them.
    let wanted: &[[u64; 2]] = unsafe { std::slice::from_raw_parts(part(channel::WANTED), count) };
    let hash = channel::hash(name);
    let found = wanted.get(wanted.partition_point(|[own, _]| *own < hash))?;
    (found[0] == hash).then_some(found[1])
}

pub fn add(kind: u64, text: &[u8]) {
    let size = 16 + text.len().next_multiple_of(8);
    let start = channel::LOG + word(header::LOGGED).fetch_add(size as u64, Relaxed) as usize;
    if start + size > channel::TREE {
        memory::give_up("it has more benchmarks and child processes than can be recorded\n");
    }
    if matches!(kind, entry::MET | entry::ENDED) {
        word(header::PROGRESS).fetch_add(1, Relaxed);
    }
    // SAFETY: those bytes are within the mapping, and were given to this call alone.
    unsafe {
        part::<u8>(start + 16).copy_from_nonoverlapping(text.as_ptr(), text.len());
        part::<[u64; 2]>(start).write([kind, text.len() as u64]);
    }
}

pub fn add_words(kind: u64, words: &[u64]) {
    // SAFETY: any word can be read as bytes.
    add(kind, unsafe {
        std::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words))
    });
}

/// Where standard error ends, which tells one benchmark's words from another's.
pub fn end_of_errors() -> u64 {
    const SEEK_CUR: c_int = 1;
    lseek(2, 0, SEEK_CUR).max(0) as u64
}
