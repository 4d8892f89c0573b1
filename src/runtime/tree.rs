//! The file in which the runtime records stacks, and from which the command reads them.
//!
//! It is an array of entries, which form a tree: the stacks that start with the same calls share
//! the entries of those. The command makes it, as zeros, and the traced process maps it.

/// The variable that names the file. Its absence means that no stacks are wanted.
pub const VARIABLE: &std::ffi::CStr = c"CHECK_PERF_STACKS";
/// How many entries the file has room for.
pub const ROOM: usize = 1 << 25;

/// The first entry is the tree's root, whose `count` says how many follow it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Entry {
    /// The index of an earlier entry.
    pub parent: u32,
    pub kind: u32,
    pub key: u64,
    pub count: u64,
}

/// A call or a step, in the function that the parent called. `key` is the address that it returns
/// to, from the start of the program, and `count` is its steps.
pub const PLACE: u32 = 1;
/// What else was counted at the parent. `key` is the index of the counter's name.
pub const COUNTER: u32 = 2;
/// A counter's name of `key` bytes, which fill the entries after this one.
pub const NAME: u32 = 3;

/// The `key` of a place outside the program's own code.
pub const ELSEWHERE: u64 = 1;
