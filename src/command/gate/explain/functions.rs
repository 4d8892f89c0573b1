//! Call stacks as a flame graph shows them: short names of functions, outermost first.

use super::origin::Origin;
use super::sites::{self, Frame};

/// The calls inside the window. Of several in a row within the standard library, only the one that
/// other code made is kept: an iterator alone can put twenty frames between two of the user's.
pub fn of<'f>(frames: &[&'f Frame]) -> Vec<&'f str> {
    let is_code = |frame: &&Frame| matches!(frame.origin, Origin::Own | Origin::Dependency(_));
    let frames = sites::outside_allocator(frames);
    let first = frames.iter().position(is_code).unwrap_or(frames.len());
    let (inner, outer) = frames.split_at(first);
    // Inside, the harness is what took the stack. Outside, it is what opened the window.
    let is_ours = |frame: &&Frame| frame.origin == Origin::Harness;
    let inner = inner.rsplit(is_ours).next().unwrap_or_default();
    let outer = outer.split(is_ours).next().unwrap_or_default();

    let (mut functions, mut caller) = (Vec::new(), &Origin::Standard);
    for frame in outer.iter().rev().chain(inner.iter().rev()) {
        if is_code(frame) || *caller != Origin::Standard {
            functions.extend(frame.short.as_deref());
        }
        caller = &frame.origin;
    }
    // A closure has the name of the function around it.
    functions.dedup();
    if functions.is_empty() {
        functions.push("(no frame in your code)");
    }
    functions
}
