// The thread pools, runtimes and hashers that users reach for, over mimalloc. Scenarios under
// `racy/` are expected to vary.

use std::hash::BuildHasher;
use std::hint::black_box;

use check_perf::{CountingAllocator, Scenario, Suite, count};
use mimalloc::MiMalloc;
use rayon::prelude::*;
use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: CountingAllocator<MiMalloc> = CountingAllocator::new(MiMalloc);

fn work() -> usize {
    count!("work");
    black_box(vec![1_u8; 100]).len()
}

fn warm_pool() -> rayon::ThreadPool {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    pool.broadcast(|_| ());
    pool
}

fn parallel_sum(s: &mut Scenario) {
    let pool = warm_pool();
    let sum =
        s.measure(|| pool.install(|| (0..2_000).into_par_iter().map(|_| work()).sum::<usize>()));
    assert_eq!(sum, 200_000);
}

fn tasks(runtime: &Runtime) {
    runtime.block_on(async {
        let task = || async {
            let held = black_box(vec![1_u8; 100]);
            tokio::task::yield_now().await;
            work() + held.len()
        };
        for handle in [(); 64].map(|()| tokio::spawn(task())) {
            assert_eq!(handle.await.unwrap(), 200);
        }
    });
}

fn tasks_without_yield(runtime: &Runtime) {
    runtime.block_on(async {
        for handle in [(); 64].map(|()| tokio::spawn(async { work() })) {
            assert_eq!(handle.await.unwrap(), 100);
        }
    });
}

fn two_workers() -> Runtime {
    Builder::new_multi_thread()
        .worker_threads(2)
        .build()
        .unwrap()
}

/// Counts something that depends on the whole order of a set.
fn order(s: &mut Scenario, hasher: impl BuildHasher) {
    s.measure(|| {
        let mut set = hashbrown::HashSet::with_hasher(hasher);
        set.extend(0..100_u64);
        count!(
            "order",
            set.iter()
                .zip(0..)
                .map(|(key, place)| key * place)
                .sum::<u64>()
        );
    });
}

fn main() -> std::process::ExitCode {
    Suite::new()
        .scenario("mimalloc", |s| {
            s.measure(|| {
                let mut bytes = black_box(vec![0_u8; 100]);
                bytes.reserve_exact(900);
                drop(black_box(bytes));
            });
        })
        .scenario("rayon/sum", |s| parallel_sum(s.ignore("alloc.peak_bytes")))
        .scenario("racy/rayon-peak", parallel_sum)
        .scenario("rayon/one-thread", |s| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(1)
                .build()
                .unwrap();
            s.measure(|| {
                pool.install(|| {
                    (0..2_000)
                        .into_par_iter()
                        .filter(|_| work() > 0)
                        .collect::<Vec<_>>()
                })
            });
        })
        .scenario("racy/rayon-collect", |s| {
            let pool = warm_pool();
            s.measure(|| {
                pool.install(|| {
                    (0..2_000)
                        .into_par_iter()
                        .filter(|_| work() > 0)
                        .collect::<Vec<_>>()
                })
            });
        })
        .scenario("tokio/current-thread", |s| {
            let runtime = Builder::new_current_thread().build().unwrap();
            s.measure(|| tasks(&runtime));
        })
        .scenario("tokio/multi-thread", |s| {
            let runtime = two_workers();
            s.ignore("alloc.peak_bytes")
                .measure(|| tasks_without_yield(&runtime));
        })
        .scenario("racy/tokio-yield", |s| {
            let runtime = two_workers();
            s.measure(|| tasks(&runtime));
        })
        .scenario("racy/hashbrown", |s| {
            order(s, hashbrown::DefaultHashBuilder::default())
        })
        .scenario("racy/ahash", |s| order(s, ahash::RandomState::new()))
        .scenario("hashbrown/std-hasher", |s| {
            order(s, std::hash::RandomState::new())
        })
        .scenario("hashbrown/fixed", |s| {
            order(s, foldhash::fast::FixedState::default())
        })
        .scenario("ahash/fixed", |s| {
            order(s, ahash::RandomState::with_seeds(1, 2, 3, 4))
        })
        .scenario("racy/getrandom", |s| {
            s.measure(|| count!("random", getrandom::u32().unwrap()));
        })
        .run()
}
