//! Code that the gate did not build: shared libraries and other programs.

use serde_json::{Value, json};

use crate::fixture::collecting;

const SHARED: &str = r#"
#include <pthread.h>
#include <threads.h>
int twice(int n) { return 2 * n; }
void on_a_thread(void *(*callback)(void *)) {
    pthread_t thread;
    pthread_create(&thread, 0, callback, 0);
    pthread_join(thread, 0);
}
void on_a_c11_thread(int (*callback)(void *)) {
    thrd_t thread;
    thrd_create(&thread, callback, 0);
    thrd_join(thread, 0);
}
int aio_read64(void *transfer);
int read_later(void *transfer) { return aio_read64(transfer); }"#;

const BUILD_SCRIPT: &str = r#"fn main() {
    let folder = std::env::var("OUT_DIR").unwrap();
    for (file, soname) in [("libshared.so", "libshared.so.1.2"), ("libshared.so.1.2", "libshared.so.1.2"), ("libplugin-3.1.so", "plugin")] {
        let mut cc = std::process::Command::new("cc");
        cc.args(["-shared", "-fPIC", "-pthread", "shared.c", &format!("-Wl,-soname,{soname}"), "-o", &format!("{folder}/{file}")]);
        assert!(cc.status().unwrap().success());
    }
    println!("cargo::rustc-link-search={folder}");
}"#;

const SCENARIOS: &str = r#"
    .scenario("calls", |s| drop(s.measure(|| unsafe { twice(1) })))
    .scenario("set-up", |s| {
        unsafe { twice(1) };
        Command::new("true").status().unwrap();
        s.measure(|| (black_box(2.0_f64).ln(), std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(())))));
    })
    .scenario("plugin", |s| s.measure(|| unsafe {
        dlclose(dlopen(concat!(env!("OUT_DIR"), "/libplugin-3.1.so\0").as_ptr(), 2));
    }))
    .scenario("callback", |s| s.measure(|| unsafe { on_a_thread(spin) }))
    .scenario("c11", |s| s.measure(|| unsafe { on_a_c11_thread(spin) }))
    .scenario("programs", |s| s.measure(|| {
        Command::new("/bin/true").status().unwrap();
        check_perf::uncounted(|| Command::new("false").status().unwrap());
    }))
    .scenario("server", |s| {
        let mut server = Command::new("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
        s.measure(|| server.wait().unwrap());
    })
    .scenario("only-work", |s| {
        for name in ["count", "reallocs", "frees", "bytes", "peak_bytes"] { s.ignore(&format!("alloc.{name}")); }
        s.measure(|| ());
    })
    .scenario("timer", |s| s.measure(|| unsafe {
        static DONE: std::sync::OnceLock<()> = std::sync::OnceLock::new();
        extern "C" fn callback(_: usize) { spin(0); check_perf::uncounted(|| DONE.set(())); }
        let mut timer = 0;
        timer_create(0, &[0, ON_A_THREAD, callback as *const () as usize, 0, 0, 0, 0, 0], &mut timer);
        timer_settime(timer, 0, &[0, 0, 0, 1], 0);
        check_perf::uncounted(|| DONE.wait());
    }))
    .scenario("aio", |s| s.measure(|| if std::path::Path::new("aio").exists() {
        let transfer = Box::leak(Box::new([0; 32]));
        (transfer[5], transfer[6]) = (ON_A_THREAD, spin as *const () as usize);
        unsafe { read_later(transfer) };
    }))"#;

const DECLARATIONS: &str = r#"
    use std::process::Command;
    #[link(name = "shared")]
    unsafe extern "C" {
        fn twice(n: i32) -> i32;
        fn on_a_thread(callback: extern "C" fn(usize) -> usize);
        fn dlopen(path: *const u8, flags: i32) -> usize;
        fn dlclose(library: usize) -> i32;
        fn timer_create(clock: i32, event: *const [usize; 8], timer: *mut usize) -> i32;
        fn timer_settime(timer: usize, flags: i32, times: *const [i64; 4], before: usize) -> i32;
        fn on_a_c11_thread(callback: extern "C" fn(usize) -> usize);
        fn read_later(transfer: *mut [usize; 32]) -> i32;
    }
    const ON_A_THREAD: usize = 2 << 32;
    extern "C" fn spin(_: usize) -> usize { (0..1_000_000).map(black_box).count() }
    fn main"#;

#[test]
#[ignore = "needs a C compiler"]
fn what_the_window_ran_outside_the_suite_is_named_and_no_threads_steps_are_lost() {
    let project = collecting(&["work"], SCENARIOS);
    project.edit("benches/counters.rs", "fn main", DECLARATIONS);
    project.write("shared.c", SHARED);
    project.write("build.rs", BUILD_SCRIPT);
    project.check_perf(&["--emit", "measured.json"]);
    let measured: Value = serde_json::from_str(&project.read("measured.json")).unwrap();
    assert_eq!(
        measured["marks"],
        json!({
            "callback": {"not_counted": ["libshared.so"]},
            "calls": {"not_counted": ["libshared.so"]},
            "c11": {"not_counted": ["libshared.so"]},
            "plugin": {"not_counted": ["libplugin.so"]},
            "programs": {"not_counted": ["true"]},
            "server": {"not_counted": ["cat"]},
        })
    );
    let counts = &measured["scenarios"];
    let millions = |scenario: &str| counts[scenario]["work.steps"].as_u64().unwrap() / 1_000_000;
    assert!(millions("callback") > 0 && millions("timer") == millions("callback"));
    assert_eq!(millions("c11"), millions("callback"));
    assert_eq!(
        counts["only-work"],
        json!({"work.bulk_bytes": 0, "work.steps": 1})
    );

    project.write("aio", "");
    let run = project.check_perf(&["--only", "aio"]);
    run.exits(2).says("SIGEV_THREAD");
}
