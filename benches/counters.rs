//! The project's own suite: the draw path's workloads, which `.perf-baseline.json` gates.

mod draw;

use std::process::ExitCode;

use check_perf::{CountingAllocator, Suite};
use draw::workloads::WORKLOADS;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn main() -> ExitCode {
    let mut suite = Suite::new();
    for workload in WORKLOADS {
        suite = suite.scenario(workload.name, |s| {
            let mut stage = (workload.set_up)();
            let output = s.measure(|| (workload.run)(&mut stage));
            assert_eq!(output, workload.expected);
        });
    }
    suite.run()
}
