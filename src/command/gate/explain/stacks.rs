//! Call stacks as a flame graph shows them: short names of functions, outermost first.

use std::collections::BTreeMap;

use super::names;
use super::origin::Origin;
use super::sites::{self, Counts, Frame};

/// What each stack counted.
pub type Stacks = BTreeMap<Vec<String>, Counts>;

/// Sums the stacks that come to the same functions. Each stack's frames are innermost first.
pub fn of(traced: &[(Counts, Vec<Frame>)]) -> Stacks {
    let mut stacks = Stacks::new();
    for (counts, frames) in traced {
        sites::add(stacks.entry(functions(frames)).or_default(), counts);
    }
    stacks
}

/// The calls inside the window. Of several in a row within the standard library, only the one that
/// other code made is kept: an iterator alone can put twenty frames between two of the user's.
fn functions(frames: &[Frame]) -> Vec<String> {
    let is_code = |frame: &Frame| matches!(frame.origin, Origin::Own | Origin::Dependency(_));
    let frames = sites::outside_allocator(frames);
    let first = frames.iter().position(is_code).unwrap_or(frames.len());
    let (inner, outer) = frames.split_at(first);
    // Inside, the harness is what took the stack. Outside, it is what opened the window.
    let is_ours = |frame: &Frame| frame.origin == Origin::Harness;
    let inner = inner.rsplit(is_ours).next().unwrap_or_default();
    let outer = outer.split(is_ours).next().unwrap_or_default();

    let (mut functions, mut caller) = (Vec::new(), &Origin::Standard);
    for frame in outer.iter().rev().chain(inner.iter().rev()) {
        if is_code(frame) || *caller != Origin::Standard {
            functions.extend(frame.function.as_deref().map(names::short));
        }
        caller = &frame.origin;
    }
    // A closure has the name of the function around it.
    functions.dedup();
    if functions.is_empty() {
        functions.push("(no frame in your code)".to_owned());
    }
    functions
}
