//! Follows each path in a crate, through any re-exports, to the file that defines its item.

use std::collections::BTreeMap;
use std::path::Path;

use crate::graph::Graph;
use crate::module::{Module, Segments};

/// The imports of the crates whose root files in `folder` are `roots`. Files are named relative to `folder`.
pub fn import_graph(folder: &Path, roots: &[&str]) -> Graph {
    let mut graph = Graph::default();
    for root in roots {
        let mut modules = Modules::default();
        modules.add(folder, Segments::new(), root, read(&folder.join(root)));
        modules.add_imports_to(&mut graph);
    }
    graph
}

fn read(file: &Path) -> Module {
    let source = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    Module::read(
        &syn::parse_file(&source).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items,
    )
}

enum Target<'a> {
    Module(Segments),
    Item { file: &'a str },
}

/// A crate's modules by their paths, each with its file.
#[derive(Default)]
struct Modules(BTreeMap<Segments, (String, Module)>);

impl Modules {
    fn add(&mut self, folder: &Path, path: Segments, file: &str, mut module: Module) {
        for (name, inline) in std::mem::take(&mut module.children) {
            let child = [&path[..], &[name]].concat();
            if let Some(inline) = inline {
                self.add(folder, child, file, inline);
            } else {
                let stem = child.join("/");
                let file =
                    if folder.join(&stem).join("mod.rs").exists() { stem + "/mod.rs" } else { stem + ".rs" };
                self.add(folder, child, &file, read(&folder.join(&file)));
            }
        }
        self.0.insert(path, (file.into(), module));
    }

    fn add_imports_to(&self, graph: &mut Graph) {
        for (scope, (file, module)) in &self.0 {
            graph.add_file(file);
            for glob in &module.globs {
                let of_a_module = matches!(self.resolve(scope, glob, false), Some(Target::Module(_)));
                assert!(
                    !of_a_module,
                    "{file}: `{}::*` hides what is imported; name the items",
                    glob.join("::")
                );
            }
            // Naming a module imports nothing yet: the paths that go through it do.
            for path in &module.paths {
                if let Some(Target::Item { file: definer }) = self.resolve(scope, path, false) {
                    graph.add_import(file, definer, &path.join("::"));
                }
            }
        }
    }

    /// `None` for whatever is not reached through a module of this crate: other crates, and local names.
    /// `continues` says that further segments follow `path`.
    fn resolve(&self, scope: &[String], path: &[String], continues: bool) -> Option<Target<'_>> {
        let mut current = scope.to_vec();
        for (index, name) in path.iter().enumerate() {
            let (file, module) = &self.0[&current];
            let continues = continues || index + 1 < path.len();
            let child = [&current[..], std::slice::from_ref(name)].concat();
            let is_child = self.0.contains_key(&child);
            current = match (name.as_str(), module.aliases.get(name)) {
                ("crate", _) => Segments::new(),
                ("self", _) => current,
                ("super", _) => current.split_last()?.1.to_vec(),
                // A module and a function may share a name, and only the module can be followed by `::`.
                (_, alias) if is_child && (continues || alias.is_none()) => child,
                // As in `use anyhow::anyhow`, which would otherwise lead back to itself.
                (_, Some(alias)) if alias[0] == *name && !is_child => return None,
                (_, Some(alias)) => match self.resolve(&current, alias, continues)? {
                    Target::Module(module) => module,
                    item => return Some(item),
                },
                // Not looked up among the module's items, because a macro may define it.
                (_, None) => return (index > 0).then_some(Target::Item { file }),
            };
        }
        Some(Target::Module(current))
    }
}
