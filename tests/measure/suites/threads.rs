// Threads as std offers them. Scenarios under `racy/` are expected to vary.

use std::cell::RefCell;
use std::hint::black_box;
use std::sync::mpsc;
use std::thread;

use check_perf::{CountingAllocator, Suite, count};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn work() {
    for _ in 0..10 {
        drop(black_box(vec![1_u8; 100]));
    }
    count!("work");
}

struct WorksWhenDropped;

impl Drop for WorksWhenDropped {
    fn drop(&mut self) {
        work();
    }
}

thread_local! {
    static FAREWELL: WorksWhenDropped = const { WorksWhenDropped };
    static SCRATCH: RefCell<Vec<u8>> = RefCell::new(vec![0; 64]);
}

fn use_thread_locals() {
    FAREWELL.with(|_| ());
    SCRATCH.with(|scratch| black_box(scratch.borrow().len()));
}

fn scope_of_four() {
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(work);
        }
    });
}

fn pipe(send: impl Fn(Box<u32>) + Send + 'static, receiver: mpsc::Receiver<Box<u32>>) -> u32 {
    let producer = thread::spawn(move || (0..200).map(Box::new).for_each(send));
    let sum = receiver.iter().map(|n| *n).sum();
    producer.join().unwrap();
    sum
}

fn main() -> std::process::ExitCode {
    Suite::new()
        .scenario("joined", |s| {
            s.measure(|| {
                [(); 4]
                    .map(|()| thread::spawn(work))
                    .map(|t| t.join().unwrap())
            });
        })
        .scenario("scope/joined", |s| {
            s.measure(|| {
                thread::scope(|scope| {
                    [(); 4]
                        .map(|()| scope.spawn(work))
                        .map(|t| t.join().unwrap())
                })
            });
        })
        .scenario("scope/unjoined", |s| {
            s.ignore("alloc.peak_bytes").measure(scope_of_four);
        })
        .scenario("racy/scope-peak", |s| s.measure(scope_of_four))
        .scenario("scope/in-the-set-up", |s| {
            scope_of_four();
            s.measure(work);
        })
        .scenario("detached", |s| {
            s.ignore("alloc.peak_bytes")
                .measure(|| drop(thread::spawn(work)));
        })
        .scenario("destructors/joined", |s| {
            s.measure(|| thread::spawn(use_thread_locals).join().unwrap());
        })
        .scenario("destructors/scope", |s| {
            s.measure(|| {
                thread::scope(|scope| {
                    let _handle = scope.spawn(use_thread_locals);
                })
            });
            s.ignore("alloc.peak_bytes");
        })
        .scenario("thousands", |s| {
            s.measure(|| (0..3_000).for_each(|_| thread::spawn(work).join().unwrap()));
        })
        .scenario("channel/filled-then-drained", |s| {
            s.measure(|| {
                let (sender, receiver) = mpsc::channel();
                let send = move |n| sender.send(Box::new(n)).unwrap();
                thread::spawn(|| (0..200).for_each(send)).join().unwrap();
                receiver.iter().map(|n| *n).sum::<u32>()
            });
        })
        .scenario("channel/polled", |s| {
            let (sender, receiver) = mpsc::sync_channel(50);
            let send = move |mut message| {
                while let Err(mpsc::TrySendError::Full(back)) = sender.try_send(message) {
                    message = back;
                    thread::yield_now();
                }
            };
            let receive = |_| loop {
                match receiver.try_recv() {
                    Ok(message) => break message,
                    Err(_) => thread::yield_now(),
                }
            };
            s.ignore("alloc.peak_bytes").measure(|| {
                let producer = thread::spawn(|| (0..200).map(Box::new).for_each(send));
                let sum: u32 = (0..200).map(receive).map(|n| *n).sum();
                producer.join().unwrap();
                count!("work", sum);
            });
        })
        .scenario("racy/channel", |s| {
            let (sender, receiver) = mpsc::channel();
            s.measure(|| pipe(move |n| sender.send(n).unwrap(), receiver));
        })
        .scenario("racy/bounded-channel", |s| {
            let (sender, receiver) = mpsc::sync_channel(8);
            s.measure(|| pipe(move |n| sender.send(n).unwrap(), receiver));
        })
        .run()
}
