//! The items in rustdoc's JSON of some libraries, and the public paths that lead to them.
//!
//! The JSON is read untyped, since a typed reader accepts the output of only one compiler.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("rustdoc's JSON has changed: {value} is not a list"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("rustdoc's JSON has changed: {value} is not a string"))
}

/// The variant and the content of one of rustdoc's enums.
pub fn tagged(value: &Value) -> (&str, &Value) {
    match value.as_object().and_then(|object| object.iter().next()) {
        Some((tag, content)) => (tag, content),
        None => (text(value), &Value::Null),
    }
}

/// An item, with the library in which its ids have a meaning.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    library: &'a Value,
    pub json: &'a Value,
}

impl<'a> Item<'a> {
    pub fn name(self) -> &'a str {
        text(&self.json["name"])
    }

    pub fn kind(self) -> &'a str {
        tagged(&self.json["inner"]).0
    }

    pub fn inner(self) -> &'a Value {
        tagged(&self.json["inner"]).1
    }

    /// Those of `ids` that are public.
    pub fn members(self, ids: &'a Value) -> impl Iterator<Item = Self> {
        list(ids).iter().filter_map(move |id| self.neighbour(id))
    }

    fn neighbour(self, id: &Value) -> Option<Self> {
        Some(Self { json: self.library["index"].get(id.to_string())?, ..self })
    }

    /// Where `id` is defined, private modules included. All libraries of one build agree on it.
    pub fn definition_of(self, id: &Value) -> String {
        let path = list(&self.library["paths"][id.to_string()]["path"]);
        path.iter().map(text).collect::<Vec<_>>().join("::")
    }

    pub fn definition(self) -> String {
        self.definition_of(&self.json["id"])
    }

    pub fn is_type(self) -> bool {
        matches!(self.kind(), "struct" | "enum" | "union" | "trait")
    }
}

pub fn read(folder: &Path, library: &str) -> Value {
    let file = folder.join(format!("{library}.json"));
    let json = std::fs::read(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    serde_json::from_slice(&json).unwrap()
}

pub struct Libraries<'a> {
    pub items: Vec<Item<'a>>,
    /// Each public path, with its item. That is the `use` itself if it leads out of these libraries.
    pub exports: Vec<(String, Item<'a>)>,
    /// Types, traits and aliases, by definition.
    types: BTreeMap<String, Item<'a>>,
    /// What the comparison calls each type and trait, by definition.
    names: BTreeMap<String, String>,
}

impl<'a> Libraries<'a> {
    /// A type is called by one of its public paths: by the one that `release` uses, if it still has it.
    pub fn new(libraries: &'a [Value], release: Option<&Libraries>) -> Self {
        let items_of = |library: &'a Value| {
            let all = library["index"].as_object().unwrap().values();
            all.filter(|json| json["crate_id"] == 0).map(move |json| Item { library, json })
        };
        let items: Vec<_> = libraries.iter().flat_map(items_of).collect();
        let is_named_in_signatures = |item: &&Item| item.is_type() || item.kind() == "type_alias";
        let types = items.iter().filter(is_named_in_signatures).map(|item| (item.definition(), *item));
        let mut this = Self { types: types.collect(), items, exports: Vec::new(), names: BTreeMap::new() };

        for library in libraries {
            let root = Item { library, json: &library["index"][library["root"].to_string()] };
            this.export(root.name().to_owned(), root);
        }
        this.exports.sort_by(|(one, _), (other, _)| one.cmp(other));

        let released: BTreeSet<_> = release.iter().flat_map(|release| release.names.values()).collect();
        for (definition, names) in this.possible_names() {
            let name = names.iter().find(|name| released.contains(name)).unwrap_or(&names[0]);
            this.names.insert(definition, name.clone());
        }
        this
    }

    /// The type, trait or alias that `id` means in `from`, unless it belongs to a dependency.
    pub fn find(&self, from: Item, id: &Value) -> Option<Item<'a>> {
        self.types.get(&from.definition_of(id)).copied()
    }

    pub fn name_of(&self, from: Item, id: &Value) -> String {
        let definition = from.definition_of(id);
        self.names.get(&definition).cloned().unwrap_or(definition)
    }

    fn export(&mut self, path: String, item: Item<'a>) {
        if item.kind() == "module" {
            self.export_members(&path, item);
        }
        self.exports.push((path, item));
    }

    fn export_members(&mut self, path: &str, parent: Item<'a>) {
        let ids = &parent.inner()[if parent.kind() == "enum" { "variants" } else { "items" }];
        for member in parent.members(ids) {
            let inner = member.inner();
            if member.kind() != "use" {
                self.export(format!("{path}::{}", member.name()), member);
                continue;
            }
            let target = member.neighbour(&inner["id"]).or_else(|| self.find(member, &inner["id"]));
            match target {
                Some(target) if inner["is_glob"] == true => self.export_members(path, target),
                _ => self.export(format!("{path}::{}", text(&inner["name"])), target.unwrap_or(member)),
            }
        }
    }

    /// For each type: its public paths, then `library::_::Name`, then the paths of its aliases.
    /// The one in the middle is for a type that signatures show but that no path leads to.
    fn possible_names(&self) -> BTreeMap<String, Vec<String>> {
        let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (path, item) in self.exports.iter().filter(|(_, item)| item.is_type()) {
            names.entry(item.definition()).or_default().push(path.clone());
        }
        for (definition, item) in self.types.iter().filter(|(_, item)| item.is_type()) {
            let library = definition.split("::").next().unwrap();
            names.entry(definition.clone()).or_default().push(format!("{library}::_::{}", item.name()));
        }
        for (path, item) in self.exports.iter().filter(|(_, item)| item.kind() == "type_alias") {
            if let Some(target) = self.behind_aliases(*item) {
                names.entry(target.definition()).or_default().push(path.clone());
            }
        }
        names
    }

    fn behind_aliases(&self, item: Item<'a>) -> Option<Item<'a>> {
        if item.is_type() {
            return Some(item);
        }
        self.behind_aliases(self.find(item, &item.inner()["type"].get("resolved_path")?["id"])?)
    }
}
