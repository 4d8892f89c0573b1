//! Every window calls `work(1000)`, or `work` of its parameter. Whatever is outside one calls `work(50_000)`.

use divan::Bencher;
use subject::work;

#[global_allocator]
static PROFILER: divan::AllocProfiler = divan::AllocProfiler::system();

fn main() {
    divan::main();
}

#[divan::bench]
fn plain() -> Vec<u8> {
    work(1000)
}

#[divan::bench]
fn values(bencher: Bencher) {
    bencher.with_inputs(|| work(50_000)).bench_values(|input| (input, work(1000)));
}

#[divan::bench]
fn local_refs(bencher: Bencher) {
    work(50_000);
    bencher.with_inputs(|| work(50_000)).bench_local_refs(|_| work(1000));
}

#[divan::bench(types = [u8, String])]
fn generic<T>() -> Vec<u8> {
    work(1000)
}

#[divan::bench]
#[ignore]
fn ignored() {
    panic!();
}

mod sizes {
    #[divan::bench(consts = [100, 1000, 10_000])]
    fn work<const SIZE: usize>() -> Vec<u8> {
        subject::work(SIZE)
    }

    #[cfg(feature = "args")]
    #[divan::bench(args = [100, 1000])]
    fn args(size: usize) -> Vec<u8> {
        subject::work(size)
    }
}

#[divan::bench(threads = 2)]
fn threads() -> Vec<u8> {
    work(500)
}
