//! Lists what a user of some libraries may rely on. An API is whole if its list has lost nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::libraries::{Item, Libraries, list, tagged};
use super::signatures::Writer;

/// Begins the promise that a struct literal or a `match` without `_` compiles.
pub const HAS_ONLY: &str = "has only";

/// rustdoc lists these, but stable Rust cannot name them.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze", "UnsafeUnpin", "StructuralPartialEq"];

/// By the public path that they are about.
pub type Promises = BTreeMap<String, BTreeSet<String>>;

pub fn of(libraries: &Libraries) -> Promises {
    let mut lister = Lister { libraries, promises: Promises::new() };
    for (path, item) in &libraries.exports {
        lister.export(path, *item);
    }
    for item in &libraries.items {
        match item.kind() {
            "impl" => lister.impl_(*item),
            _ if item.is_type() => lister.definition(*item),
            _ => {}
        }
    }
    lister.promises
}

struct Lister<'a> {
    libraries: &'a Libraries<'a>,
    promises: Promises,
}

impl<'a> Lister<'a> {
    fn add(&mut self, path: &str, promise: impl Into<String>) {
        self.promises.entry(path.to_owned()).or_default().insert(promise.into());
    }

    fn export(&mut self, path: &str, item: Item<'a>) {
        let (writer, inner) = (Writer::new(self.libraries, item), item.inner());
        match item.kind() {
            // A type and an alias of it make the same promise, so that one may become the other.
            "type_alias" => {
                self.add(path, format!("type{}", writer.generics(&inner["generics"])));
                self.add(path, format!("is {}", writer.type_(&inner["type"])));
            }
            _ if item.is_type() => {
                let name = self.libraries.name_of(item, &item.json["id"]);
                self.add(path, format!("type{}", writer.generics(&inner["generics"])));
                self.add(path, format!("is {name}{}", Writer::parameter_names(&inner["generics"])));
                // Except that an alias cannot be called.
                let fields = inner["kind"]["tuple"].as_array();
                if inner["kind"] == "unit" || fields.is_some_and(|fields| !fields.contains(&Value::Null)) {
                    self.add(path, "is a constructor");
                }
            }
            "use" => self.add(path, format!("is {}", item.definition_of(&inner["id"]))),
            _ => self.member(path, item, &writer, ""),
        }
    }

    /// A function, a constant or an associated type. `condition` is the generics of its `impl`.
    fn member(&mut self, path: &str, item: Item, writer: &Writer, condition: &str) {
        let inner = item.inner();
        let promise = match item.kind() {
            "function" => writer.function(inner),
            "constant" | "assoc_const" => format!("const {}", writer.type_(&inner["type"])),
            "static" => format!("static {}", writer.type_(&inner["type"])),
            "assoc_type" if inner["type"].is_null() => format!("type: {}", writer.bounds(&inner["bounds"])),
            "assoc_type" => format!("type = {}", writer.type_(&inner["type"])),
            kind => kind.to_owned(),
        };
        self.add(path, promise + condition);
        if inner["header"]["is_const"] == true {
            self.add(path, "is const");
        }
    }

    fn definition(&mut self, item: Item<'a>) {
        let (name, inner) = (self.libraries.name_of(item, &item.json["id"]), item.inner());
        let writer = Writer::new(self.libraries, item);
        self.add(&name, item.kind());
        if item.kind() == "trait" {
            return self.trait_(&name, item, &writer);
        }
        let writer = writer.with_self(name.clone() + &Writer::parameter_names(&inner["generics"]));
        if item.kind() != "enum" {
            return self.fields(&name, item, &writer);
        }
        let variants: Vec<_> = item.members(&inner["variants"]).collect();
        for variant in &variants {
            self.fields(&format!("{name}::{}", variant.name()), *variant, &writer);
        }
        if inner["has_stripped_variants"] == false && is_exhaustive(item) {
            // In their order, which `as` and a derived `Ord` depend on.
            let names: Vec<_> = variants.iter().map(|variant| variant.name()).collect();
            self.add(&name, format!("{HAS_ONLY} the variants {names:?}"));
        }
    }

    fn fields(&mut self, name: &str, item: Item, writer: &Writer) {
        let none = Value::Array(Vec::new());
        let (shape, ids, has_private) = match tagged(&item.inner()["kind"]) {
            ("tuple", ids) => ("in parentheses", ids, list(ids).contains(&Value::Null)),
            (_, Value::Null) => ("without brackets", &none, false),
            (_, named) => ("in braces", &named["fields"], named["has_stripped_fields"] == true),
        };
        let mut names = BTreeSet::new();
        for field in item.members(ids) {
            self.add(&format!("{name}.{}", field.name()), writer.type_(field.inner()));
            names.insert(field.name());
        }
        if item.kind() == "variant" || !has_private {
            self.add(name, format!("is written {shape}"));
        }
        if !has_private && is_exhaustive(item) {
            self.add(name, format!("{HAS_ONLY} the fields {names:?}"));
        }
    }

    fn trait_(&mut self, name: &str, item: Item, writer: &Writer) {
        let (inner, mut required) = (item.inner(), BTreeSet::new());
        for member in item.members(&inner["items"]) {
            self.member(&format!("{name}::{}", member.name()), member, writer, "");
            let default = match member.kind() {
                "function" => member.inner()["has_body"] == true,
                "assoc_const" => !member.inner()["value"].is_null(),
                _ => false,
            };
            if !default {
                required.insert(member.name());
            }
        }
        self.add(name, format!("requires {required:?} and [{}]", writer.bounds(&inner["bounds"])));
        if inner["is_dyn_compatible"] == true {
            self.add(name, "can be dyn");
        }
    }

    fn impl_(&mut self, item: Item<'a>) {
        let inner = item.inner();
        // A blanket impl follows from the others.
        if !inner["blanket_impl"].is_null() || inner["is_negative"] == true {
            return;
        }
        let writer = Writer::new(self.libraries, item);
        let name = writer.type_(&inner["for"]);
        let writer = writer.with_self(name.clone());
        let generics = writer.generics(&inner["generics"]);
        let condition = if generics.is_empty() { generics } else { format!(", for {generics}") };
        let members = item.members(&inner["items"]);
        if inner["trait"].is_null() {
            for member in members {
                self.member(&format!("{name}::{}", member.name()), member, &writer, &condition);
            }
            return;
        }
        let trait_ = writer.path(&inner["trait"]);
        if UNSTABLE_TRAITS.iter().any(|unstable| trait_ == format!("core::marker::{unstable}")) {
            return;
        }
        self.add(&name, format!("implements {trait_}{condition}"));
        for member in members.filter(|member| member.kind() == "assoc_type") {
            self.member(&format!("<{name} as {trait_}>::{}", member.name()), member, &writer, &condition);
        }
    }
}

fn is_exhaustive(item: Item) -> bool {
    !list(&item.json["attrs"]).iter().any(|attribute| attribute == "non_exhaustive")
}
