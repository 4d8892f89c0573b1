#![feature(test)]

extern crate test;

use subject::work;

#[bench]
fn iter(b: &mut test::Bencher) {
    b.bytes = work(50_000).len() as u64;
    b.iter(|| test::black_box(work(1000)));
}

#[bench]
#[ignore]
fn ignored(_: &mut test::Bencher) {
    panic!();
}

#[test]
fn is_no_benchmark() {
    panic!();
}
