//! Imports point down, and no files import each other in a circle, even inside one folder.
//!
//! A file imports another if it names an item that the other defines, under whatever path. `mod` declarations,
//! re-exports and test code are not imports.

mod can_fail;
mod graph;
mod module;
mod resolve;

use std::path::Path;

use graph::Graph;

/// The server's top-level modules, from top to bottom. Each may import from its own row and from those below.
const ROWS: &[&[&str]] = &[
    &["main", "lib", "cli"],
    &["node", "backup"],
    &["http", "ops"],
    &["sockets"],
    &["matchmaking", "accounts", "oidc", "fair_play", "moderation"],
    &["matches", "archiver"],
    &["lifecycle"],
    &["cluster"],
    &["store"],
    &["archive"],
    &["protocol"],
    &[
        "model",
        "settings",
        "metrics",
        "failpoint",
        "recent",
        "retry",
        "supervisor",
        "keyed_count",
        "cost",
        "incidents",
    ],
];

fn graph(folder: &str, roots: &[&str]) -> Graph {
    resolve::import_graph(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), roots)
}

/// Released names forward from `deprecated.rs` to anywhere, and are re-exported where they used to be.
fn server() -> Graph {
    graph("src", &["lib.rs", "main.rs"]).without("deprecated.rs")
}

#[track_caller]
fn assert_none(folder: &str, problems: &[String]) {
    assert!(problems.is_empty(), "in {folder}:\n{}", problems.join("\n"));
}

#[test]
fn the_servers_imports_point_down() {
    assert_none("src", &server().layering_problems(ROWS));
}

#[test]
fn the_servers_files_form_no_cycle() {
    assert_none("src", &server().cycles());
}

#[test]
fn the_load_generators_files_and_folders_form_no_cycle() {
    for (folder, root) in [("loadtest/src", "lib.rs"), ("loadtest/src/bin/barricade-load", "main.rs")] {
        let graph = graph(folder, &[root]).without("deprecated.rs");
        assert_none(folder, &graph.cycles());
        assert_none(folder, &graph.by_top_level_module().cycles());
    }
}
