//! Walks a stack without the unwinder, by remembering how large each frame was.
//!
//! The unwinder decodes tables anew for every frame of every walk. But on x86-64 a call leaves its
//! return address on the stack, and nearly every function has the same frame each time that it
//! makes a given call. So one return address tells how far it is to the next. Whatever is new, or
//! can vary, goes to the unwinder.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::hint::black_box;

use super::unwind::{self, Caller};

/// How many addresses a walk returns. This leaves room for the frames that the unwinder sees below the anchor.
const DEPTH: usize = unwind::DEPTH - 8;

/// Stands for the walking function itself, which has no return address to be known by.
const START: usize = 0;

/// How far it is from one return address on the stack to the next.
#[derive(Clone, Copy, PartialEq)]
enum Distance {
    Bytes(usize),
    Outermost,
    Varies,
}

/// Walks stacks. For each return address that it has seen, it remembers how far up the stack the
/// next one lies.
pub struct Walker(BTreeMap<usize, Distance>);

impl Walker {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// The return addresses on this thread's stack, innermost first.
    #[inline(never)]
    pub fn return_addresses(&mut self) -> Vec<usize> {
        let local = 0_usize;
        let anchor = black_box(&raw const local).addr();
        let addresses = self.recall(anchor).unwrap_or_else(|| self.learn(anchor));
        black_box(&local);
        addresses
    }

    fn recall(&self, anchor: usize) -> Option<Vec<usize>> {
        let (bottom, top) = own_stack()?;
        let mut addresses = Vec::with_capacity(DEPTH);
        let (mut address, mut pointer) = (START, anchor);
        while addresses.len() < DEPTH {
            match *self.0.get(&address)? {
                Distance::Bytes(bytes) => pointer = pointer.checked_add(bytes)?,
                Distance::Outermost => break,
                Distance::Varies => return None,
            }
            // A coroutine's stack lies elsewhere, and its end is not known.
            if anchor < bottom || pointer > top {
                return None;
            }
            // SAFETY: this reads the thread's own stack, between a live local and its top. In
            // assembly, since after a wrong step the word may be one that Rust takes for unset.
            unsafe {
                std::arch::asm!(
                    "mov {}, [{} - 8]",
                    out(reg) address,
                    in(reg) pointer,
                    options(nostack, readonly, preserves_flags),
                );
            }
            if address == START {
                return None;
            }
            addresses.push(address);
        }
        Some(addresses)
    }

    fn learn(&mut self, anchor: usize) -> Vec<usize> {
        let mut callers: Vec<Caller> = unwind::callers();
        let is_whole = callers.len() < unwind::DEPTH;
        callers.retain(|caller| caller.stack_pointer > anchor);
        let (mut address, mut pointer) = (START, anchor);
        for caller in &callers {
            let bytes = caller.stack_pointer.checked_sub(pointer);
            self.note(
                address,
                bytes
                    .filter(|bytes| *bytes >= 8)
                    .map_or(Distance::Varies, Distance::Bytes),
            );
            (address, pointer) = (caller.return_address, caller.stack_pointer);
            if !self.0.contains_key(&address) && may_realign(caller) {
                self.note(address, Distance::Varies);
            }
        }
        if is_whole {
            self.note(address, Distance::Outermost);
        }
        let addresses = callers.iter().map(|caller| caller.return_address);
        addresses.take(DEPTH).collect()
    }

    fn note(&mut self, address: usize, distance: Distance) {
        let known = self.0.entry(address).or_insert(distance);
        if *known != distance {
            *known = Distance::Varies;
        }
    }
}

/// Whether the code before the call holds an `and rsp, …`. The size of such a frame depends on where
/// it starts, and a wrong step could land on a stale return address and go unnoticed.
fn may_realign(caller: &Caller) -> bool {
    unsafe extern "C" {
        fn _Unwind_FindEnclosingFunction(address: *const c_void) -> *const u8;
    }

    // For code with no unwind information, a walk reports the start of the previous frame's
    // function. This lookup answers null instead.
    // SAFETY: it only searches tables for the address.
    let function = unsafe { _Unwind_FindEnclosingFunction(caller.return_address as *const c_void) };
    let length = caller.return_address.checked_sub(function.addr());
    let Some(length) = length.filter(|_| !function.is_null() && function.addr() == caller.function)
    else {
        return true;
    };
    // SAFETY: the tables say that all of this is the code of one running function, which is mapped and readable.
    let code = unsafe { std::slice::from_raw_parts(function, length) };
    // Aligning to 16, as a thread's first function does, moves nothing.
    code.windows(4)
        .any(|bytes| matches!(bytes, [0x48, 0x81, 0xe4, _] | [0x48, 0x83, 0xe4, ..0xf0]))
}

/// The bounds of the stack that the system gave this thread.
fn own_stack() -> Option<(usize, usize)> {
    /// Room for a `pthread_attr_t`, which has 56 bytes.
    type Attributes = [u64; 8];

    unsafe extern "C" {
        fn pthread_self() -> usize;
        fn pthread_getattr_np(thread: usize, into: *mut Attributes) -> c_int;
        fn pthread_attr_getstack(
            of: *const Attributes,
            start: *mut usize,
            size: *mut usize,
        ) -> c_int;
        fn pthread_attr_destroy(attributes: *mut Attributes) -> c_int;
    }

    thread_local! {
        static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
    }

    if BOUNDS.get().is_none() {
        let (mut attributes, mut start, mut size) = ([0; 8], 0, 0);
        // SAFETY: the attributes are read and destroyed only after they have been filled in.
        unsafe {
            if pthread_getattr_np(pthread_self(), &mut attributes) == 0 {
                let known = pthread_attr_getstack(&attributes, &mut start, &mut size) == 0;
                BOUNDS.set(known.then_some((start, start + size)));
                pthread_attr_destroy(&mut attributes);
            }
        }
    }
    BOUNDS.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Descends through frames of several sizes, one of them realigned, and compares at the end.
    #[inline(never)]
    fn descend(path: &[u8], walker: &mut Walker) {
        #[repr(align(256))]
        struct Aligned;

        #[inline(never)]
        fn holding<T>(path: &[u8], walker: &mut Walker) {
            let local = std::mem::MaybeUninit::<T>::uninit();
            descend(black_box(path), walker);
            black_box(&local);
        }

        match path {
            [0, rest @ ..] => holding::<[u8; 24]>(rest, walker),
            [1, rest @ ..] => holding::<[u8; 1_000]>(rest, walker),
            [_, rest @ ..] => holding::<(Aligned, u8)>(rest, walker),
            [] => {
                let quick = walker.return_addresses();
                let true_addresses = unwind::callers().into_iter().map(|c| c.return_address);
                // The first of each is in this function, or deeper.
                let outer: Vec<usize> = true_addresses.skip_while(|a| *a != quick[1]).collect();
                assert_eq!(quick[1..], outer[..outer.len().min(DEPTH - 1)]);
            }
        }
        black_box(());
    }

    #[test]
    fn a_frame_that_realigns_is_distrusted_at_first_sight() {
        let mut walker = Walker::new();
        descend(&[2], &mut walker);
        assert!(
            walker
                .0
                .values()
                .any(|distance| *distance == Distance::Varies)
        );
    }

    // A function with no unwind information.
    std::arch::global_asm!(
        ".globl check_perf_bare_call",
        "check_perf_bare_call:",
        "push rax",
        "call rsi",
        "pop rcx",
        "ret",
    );

    #[test]
    fn a_frame_without_unwind_information_is_distrusted_and_its_code_is_not_read() {
        unsafe extern "C" {
            fn check_perf_bare_call(last: *mut c_void, visit: extern "C" fn(*mut c_void));
        }
        extern "C" fn visit(last: *mut c_void) {
            // SAFETY: this is the local below, which nothing else is using.
            unsafe { *last.cast::<Caller>() = *unwind::callers().last().unwrap() };
        }

        let mut last = Caller::default();
        // SAFETY: the code above calls its second argument with its first, on an aligned stack.
        unsafe { check_perf_bare_call((&raw mut last).cast(), visit) };
        let start = (check_perf_bare_call as *const ()).addr();
        assert_eq!(last.return_address, start + 3);
        // Whatever start the walk gave it, even one in unmapped memory.
        for function in [last.function, start - 1, 1] {
            assert!(may_realign(&Caller { function, ..last }));
        }
    }

    #[test]
    fn the_shortcut_finds_what_the_unwinder_does() {
        let (mut walker, mut random) = (Walker::new(), fastrand::Rng::with_seed(1));
        for kinds in [2, 3] {
            for _ in 0..300 {
                let path = Vec::from_iter((0..random.u8(..40)).map(|_| random.u8(..kinds)));
                descend(&path, &mut walker);
            }
            let varies = walker
                .0
                .values()
                .any(|distance| *distance == Distance::Varies);
            assert_eq!(varies, kinds == 3);
        }
    }
}
