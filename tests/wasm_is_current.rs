//! The committed WebAssembly was built from the sources as they are now.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

fn hash_files(root: &Path, path: PathBuf, hashes: &mut BTreeMap<PathBuf, String>) {
    let full = root.join(&path);
    if full.is_dir() {
        let names = fs::read_dir(full).unwrap().map(|entry| entry.unwrap().file_name());
        for name in names.filter(|name| !name.to_string_lossy().starts_with('.')) {
            hash_files(root, path.join(name), hashes);
        }
    } else {
        hashes.insert(path, HEXLOWER.encode(&Sha256::digest(fs::read(full).unwrap())));
    }
}

#[test]
fn the_committed_webassembly_is_built_from_these_sources() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut now = BTreeMap::new();
    for path in [
        "engine/src",
        "engine/wasm/src",
        "scripts/build-wasm",
        "web/engine/engine.wasm",
        "web/engine/rules.wasm",
    ] {
        hash_files(root, path.into(), &mut now);
    }
    let list = fs::read_to_string(root.join("engine/wasm/built.sha256")).unwrap();
    let built: BTreeMap<PathBuf, String> = list
        .lines()
        .map(|line| line.split_once("  ").unwrap())
        .map(|(hash, path)| (path.into(), hash.into()))
        .collect();
    let changed = now.keys().chain(built.keys()).find(|&path| now.get(path) != built.get(path));
    assert_eq!(
        changed, None,
        "this file has changed since the WebAssembly was built: run scripts/build-wasm"
    );
}
