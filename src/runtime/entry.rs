//! Where a program of the counting build begins.

use std::ffi::{c_char, c_int};

use super::stack::Stack;
use super::wrapped::wrap;
use super::{benchmarks, session, threads};

wrap! {
    fn __wrap_main / __real_main(count: c_int, arguments: *const *const c_char) -> c_int {
        threads::run(Stack::set_up_main, || {
            let is_whole = session::start();
            benchmarks::start();
            if is_whole {
                session::open_whole();
            }
            __real_main(count, arguments)
        })
    }
}
