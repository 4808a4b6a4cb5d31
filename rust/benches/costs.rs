//! Times the crate's poll and transitions beside the same loops in C, in turns, on the same thread.
//! Each loop's body is written out sixteen times, so that its alignment does not decide the result.
//! The loops own the mutator, which gives each call a cleanup for panics, as in most programs.
use std::ffi::CString;
use std::os::raw::{c_char, c_int, c_void};
use std::process::Command;
use std::time::Instant;

use fermata::{sys, Domain, Mutator};

extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<CLoop>;
}
type CLoop = unsafe extern "C" fn(*mut sys::fermata_thread, usize);
type RustLoop = fn(Mutator, usize) -> Mutator;

const LOOPS_IN_C: &str = r"
#include <fermata/fermata.h>
#define TWICE(body) body body
#define LOOP(name, body) \
  void name(fermata_thread* self, size_t laps) { while (laps--) { TWICE(TWICE(TWICE(TWICE(body)))) } }
LOOP(one_poll, fermata_poll(self);)
LOOP(native_and_back, fermata_enter_native(self); fermata_leave_native(self);)
LOOP(blocked_and_back, fermata_enter_blocked(self); fermata_leave_blocked(self);)
";

macro_rules! twice {
    ($body:expr) => {{
        $body;
        $body;
    }};
}

macro_rules! rust_loop {
    ($mutator:ident, $body:expr) => {{
        #[allow(unused_mut)]
        fn run(mut $mutator: Mutator, laps: usize) -> Mutator {
            for _ in 0..laps {
                twice!(twice!(twice!(twice!($body))));
            }
            $mutator
        }
        run
    }};
}

fn load_loops_in_c() -> *mut c_void {
    let source = concat!(env!("CARGO_TARGET_TMPDIR"), "/loops.c");
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/loops.so");
    std::fs::write(source, LOOPS_IN_C).unwrap();
    let include = concat!(env!("FERMATA_PREFIX"), "/include");
    let flags = ["-O2", "-fPIC", "-shared", "-I", include, source, "-o", library];
    assert!(Command::new("cc").args(flags).status().unwrap().success());
    const RTLD_NOW: c_int = 2;
    let path = CString::new(library).unwrap();
    // SAFETY: It has no initializers.
    let handle = unsafe { dlopen(path.as_ptr(), RTLD_NOW) };
    assert!(!handle.is_null(), "the loops in C need the shared library");
    handle
}

fn nanoseconds_each(run: impl FnOnce(usize)) -> f64 {
    const LAPS: usize = 2000;
    let start = Instant::now();
    run(LAPS);
    start.elapsed().as_secs_f64() * 1e9 / (16 * LAPS) as f64
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

fn main() {
    let cases: [(&str, RustLoop); 3] = [
        ("one_poll", rust_loop!(mutator, mutator.poll())),
        (
            "native_and_back",
            rust_loop!(mutator, {
                let _native = mutator.native();
            }),
        ),
        (
            "blocked_and_back",
            rust_loop!(mutator, {
                let _blocked = mutator.blocked();
            }),
        ),
    ];
    let library = load_loops_in_c();
    let domain = Domain::new().unwrap();
    let mut mutator = domain.attach("main").ok();
    let handle = mutator.as_ref().unwrap().as_ptr();
    println!("{:18} {:>9} {:>9} {:>9}", "", "Rust, ns", "C, ns", "ratio");
    for (name, in_rust) in cases {
        let symbol = CString::new(name).unwrap();
        // SAFETY: LOOPS_IN_C defines each with that type, and the handle is this thread's.
        let in_c = unsafe { dlsym(library, symbol.as_ptr()) }.unwrap();
        let pairs: Vec<(f64, f64)> = (0..501)
            .map(|_| {
                let rust =
                    nanoseconds_each(|laps| mutator = mutator.take().map(|owned| in_rust(owned, laps)));
                (rust, nanoseconds_each(|laps| unsafe { in_c(handle, laps) }))
            })
            .collect();
        let (rust, c) = (median(pairs.iter().map(|pair| pair.0)), median(pairs.iter().map(|pair| pair.1)));
        println!("{name:18} {rust:9.2} {c:9.2} {:9.2}", median(pairs.iter().map(|(rust, c)| rust / c)));
    }
}
