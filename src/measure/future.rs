//! Tells whether a closure's result is a future, whose work is still to be done.

use std::iter::FusedIterator;
use std::marker::PhantomData;

/// Whether `T` is a future.
///
/// Stable Rust cannot ask that of a type parameter, but std can: `fuse` stops calling an iterator
/// that has ended, unless it is a `FusedIterator`, and this one is that only for futures.
pub fn is_future<T>() -> bool {
    struct Probe<'a, T>(&'a mut u8, PhantomData<fn() -> T>);

    impl<T> Iterator for Probe<'_, T> {
        type Item = ();

        fn next(&mut self) -> Option<()> {
            *self.0 += 1;
            None
        }
    }

    impl<T: Future> FusedIterator for Probe<'_, T> {}

    let mut calls = 0;
    let mut probe = Probe::<T>(&mut calls, PhantomData).fuse();
    probe.next();
    probe.next();
    calls == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is<T>(_: T) -> bool {
        is_future::<T>()
    }

    #[test]
    fn every_shape_of_future_is_one_and_a_closure_is_not() {
        let text = String::new();
        let boxed: std::pin::Pin<Box<dyn Future<Output = ()>>> = Box::pin(async {});
        assert!(is(async { text.len() }) && is(boxed) && is(std::future::ready(1)));
        assert!(!is(|| text.len()) && !is(&text) && !is(()) && !is(Some(async {})));
    }
}
