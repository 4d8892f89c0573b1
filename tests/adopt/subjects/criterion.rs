//! Every window calls `work(1000)`, or `work` of its parameter. Whatever is outside one calls `work(50_000)`.
#![allow(deprecated)]

use std::time::{Duration, Instant};

use criterion::measurement::{Measurement, ValueFormatter, WallTime};
use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use subject::work;

fn kinds(c: &mut Criterion) {
    work(50_000);
    c.bench_function("iter", |b| {
        work(50_000);
        b.iter(|| work(1000));
        work(50_000);
    });
    c.bench_function("batched", |b| {
        b.iter_batched(|| work(50_000), |input| (input, work(1000)), BatchSize::SmallInput)
    });
    c.bench_function("batched_ref", |b| {
        b.iter_batched_ref(|| work(50_000), |_| work(1000), BatchSize::PerIteration)
    });
    c.bench_function("with_setup", |b| b.iter_with_setup(|| work(50_000), |input| (input, work(1000))));
    c.bench_function("large_drop", |b| b.iter_with_large_drop(|| work(1000)));
    c.bench_function("custom", |b| b.iter_custom(timed));

    let mut group = c.benchmark_group("sizes");
    group.sample_size(10);
    for size in [100, 1000, 10_000] {
        group.bench_with_input(BenchmarkId::new("work", size), &size, |b, &size| b.iter(|| work(size)));
    }
    group.finish();
}

fn timed(iterations: u64) -> Duration {
    work(50_000);
    let start = Instant::now();
    for _ in 0..iterations {
        work(1000);
    }
    let taken = start.elapsed();
    work(50_000);
    taken
}

#[cfg(not(feature = "async"))]
fn awaited(_: &mut Criterion) {}

#[cfg(feature = "async")]
fn awaited(c: &mut Criterion) {
    use std::task::{Context, Poll, Waker};

    struct Spinning;
    impl criterion::async_executor::AsyncExecutor for Spinning {
        fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
            let mut future = std::pin::pin!(future);
            loop {
                if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    return value;
                }
            }
        }
    }
    c.bench_function("async/iter", |b| b.to_async(Spinning).iter(|| async { work(1000) }));
    c.bench_function("async/batched", |b| {
        let routine = |input| async { (input, work(1000)) };
        b.to_async(Spinning).iter_batched(|| work(50_000), routine, BatchSize::SmallInput)
    });
    c.bench_function("async/batched_ref", |b| {
        b.to_async(Spinning).iter_batched_ref(|| work(50_000), |_| async { work(1000) }, BatchSize::LargeInput)
    });
    c.bench_function("async/custom", |b| b.to_async(Spinning).iter_custom(|n| async move { timed(n) }));
}

struct Own;

impl Measurement for Own {
    type Intermediate = ();
    type Value = f64;

    fn start(&self) {}
    fn end(&self, _: ()) -> f64 {
        1.0
    }
    fn add(&self, a: &f64, b: &f64) -> f64 {
        a + b
    }
    fn zero(&self) -> f64 {
        0.0
    }
    fn to_f64(&self, value: &f64) -> f64 {
        *value
    }
    fn formatter(&self) -> &dyn ValueFormatter {
        WallTime.formatter()
    }
}

fn measured(c: &mut Criterion<Own>) {
    c.bench_function("own measurement", |b| b.iter(|| work(1000)));
}

criterion_group!(plain, kinds, awaited);
criterion_group!(name = own; config = Criterion::default().with_measurement(Own); targets = measured);
criterion_main!(plain, own);
