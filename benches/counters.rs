//! The project's own suite: the draw path's workloads, which `.perf-baseline.json` gates.

mod draw;

use std::process::ExitCode;

use check_perf::{CountingAllocator, Growth, Suite};
use draw::workloads::{self, WORKLOADS};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn main() -> ExitCode {
    let mut suite = Suite::new();
    for workload in WORKLOADS {
        suite = suite.scenario(workload.name, |s| {
            let mut canvas = (workload.set_up)();
            let output = s.measure(|| (workload.run)(&mut canvas));
            assert_eq!(output, workload.expected);
        });
    }
    suite
        .sweep(
            "draw/sprites",
            workloads::SPRITE_COUNTS,
            Growth::Linear,
            |s, count| {
                let mut canvas = workloads::sprites(count);
                let output = s.measure(|| canvas.frame());
                assert_eq!(output, workloads::output_of_sprites(count));
            },
        )
        .run()
}
