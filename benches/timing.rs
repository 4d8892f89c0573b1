//! Times the workloads that `counters.rs` counts: `cargo bench --bench timing`. Time never gates.

mod draw;

use criterion::{BatchSize, Criterion};
use draw::workloads::WORKLOADS;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for workload in WORKLOADS {
        criterion.bench_function(workload.name, |bencher| {
            bencher.iter_batched_ref(
                workload.set_up,
                |stage| assert_eq!((workload.run)(stage), workload.expected),
                // A stage can hold megabytes, and a cold one is cold only once.
                BatchSize::PerIteration,
            );
        });
    }
    criterion.final_summary();
}
