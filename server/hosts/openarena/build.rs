//! Keeps the module in memory when the engine unloads it, as it does at each change of map. Its
//! threads and its workers' connections then outlast the map.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
