//! Writes types and signatures so that equal ones are equal text: aliases and `Self` are written out,
//! types have their public names, and arguments have none.

use std::collections::BTreeMap;

use serde_json::Value;

use super::libraries::{Item, Libraries, list, tagged, text};

pub struct Writer<'a> {
    libraries: &'a Libraries<'a>,
    item: Item<'a>,
    /// What `Self`, or each parameter of an alias, stands for.
    given: BTreeMap<&'a str, String>,
}

fn each(values: &Value, write: impl Fn(&Value) -> String) -> Vec<String> {
    list(values).iter().map(write).collect()
}

fn in_angles(parts: &[String]) -> String {
    if parts.is_empty() { String::new() } else { format!("<{}>", parts.join(", ")) }
}

fn word_if(flag: &Value, word: &'static str) -> &'static str {
    if *flag == true { word } else { "" }
}

/// `prefix` and the written value, or nothing if there is none.
fn optional(prefix: &str, value: &Value, write: impl Fn(&Value) -> String) -> String {
    if value.is_null() { String::new() } else { format!("{prefix}{}", write(value)) }
}

impl<'a> Writer<'a> {
    pub fn new(libraries: &'a Libraries<'a>, item: Item<'a>) -> Self {
        Self { libraries, item, given: BTreeMap::new() }
    }

    pub fn with_self(mut self, name: String) -> Self {
        self.given.insert("Self", name);
        self
    }

    fn parameter(&self, name: &Value) -> String {
        self.given.get(text(name)).map_or(text(name), String::as_str).to_owned()
    }

    pub fn type_(&self, value: &Value) -> String {
        match tagged(value) {
            ("resolved_path", path) => self.path(path),
            ("generic", name) => self.parameter(name),
            ("primitive", name) => text(name).to_owned(),
            ("tuple", types) => format!("({})", each(types, |type_| self.type_(type_) + ",").join(" ")),
            ("slice", element) => format!("[{}]", self.type_(element)),
            ("array", array) => format!("[{}; {}]", self.type_(&array["type"]), text(&array["len"])),
            ("impl_trait", bounds) => format!("impl {}", self.bounds(bounds)),
            ("function_pointer", pointer) => self.function(pointer),
            ("dyn_trait", object) => {
                let traits = each(&object["traits"], |bound| self.path(&bound["trait"])).join(" + ");
                format!("dyn {traits}{}", optional(" + ", &object["lifetime"], |name| self.parameter(name)))
            }
            (kind @ ("borrowed_ref" | "raw_pointer"), to) => {
                let sign = if kind == "borrowed_ref" { "&" } else { "*" };
                let lifetime = optional("", &to["lifetime"], |name| self.parameter(name) + " ");
                format!("{sign}{lifetime}{}{}", word_if(&to["is_mutable"], "mut "), self.type_(&to["type"]))
            }
            ("qualified_path", path) => {
                let of = optional(" as ", &path["trait"], |name| self.path(name));
                let arguments = optional("", &path["args"], |arguments| self.arguments(arguments));
                format!("<{}{of}>::{}{arguments}", self.type_(&path["self_type"]), text(&path["name"]))
            }
            _ => panic!("a kind of type that the comparison does not know: {value}"),
        }
    }

    pub fn path(&self, path: &Value) -> String {
        match self.libraries.find(self.item, &path["id"]) {
            Some(alias) if alias.kind() == "type_alias" => self.expand(alias, &path["args"]),
            _ => {
                let arguments = optional("", &path["args"], |arguments| self.arguments(arguments));
                self.libraries.name_of(self.item, &path["id"]) + &arguments
            }
        }
    }

    fn expand(&self, alias: Item<'a>, arguments: &Value) -> String {
        let mut inside = Writer::new(self.libraries, alias);
        for (index, parameter) in list(&alias.inner()["generics"]["params"]).iter().enumerate() {
            let given = match arguments["angle_bracketed"]["args"].get(index) {
                Some(argument) => self.argument(argument),
                None => inside.type_(&parameter["kind"]["type"]["default"]),
            };
            inside.given.insert(text(&parameter["name"]), given);
        }
        inside.type_(&alias.inner()["type"])
    }

    fn argument(&self, argument: &Value) -> String {
        match tagged(argument) {
            ("type", type_) => self.type_(type_),
            ("lifetime", name) => self.parameter(name),
            (_, constant) => text(&constant["expr"]).to_owned(),
        }
    }

    fn arguments(&self, arguments: &Value) -> String {
        let (kind, inner) = tagged(arguments);
        if kind == "parenthesized" {
            let inputs = each(&inner["inputs"], |type_| self.type_(type_)).join(", ");
            return format!("({inputs}){}", optional(" -> ", &inner["output"], |type_| self.type_(type_)));
        }
        let constraints = each(&inner["constraints"], |constraint| match tagged(&constraint["binding"]) {
            ("equality", term) => format!("{} = {}", text(&constraint["name"]), self.argument(term)),
            (_, bounds) => format!("{}: {}", text(&constraint["name"]), self.bounds(bounds)),
        });
        in_angles(&[each(&inner["args"], |argument| self.argument(argument)), constraints].concat())
    }

    pub fn bounds(&self, bounds: &Value) -> String {
        let mut bounds = each(bounds, |bound| match tagged(bound) {
            ("trait_bound", bound) if bound["modifier"] == "maybe" => {
                format!("?{}", self.path(&bound["trait"]))
            }
            ("trait_bound", bound) => self.path(&bound["trait"]),
            ("outlives", lifetime) => self.parameter(lifetime),
            (_, captured) => {
                format!("use{}", in_angles(&each(captured, |name| self.parameter(tagged(name).1))))
            }
        });
        bounds.sort();
        bounds.join(" + ")
    }

    /// Without those that stand for an `impl Trait` argument.
    fn declared(generics: &Value) -> impl Iterator<Item = &Value> {
        list(&generics["params"]).iter().filter(|parameter| parameter["kind"]["type"]["is_synthetic"] != true)
    }

    /// The parameters as they are passed on: `<T>`.
    pub fn parameter_names(generics: &Value) -> String {
        let names = Self::declared(generics).map(|parameter| text(&parameter["name"]).to_owned());
        in_angles(&names.collect::<Vec<_>>())
    }

    /// The parameters with their defaults, and all bounds as one `where`.
    pub fn generics(&self, generics: &Value) -> String {
        let lifetimes = |names| each(names, |name| self.parameter(name)).join(" + ");
        let (mut parameters, mut bounds) = (Vec::new(), Vec::new());
        for parameter in Self::declared(generics) {
            let (name, (kind, inner)) = (text(&parameter["name"]), tagged(&parameter["kind"]));
            let (default, bound) = match kind {
                "type" => {
                    let default = optional(" = ", &inner["default"], |type_| self.type_(type_));
                    (default, self.bounds(&inner["bounds"]))
                }
                "lifetime" => (String::new(), lifetimes(&inner["outlives"])),
                _ => (String::new(), self.type_(&inner["type"])),
            };
            parameters.push(format!("{name}{default}"));
            bounds.push((name.to_owned(), bound));
        }
        for predicate in list(&generics["where_predicates"]) {
            bounds.push(match tagged(predicate) {
                ("bound_predicate", on) => (self.type_(&on["type"]), self.bounds(&on["bounds"])),
                (_, on) => (self.parameter(&on["lifetime"]), lifetimes(&on["outlives"])),
            });
        }
        bounds.retain(|(_, bound)| !bound.is_empty());
        bounds.sort();
        let bounds: Vec<_> = bounds.iter().map(|(name, bound)| format!("{name}: {bound}")).collect();
        let clause = if bounds.is_empty() { "" } else { " where " };
        format!("{}{clause}{}", in_angles(&parameters), bounds.join(", "))
    }

    pub fn function(&self, function: &Value) -> String {
        let (header, signature) = (&function["header"], &function["sig"]);
        let inputs = each(&signature["inputs"], |input| {
            format!("{}{}", if input[0] == "self" { "self: " } else { "" }, self.type_(&input[1]))
        });
        format!(
            "{}{}fn({}){}{}",
            word_if(&header["is_async"], "async "),
            word_if(&header["is_unsafe"], "unsafe "),
            inputs.join(", "),
            optional(" -> ", &signature["output"], |type_| self.type_(type_)),
            optional(" ", &function["generics"], |generics| self.generics(generics)).trim_end(),
        )
    }
}
