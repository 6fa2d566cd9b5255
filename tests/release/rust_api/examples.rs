//! The comparison itself, on two versions of a small library: it fails when it should, and only then.

use std::process::Command;

use tempfile::TempDir;

use super::Comparison;

const RELEASE: &str = "
    pub mod store {
        pub type Result<T, E = Error> = std::result::Result<T, E>;
        pub struct Error;
        pub struct Id(pub u64);
        #[derive(Clone)]
        pub struct Lease { pub until: u64, pub draining: bool }
        pub enum Message { Ping, Act { version: u32 } }
        pub struct Beat { pub period: u64, last: u64 }
        impl Beat {
            pub const fn new() -> Self { loop {} }
            pub async fn rest(&self, lease: &Lease) -> Result<Id> { loop {} }
        }
        pub trait Backend { fn get(&self) -> Beat; }
        pub fn open(beat: Beat) {}
    }";

fn documented(source: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("lib.rs"), source).unwrap();
    let mut rustdoc = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/rustdoc-json"));
    rustdoc.args(["--edition=2024", "--crate-name=small", "--out-dir"]).arg(folder.path());
    assert!(rustdoc.arg(folder.path().join("lib.rs")).status().unwrap().success());
    folder
}

/// The paths, within `store`, that the comparison objects to.
fn broken_by(today: &str, may_grow: &[&str]) -> Vec<String> {
    let (release, today) = (documented(RELEASE), documented(today));
    let comparison = Comparison::new(release.path(), today.path(), &["small"]);
    comparison.broken(may_grow).iter().map(|(path, _)| path.replace("small::store::", "")).collect()
}

#[track_caller]
fn assert_breaks(old: &str, new: &str, paths: &[&str]) {
    assert_eq!(broken_by(&RELEASE.replace(old, new), &[]), paths, "after {old:?} became {new:?}");
}

#[test]
fn a_removed_item_is_noticed() {
    assert_breaks("pub fn open", "fn open", &["open"]);
    assert_breaks("fn rest", "fn wait", &["Beat::rest"]);
    assert_breaks("Ping,", "", &["Message", "Message::Ping"]);
}

#[test]
fn a_changed_signature_is_noticed() {
    assert_breaks("lease: &Lease", "lease: Lease", &["Beat::rest"]);
    assert_breaks("-> Result<Id>", "-> Result<u64>", &["Beat::rest"]);
    assert_breaks("async fn", "fn", &["Beat::rest"]);
    assert_breaks("const fn", "fn", &["Beat::new"]);
    assert_breaks("E = Error", "E = ()", &["Beat::rest", "Result"]);
}

#[test]
fn a_removed_or_changed_field_is_noticed() {
    assert_breaks("pub period", "period", &["Beat.period"]);
    assert_breaks(", pub draining: bool", "", &["Lease", "Lease.draining"]);
    assert_breaks("version: u32", "version: u64", &["Message::Act.version"]);
}

#[test]
fn a_lost_trait_is_noticed() {
    assert_breaks("#[derive(Clone)]", "", &["Lease"]);
    assert_breaks("last: u64", "last: std::rc::Rc<u64>", &["Beat"]);
}

#[test]
fn an_addition_that_stops_a_users_code_from_compiling_is_noticed() {
    assert_breaks("pub until", "secret: u8, pub until", &["Lease"]);
    assert_breaks("pub enum", "#[non_exhaustive] pub enum", &["Message"]);
    assert_breaks("fn get", "fn set(&self); fn get", &["Backend"]);
    assert_breaks("pub struct Id(pub u64);", "pub struct Key(pub u64); pub type Id = Key;", &["Id"]);
}

#[test]
fn only_listed_types_may_grow_and_none_may_shrink() {
    let grown = RELEASE.replace("pub until", "pub abilities: u8, pub until").replace("Ping,", "Ping, Pong,");
    assert_eq!(broken_by(&grown, &["small::store::Lease"]), ["Message"]);
    assert_eq!(broken_by(&grown, &["small::store"]), [""; 0]);
    assert_eq!(broken_by(&RELEASE.replace("Ping,", ""), &["small::store"]), ["Message::Ping"]);
}

const REARRANGED: &str = "
    mod timer {
        pub struct BatchTimer { pub period: u64, began: u32 }
        impl BatchTimer { pub const fn new() -> BatchTimer { loop {} } }
    }
    mod deprecated {
        use crate::{store::{Error, Id, Lease}, timer::BatchTimer};
        #[deprecated]
        pub type Beat = BatchTimer;
        impl BatchTimer {
            #[deprecated]
            pub async fn rest(&self, renamed: &Lease) -> Result<Id, Error> { loop {} }
        }
    }
    pub mod cluster {
        #[derive(Clone, Debug)]
        pub struct NodeLease { pub draining: bool, pub until: u64 }
    }
    mod parts {
        pub struct Error;
        pub struct Id(pub u64);
        pub enum Message { Ping, Act { version: u32 } }
    }
    pub mod store {
        #![allow(deprecated)]
        pub use crate::{cluster::NodeLease as Lease, deprecated::Beat, parts::*, timer::BatchTimer};
        pub type Result<T, E = Error> = std::result::Result<T, E>;
        pub trait Backend { fn get(&self) -> BatchTimer; fn set(&self) {} }
        pub const fn open(timer: BatchTimer) {}
    }";

#[test]
fn moves_and_renames_behind_re_exports_and_aliases_break_nothing() {
    assert_eq!(broken_by(REARRANGED, &[]), [""; 0]);
}

#[test]
fn a_signature_that_names_another_type_than_the_released_path_does_is_noticed() {
    let twin = REARRANGED.replace("open(timer: BatchTimer) {}", "open(timer: twin::Beat) {}");
    let twin = twin.replace("pub trait", "pub mod twin { pub struct Beat; } pub trait");
    assert_eq!(broken_by(&twin, &[]), ["open"]);
}
