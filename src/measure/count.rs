//! The `count!` macro, and the checks on its arguments, which are the same with every feature set.

use core::ops::Deref;

/// Adds 1, or `n`, to a named counter, from any code and any thread.
///
/// The name is a string literal. `n` is any unsigned integer, and is evaluated exactly once.
/// Only what happens inside a scenario's window is recorded, and it never shows in the
/// allocator's counters. A counter is reported once it has been touched there, even with 0.
///
/// Without the `harness` feature nothing is recorded, and no code is left but `n`'s side effects.
///
/// ```
/// use check_perf::count;
///
/// fn submit(vertices: &[[f32; 2]]) {
///     count!("draw.calls");
///     count!("draw.vertices", vertices.len());
/// }
/// # submit(&[]);
/// ```
///
/// The prefix `alloc.` belongs to the allocator, and an amount cannot be negative:
///
/// ```compile_fail,E0080
/// check_perf::count!("alloc.count");
/// ```
///
/// ```compile_fail,E0277
/// check_perf::count!("balance", -1_i32);
/// ```
#[macro_export]
#[collapse_debuginfo(yes)]
macro_rules! count {
    ($name:literal $(,)?) => {
        $crate::count!($name, 1_u64)
    };
    ($name:literal, $n:expr $(,)?) => {{
        const _: () = $crate::__private::check_name($name);
        let amount = $crate::__private::Amount::of($n).widen();
        $crate::__record!($name, amount)
    }};
}

#[cfg(feature = "harness")]
#[doc(hidden)]
#[macro_export]
#[collapse_debuginfo(yes)]
macro_rules! __record {
    ($name:literal, $amount:ident) => {{
        static SITE: $crate::__private::Site = $crate::__private::Site {
            label: ::core::concat!("\0count!\0", $name, "\0"),
            module: ::core::module_path!(),
            file: ::core::file!(),
            line: ::core::line!(),
        };
        $crate::__private::thread_local! {
            static SLOT: $crate::__private::SlotCache = const { $crate::__private::SlotCache::empty() };
        }
        SITE.add(&SLOT, $amount)
    }};
}

#[cfg(not(feature = "harness"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    ($name:literal, $amount:ident) => {{
        let _: u128 = $amount;
    }};
}

/// Fails the build on a name that no named counter may have.
pub const fn check_name(name: &str) {
    match name.as_bytes() {
        [] => panic!("a counter's name cannot be empty"),
        [b'a', b'l', b'l', b'o', b'c', b'.', ..] => {
            panic!("the prefix `alloc.` is reserved for the allocator's counters")
        }
        _ => {}
    }
}

/// The second argument of `count!`.
///
/// A plain trait bound would turn `count!("x", 3)` into an `i32` and refuse it. Method lookup
/// tries `Amount<u64>` first, which settles an integer of no particular type, and reaches the
/// other types through `Deref`.
pub struct Amount<T>(AnyWidth<T>);

pub struct AnyWidth<T>(T);

impl<T> Amount<T> {
    /// Wraps the argument.
    #[inline(always)]
    pub fn of(n: T) -> Self {
        Self(AnyWidth(n))
    }
}

impl Amount<u64> {
    /// The amount, in a type that holds any.
    #[inline(always)]
    pub fn widen(&self) -> u128 {
        self.0.widen()
    }
}

impl<T> Deref for Amount<T> {
    type Target = AnyWidth<T>;

    #[inline(always)]
    fn deref(&self) -> &AnyWidth<T> {
        &self.0
    }
}

impl<T> AnyWidth<T> {
    #[inline(always)]
    pub fn widen(&self) -> u128
    where
        T: Unsigned,
    {
        self.0.to_u128()
    }
}

#[diagnostic::on_unimplemented(message = "`count!` adds an unsigned integer, not `{Self}`")]
pub trait Unsigned: Copy {
    fn to_u128(self) -> u128;
}

macro_rules! unsigned {
    ($($integer:ty)*) => {$(
        impl Unsigned for $integer {
            #[inline(always)]
            fn to_u128(self) -> u128 {
                self as u128
            }
        }
    )*};
}

unsigned!(u8 u16 u32 u64 u128 usize);
