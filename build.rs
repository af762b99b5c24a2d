//! Links the binary at a fixed address on Linux with glibc.
//!
//! A hook runs around every tool call. A position-independent hank has the loader rewrite some 35,000 pointers at each
//! start, which takes longer than the hook itself and grows with the binary.

fn main() {
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
