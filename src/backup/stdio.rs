//! `-` in place of a file name, which means standard input or output.

use std::path::Path;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call `path` in a message.
pub fn name_of(path: &Path, standard: &str) -> String {
    if is_standard(path) { standard.into() } else { path.display().to_string() }
}
