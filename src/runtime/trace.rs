//! Gives every step, and whatever else is counted, to its stack in the command's [`tree`].
//!
//! Walking the stack at each step would be slow. But every function takes a step as it is entered,
//! so a thread can keep a copy of its calls, and has only to look at the innermost frame.

use std::cell::UnsafeCell;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};

use super::frame::{self, Record};
use super::memory::{self, List, Table};
use super::tree::{self, Entry};
use super::{channel, log};

/// The mapped tree, or null if no stacks are wanted.
static ENTRIES: AtomicPtr<Entry> = AtomicPtr::new(ptr::null_mut());
/// The kind of this program's places.
static PLACE: AtomicU32 = AtomicU32::new(0);

/// How many of a thread's latest steps can be taken back.
const RECENT: usize = 64;

/// The index of an entry.
pub type Node = u32;
const ROOT: Node = 0;

/// A call that is in progress.
#[derive(Clone, Copy)]
struct Call {
    /// Where its record is.
    frame: usize,
    return_address: usize,
    node: Node,
}

/// One thread's part in the trace. Each thread adds entries of its own, and so needs no lock.
pub struct Tracer {
    /// Outermost first.
    calls: List<Call>,
    /// The entry for each pair of a parent and an address.
    known: Table,
    /// Calls that are about to be added to `calls`, and addresses on their way to a new entry.
    found: List<Call>,
    path: List<u64>,
    /// The places of the latest steps. `steps` counts them round and round.
    recent: [Node; RECENT],
    steps: usize,
}

thread_local! {
    static TRACER: UnsafeCell<Tracer> = const {
        UnsafeCell::new(Tracer {
            calls: List::EMPTY,
            known: Table::EMPTY,
            found: List::EMPTY,
            path: List::EMPTY,
            recent: [ROOT; RECENT],
            steps: 0,
        })
    };
}

unsafe extern "C" {
    /// The linker puts these at the start and the end of the program.
    safe static __ehdr_start: u8;
    safe static _end: u8;
}

/// Begins to record stacks in the channel. `program` is the path of this process's own.
pub fn start(program: &[u8]) {
    if !frame::HAS_RECORDS {
        memory::give_up("the stacks of steps cannot be recorded on this processor\n");
    }
    ENTRIES.store(log::part(channel::TREE), Relaxed);
    PLACE.store(tree::PLACE + add_name(program), Relaxed);
}

#[inline(always)]
pub fn is_wanted() -> bool {
    !cfg!(check_perf_optimised) && !ENTRIES.load(Relaxed).is_null()
}

/// This thread's tracer.
///
/// # Safety
/// Stacks are wanted, and the thread is hidden while it has the tracer, so that nothing asks again.
#[inline(always)]
pub unsafe fn own<'a>() -> &'a mut Tracer {
    // SAFETY: it is this thread's, and the caller has the only reference.
    unsafe { &mut *TRACER.with(UnsafeCell::get) }
}

/// An entry that this thread has added, or that belongs to one at rest.
#[inline(always)]
fn entry<'a>(node: Node) -> &'a mut Entry {
    // SAFETY: every node is within the file, and only the thread that added it writes it.
    unsafe { &mut *ENTRIES.load(Relaxed).add(node as usize) }
}

/// Adds an entry, with room for `more` after it.
fn add(parent: Node, kind: u32, key: u64, more: u32) -> Node {
    // SAFETY: the root's count is only used through this, and its low half comes first.
    let used = unsafe { AtomicU32::from_ptr((&raw mut (*ENTRIES.load(Relaxed)).count).cast()) };
    let node = used.fetch_add(1 + more, Relaxed) + 1;
    if (node + more) as usize >= tree::ROOM {
        memory::give_up("it has more than 30 million distinct stacks. Explain a smaller input\n");
    }
    *entry(node) = Entry {
        parent,
        kind,
        key,
        count: 0,
    };
    node
}

fn add_name(name: &[u8]) -> Node {
    let more = name.len().div_ceil(size_of::<Entry>());
    let node = add(ROOT, tree::NAME, name.len() as u64, more as u32);
    // SAFETY: the entries after it were added for these bytes.
    unsafe {
        let text = ENTRIES.load(Relaxed).add(node as usize + 1).cast::<u8>();
        text.copy_from_nonoverlapping(name.as_ptr(), name.len());
    }
    node
}

/// An address as the tree has it.
#[inline(always)]
fn offset(address: usize) -> u64 {
    let (start, end) = ((&raw const __ehdr_start).addr(), (&raw const _end).addr());
    match (start..end).contains(&address) {
        true => (address - start) as u64,
        false => tree::ELSEWHERE,
    }
}

#[inline(always)]
fn pair(parent: Node, offset: u64) -> u64 {
    u64::from(parent) << 38 | offset
}

impl Tracer {
    /// The entry of the place that called the function whose record is `callee`. `stack` holds the
    /// addresses at which other records may be read.
    #[inline(always)]
    pub fn place(&mut self, callee: Record, stack: std::ops::Range<usize>) -> Node {
        let node = self.enter(callee.caller, stack);
        self.child(node, offset(callee.return_address))
    }

    #[inline(always)]
    pub fn count_step(&mut self, place: Node) {
        entry(place).count += 1;
        self.recent[self.steps % RECENT] = place;
        self.steps += 1;
    }

    /// The place of the thread's latest step.
    pub fn latest(&self) -> Node {
        self.recent[self.steps.wrapping_sub(1) % RECENT]
    }

    pub fn take_back(&mut self, steps: u64) {
        for _ in 0..steps {
            let place = self.latest();
            if place == ROOT {
                return;
            }
            entry(place).count -= 1;
            self.steps -= 1;
            self.recent[self.steps % RECENT] = ROOT;
        }
    }

    /// Adds to the counter `name` at `place`. The name lies in the program's own constants.
    pub fn count(&mut self, place: Node, name: &[u8], amount: u64) {
        let key = pair(place, offset(name.as_ptr().addr()));
        let mut node = self.known.get(key) as Node;
        if node == ROOT {
            node = add(place, tree::COUNTER, self.name(name).into(), 0);
            self.known.set(key, node.into());
        }
        entry(node).count = entry(node).count.saturating_add(amount);
    }

    fn name(&mut self, name: &[u8]) -> Node {
        let key = pair(tree::ROOM as Node, offset(name.as_ptr().addr()));
        let mut node = self.known.get(key) as Node;
        if node == ROOT {
            node = add_name(name);
            self.known.set(key, node.into());
        }
        node
    }

    /// Brings `calls` up to date, given the innermost frame, and returns that one's entry.
    ///
    /// C code may use the frame pointer for anything. So the walk ends where the chain leaves the
    /// stack or turns back, and what it has found goes on top of the calls that are known.
    #[inline(always)]
    fn enter(&mut self, mut frame: usize, mut stack: std::ops::Range<usize>) -> Node {
        'walk: while stack.contains(&frame) && frame.is_multiple_of(size_of::<usize>()) {
            // SAFETY: it is in the live part of this thread's stack.
            let record = unsafe { frame::record_at(frame) };
            while let Some(call) = self.calls.last().filter(|call| call.frame <= frame) {
                if call.frame == frame && call.return_address == record.return_address {
                    break 'walk;
                }
                self.calls.pop();
            }
            self.found.push(Call {
                frame,
                return_address: record.return_address,
                node: ROOT,
            });
            (stack.start, frame) = (frame + 1, record.caller);
        }
        let mut node = self.calls.last().map_or(ROOT, |call| call.node);
        while let Some(call) = self.found.pop() {
            node = self.child(node, offset(call.return_address));
            self.calls.push(Call { node, ..call });
        }
        node
    }

    #[inline(always)]
    fn child(&mut self, parent: Node, address: u64) -> Node {
        match self.known.get(pair(parent, address)) as Node {
            ROOT => self.new_child(parent, address),
            node => node,
        }
    }

    /// A call that recursion repeats is kept only where it is innermost. Otherwise a function that
    /// calls itself from two places would have a new stack for every call.
    #[cold]
    fn new_child(&mut self, parent: Node, address: u64) -> Node {
        self.path.clear();
        self.path.push(address);
        let mut above = parent;
        while above != ROOT && entry(above).key != address {
            self.path.push(entry(above).key);
            above = entry(above).parent;
        }
        let mut node = match above {
            ROOT => add(parent, PLACE.load(Relaxed), address, 0),
            repeated => entry(repeated).parent,
        };
        while let Some(address) = self.path.pop().filter(|_| above != ROOT) {
            let key = pair(node, address);
            node = match self.known.get(key) as Node {
                ROOT => add(node, PLACE.load(Relaxed), address, 0),
                known => known,
            };
            self.known.set(key, node.into());
        }
        self.known.set(pair(parent, address), node.into());
        node
    }

    /// Gives the memory of a thread that ends back.
    pub fn release(&mut self) {
        self.calls.release();
        self.known.release();
        self.found.release();
        self.path.release();
    }
}
