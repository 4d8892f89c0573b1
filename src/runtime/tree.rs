//! The part of the [channel](super::channel) in which the runtime records stacks.
//!
//! It is an array of entries, which form a tree: the stacks that start with the same calls share
//! the entries of those. Every process of a run adds to it.

/// How many entries it has room for.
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

/// What else was counted at the parent. `key` is the index of the counter's name.
pub const COUNTER: u32 = 1;
/// A counter's name or a program's path, of `key` bytes, which fill the entries after this one.
pub const NAME: u32 = 2;
/// With the index of a program's path added: a call or a step, in the function that the parent
/// called. `key` is the address that it returns to, from the program's start, and `count` is its steps.
pub const PLACE: u32 = 3;

/// The `key` of a place outside the program's own code.
pub const ELSEWHERE: u64 = 1;
