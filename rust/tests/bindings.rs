//! Has the C compiler compare `sys` with the installed headers.
use std::fmt::Write as _;
use std::io::Write as _;
use std::mem::{size_of, MaybeUninit};
use std::process::{Command, Stdio};
use std::{fs, ptr};

use fermata::sys;

const BINDINGS: &str = include_str!("../src/sys.rs");
const INCLUDE: &str = concat!(env!("FERMATA_PREFIX"), "/include");

fn expect_to_compile(assertions: &str) {
    let mut compiler = Command::new("cc")
        .args(["-I", INCLUDE, "-include", "fermata/fermata.h", "-fsyntax-only", "-xc", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(assertions.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}

macro_rules! layouts {
    ($($name:ident { $($field:ident)* })*) => {{
        let mut text = String::new();
        $(
            let (name, value) = (stringify!($name), MaybeUninit::<sys::$name>::uninit());
            writeln!(text, "_Static_assert(sizeof({name}) == {}, \"\");", size_of::<sys::$name>()).unwrap();
            $(
                // SAFETY: It takes an address, and reads nothing.
                let offset = unsafe { ptr::addr_of!((*value.as_ptr()).$field) } as usize - value.as_ptr() as usize;
                writeln!(text, "_Static_assert(offsetof({name}, {}) == {offset}, \"\");", stringify!($field)).unwrap();
            )*
        )*
        text
    }};
}

#[test]
fn structs_have_the_headers_layouts() {
    expect_to_compile(&layouts! {
        fermata_thread { poll_word state poll_page watermark }
        fermata_options {
            size visibility polling flags max_threads preemption_signal reserved handler_arg on_misuse
            on_request on_watermark
        }
        fermata_stop_request { size reason timeout_ns flags on_late late_arg }
        fermata_roots { size stack_limit stack_pointer stack_base registers register_count program_counter }
        fermata_stop_record {
            size reason number requested_at_ns reach_ns cleanup_ns operation_ns leave_ns last_thread
            last_thread_activity threads_armed operations
        }
        fermata_mutex { word }
        fermata_condition { sequence waiters }
        fermata_histogram { total_ns max_ns buckets }
        fermata_statistics { size reason stops timeouts reach operation leave }
    });
}

#[test]
fn constants_have_the_headers_values() {
    let mut assertions = String::new();
    for constant in BINDINGS.lines().filter_map(|line| line.strip_prefix("pub const ")) {
        let name = constant.split(':').next().unwrap();
        let value =
            constant.split(['=', ';']).nth(1).unwrap().replace('_', "").replace("usize::MAX", "SIZE_MAX");
        writeln!(assertions, "_Static_assert({name} == ({value}), \"\");").unwrap();
    }
    assert!(assertions.contains("FERMATA_OK"));
    expect_to_compile(&assertions);
}

#[test]
fn every_function_is_bound() {
    let mut declared = 0;
    for header in fs::read_dir(format!("{INCLUDE}/fermata")).unwrap() {
        let text = fs::read_to_string(header.unwrap().path()).unwrap();
        for declaration in text.lines().filter(|line| line.starts_with("FERMATA_API")) {
            let name = declaration.split('(').next().unwrap().rsplit(' ').next().unwrap();
            assert!(BINDINGS.contains(&format!("pub fn {name}(")), "{name} is missing");
            declared += 1;
        }
    }
    assert_eq!(BINDINGS.matches("pub fn ").count(), declared);
}

#[test]
fn the_crate_has_the_librarys_version() {
    let (major, minor, patch) = fermata::version();
    assert_eq!(format!("{major}.{minor}.{patch}"), env!("CARGO_PKG_VERSION"));
}
