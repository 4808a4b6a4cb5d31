//! Finds the installed libfermata with pkg-config. Set FERMATA_STATIC to link libfermata.a.
use std::env;
use std::process::Command;

fn pkg_config(question: &str) -> String {
    let wanted = concat!("fermata >= ", env!("CARGO_PKG_VERSION"));
    let output = Command::new("pkg-config")
        .args(["--print-errors", question, wanted])
        .output()
        .expect("pkg-config is not installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("the library's path is not UTF-8").trim().to_owned()
}

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo:rerun-if-env-changed=FERMATA_STATIC");
    let prefix = pkg_config("--variable=prefix");
    println!("cargo:rustc-link-search=native={prefix}/lib");
    if env::var_os("FERMATA_STATIC").is_some() {
        println!("cargo:rustc-link-lib=static=fermata");
        println!("cargo:rustc-link-lib=stdc++");
    } else {
        println!("cargo:rustc-link-lib=fermata");
    }
    // These two reach only this crate's own tests and benchmark.
    println!("cargo:rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    println!("cargo:rustc-env=FERMATA_PREFIX={prefix}");
}
