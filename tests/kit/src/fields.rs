//! Picks fields out of JSON, so that one assertion can compare several.

use serde_json::Value;

/// The values at paths such as `"name result.winner players.0.id"`, as an array, or bare if there is one path.
/// A missing field is null.
pub fn pick(value: &Value, paths: &str) -> Value {
    let at = |path: &str| value.pointer(&format!("/{}", path.replace('.', "/"))).cloned().unwrap_or_default();
    if paths.contains(' ') { paths.split(' ').map(at).collect() } else { at(paths) }
}

/// [`pick`] from each item of an array.
#[track_caller]
pub fn pick_each(list: &Value, paths: &str) -> Value {
    let Some(items) = list.as_array() else { panic!("not an array: {list}") };
    items.iter().map(|item| pick(item, paths)).collect()
}
