//! On Linux with glibc, links the binary so that the loader has little to do, since hooks start it at every tool call.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static") {
        return;
    }
    // At a random address, some 35,000 pointers are rewritten at each start. That takes longer than a hook's own work.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if let Some(unwinder) = static_unwinder().filter(|_| std::env::var("HOST") == std::env::var("TARGET")) {
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,{unwinder},--no-whole-archive");
    }
}

/// With it, libgcc_s need not be loaded. A compiler that lacks it prints the bare name.
fn static_unwinder() -> Option<String> {
    let answer = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().ok()?;
    Some(String::from_utf8(answer.stdout).ok()?.trim().to_owned()).filter(|path| path.starts_with('/'))
}
