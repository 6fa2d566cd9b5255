//! Facts that both the page and the server hold. Node.js loads the page's own modules to read them.

use std::{collections::BTreeSet, process::Command};

use serde::de::DeserializeOwned;

use super::SCREENS;
use crate::model::rating::League;

/// The value of a JavaScript expression, in which `module` is that file of `web/`.
fn evaluate<T: DeserializeOwned>(file: &str, expression: &str) -> T {
    let script = format!("import * as module from './web/{file}'; console.log(JSON.stringify({expression}))");
    let output = Command::new("node")
        .args(["--input-type=module", "--eval", &script])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .expect("Node.js is on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs Node.js"]
fn the_page_and_the_server_have_the_same_screens() {
    let paths: Vec<String> = evaluate("routes.js", "Object.keys(module.ROUTES)");
    let on_page: BTreeSet<_> = paths.iter().map(|path| path.split('/').nth(1).unwrap()).collect();
    assert_eq!(on_page, SCREENS.iter().copied().collect(), "web/routes.js (left) and SCREENS (right)");
}

#[test]
#[ignore = "needs Node.js"]
fn the_page_and_the_server_have_the_same_league_thresholds() {
    let on_page: Vec<(League, u32)> = evaluate("online/leagues.js", "module.LEAGUES");
    let mut on_server: Vec<_> =
        (0..100_000).chain([u32::MAX]).map(|trophies| (League::of(trophies), trophies)).collect();
    on_server.dedup_by_key(|(league, _)| *league);
    assert_eq!(on_page, on_server, "web/online/leagues.js (left) and League::of (right)");
}
