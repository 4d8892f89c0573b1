//! Times the workloads that `counters.rs` counts: `cargo bench --bench timing`. Time never gates.

mod draw;

use criterion::{BatchSize, Criterion};
use draw::workloads::{self, WORKLOADS};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for workload in WORKLOADS {
        criterion.bench_function(workload.name, |bencher| {
            bencher.iter_batched_ref(
                workload.set_up,
                |canvas| assert_eq!((workload.run)(canvas), workload.expected),
                // A canvas can hold megabytes, and a cold one is cold only once.
                BatchSize::PerIteration,
            );
        });
    }
    for count in workloads::SPRITE_COUNTS {
        criterion.bench_function(&format!("draw/sprites/{count}"), |bencher| {
            bencher.iter_batched_ref(
                || workloads::sprites(count),
                |canvas| assert_eq!(canvas.frame(), workloads::output_of_sprites(count)),
                BatchSize::PerIteration,
            );
        });
    }
    criterion.final_summary();
}
