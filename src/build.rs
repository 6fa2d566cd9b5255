//! The web client is embedded, so a file that is added to it must rebuild the binary too.

fn main() {
    println!("cargo::rerun-if-changed=web");
}
