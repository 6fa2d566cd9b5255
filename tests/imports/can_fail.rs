//! The checks find what they should in small made-up crates, and nothing else.

use std::fs;

use crate::graph::Graph;
use crate::resolve::import_graph;

fn graph(files: &[(&str, &str)]) -> Graph {
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, source).unwrap();
    }
    import_graph(folder.path(), &["lib.rs"])
}

/// `a.rs` imports `b.rs`, so any import of `a.rs` by `b.rs` makes a cycle.
fn cycles_if_b_has(source: &str) -> Vec<String> {
    let lib = "mod a; mod b; pub use a::A as Renamed;";
    graph(&[("lib.rs", lib), ("a.rs", "use crate::b::B; pub struct A;"), ("b.rs", source)]).cycles()
}

#[test]
fn a_cycle_inside_a_folder_is_named_with_its_files() {
    let graph = graph(&[
        ("lib.rs", "mod store;"),
        ("store/mod.rs", "mod a; mod b; mod c; pub use self::{a::A, b::B, c::C};"),
        ("store/a.rs", "use super::B; pub struct A(B);"),
        ("store/b.rs", "pub struct B(crate::store::C);"),
        ("store/c.rs", "use super::a::A; pub struct C(Box<A>);"),
    ]);
    assert_eq!(
        graph.cycles(),
        [
            "a cycle: store/a.rs -> store/b.rs -> store/c.rs -> store/a.rs (by super::B, crate::store::C, super::a::A)"
        ]
    );
}

#[test]
fn an_import_is_found_however_it_is_written() {
    for source in [
        "use crate::a::A;",
        "use crate::Renamed;",
        "use crate::a::A as _;",
        "use crate::a::A::*;",
        "use crate::a::{self as other}; fn f() { other::f() }",
        "fn f() { use super::a::A; }",
        "fn f() -> Vec<crate::a::A> {}",
        "fn f() { println!(\"{}\", crate::a::A); }",
        "fn f() { crate::a::some_macro!(); }",
        "#[serde(from = \"crate::a::A\")] struct B;",
        "mod inline { use super::super::a::A; }",
        "pub use crate::a::A; fn f(_: A) {}",
        "#[cfg(not(test))] use crate::a::A;",
        "#[cfg(test)] fn f() {} fn g(_: crate::a::A) {}",
        "struct B { #[cfg(test)] f: u8, g: crate::a::A }",
    ] {
        let cycles = cycles_if_b_has(source);
        assert!(
            matches!(&cycles[..], [cycle] if cycle.contains("a.rs -> b.rs -> a.rs")),
            "{source}: {cycles:?}"
        );
    }
}

#[test]
fn re_exports_test_code_and_other_crates_are_not_imports() {
    for source in [
        "pub use crate::a::A;",
        "pub(crate) use crate::a::A;",
        "#[cfg(test)] use crate::a::A;",
        "#[cfg(test)] mod tests { use super::*; use crate::a::A; }",
        "#[cfg(all(test, unix))] mod tests;",
        "impl B { #[cfg(test)] fn f(_: crate::a::A) {} }",
        "/// See [`crate::a::A`].\npub struct B;",
        "use a::a; fn f() { a!(); a::A; }",
    ] {
        assert_eq!(cycles_if_b_has(source), [""; 0], "{source}");
    }
}

#[test]
fn a_parent_may_declare_a_child_that_imports_it_but_not_call_it() {
    let cycles =
        |parent| graph(&[("lib.rs", parent), ("run.rs", "pub fn run(_: super::Parent) {}")]).cycles();
    assert_eq!(cycles("mod run; pub use run::run; struct Parent;"), [""; 0]);
    assert_eq!(
        cycles("mod run; struct Parent; fn f() { run::run(Parent) }"),
        ["a cycle: lib.rs -> run.rs -> lib.rs (by run::run, super::Parent)"]
    );
}

#[test]
fn folders_can_form_a_cycle_that_their_files_do_not() {
    let graph = graph(&[
        ("lib.rs", "mod run; mod report;"),
        ("run/mod.rs", "pub mod options; use crate::report::Report;"),
        ("run/options.rs", "pub struct Options;"),
        ("report.rs", "use crate::run::options::Options;"),
    ]);
    assert_eq!(graph.cycles(), [""; 0]);
    assert!(graph.by_top_level_module().cycles()[0].contains("report -> run -> report"));
}

#[test]
#[should_panic(expected = "b.rs: `crate::a::*` hides what is imported")]
fn a_glob_cannot_hide_an_import() {
    cycles_if_b_has("use crate::a::*;");
}

fn http_and_store() -> Graph {
    graph(&[
        ("lib.rs", "mod http; mod store;"),
        ("http/mod.rs", "mod body; pub use body::Body;"),
        ("http/body.rs", "pub struct Body;"),
        ("store.rs", "use crate::http::Body;"),
    ])
}

#[test]
fn an_import_may_go_down_or_sideways_but_not_up() {
    let graph = http_and_store();
    assert_eq!(graph.layering_problems(&[&["lib"], &["store"], &["http"]]), [""; 0]);
    assert_eq!(graph.layering_problems(&[&["lib"], &["http", "store"]]), [""; 0]);
    assert_eq!(
        graph.layering_problems(&[&["lib"], &["http"], &["store"]]),
        ["store.rs imports `crate::http::Body` from http/body.rs, which is in a higher row"]
    );
}

#[test]
fn a_module_without_a_row_is_told_where_to_get_one() {
    assert_eq!(
        http_and_store().layering_problems(&[&["lib"], &["store"]]),
        ["`http` has no row: add it to ROWS in tests/imports/main.rs, below all that import it"]
    );
}

#[test]
fn an_exempt_file_may_import_and_be_imported_from_anywhere() {
    let files =
        [("lib.rs", "mod a; mod old;"), ("a.rs", "use crate::old::Old;"), ("old.rs", "use crate::a::A;")];
    assert_eq!(graph(&files).cycles().len(), 1);
    let graph = graph(&files).without("old.rs");
    assert_eq!([graph.cycles(), graph.layering_problems(&[&["lib", "a"]])].concat(), [""; 0]);
}
