//! Reads one module's source: its children, the names that it brings into scope, and the paths that it mentions.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Each `mod`, with its contents if they are inline.
    pub children: BTreeMap<String, Option<Module>>,
    /// What each `use` brings into scope, re-exports included.
    pub aliases: BTreeMap<String, Segments>,
    /// What stands before each `::*`.
    pub globs: Vec<Segments>,
    /// Every path in the code and in private `use`s.
    pub paths: Vec<Segments>,
    /// Set by `#[cfg(test)]`, until the end of what carries it. syn visits a node's attributes first.
    in_test_code: bool,
}

impl Module {
    pub fn read(items: &[Item]) -> Self {
        let mut module = Self::default();
        items.iter().for_each(|item| module.visit_item(item));
        module
    }

    fn add_path(&mut self, path: Segments) {
        if !self.in_test_code && !path.is_empty() {
            self.paths.push(path);
        }
    }

    fn add_use(&mut self, mut path: Segments, tree: &UseTree, is_re_export: bool) {
        let (name, alias) = match tree {
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
            UseTree::Glob(_) => {
                self.globs.push(path.clone());
                return if !is_re_export {
                    self.add_path(path)
                };
            }
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_re_export);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(path.clone(), tree, is_re_export));
            }
        };
        if name != "self" {
            path.push(name.to_string());
        }
        self.aliases.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        if !is_re_export {
            self.add_path(path);
        }
    }

    /// syn does not parse the arguments of macros and attributes, so paths are picked out of their tokens.
    fn add_paths_in(&mut self, tokens: TokenStream) {
        let (mut path, mut punctuation) = (Segments::new(), String::new());
        for token in tokens {
            if let TokenTree::Punct(mark) = &token {
                punctuation.push(mark.as_char());
                continue;
            }
            let before = std::mem::take(&mut punctuation);
            if before != "::" {
                self.add_path(std::mem::take(&mut path));
            }
            match token {
                // After a dot comes a field or a method.
                TokenTree::Ident(name) if before != "." => path.push(name.to_string()),
                TokenTree::Group(group) => self.add_paths_in(group.stream()),
                // As in `#[serde(default = "crate::a::b")]`.
                TokenTree::Literal(text) if text.to_string().contains("::") => {
                    self.add_path(text.to_string().trim_matches('"').split("::").map(Into::into).collect());
                }
                _ => {}
            }
        }
        self.add_path(path);
    }
}

/// Ends the effect of a `#[cfg(test)]` with the node that carries it.
macro_rules! attribute_scopes {
    ($($method:ident: $node:ident),*) => {$(
        fn $method(&mut self, node: &syn::$node) {
            let outside = self.in_test_code;
            visit::$method(self, node);
            self.in_test_code = outside;
        }
    )*};
}

impl Visit<'_> for Module {
    attribute_scopes! {
        visit_item: Item, visit_impl_item: ImplItem, visit_trait_item: TraitItem, visit_variant: Variant,
        visit_field: Field, visit_field_value: FieldValue, visit_stmt: Stmt, visit_expr: Expr, visit_arm: Arm
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        let Ok(list) = attribute.meta.require_list() else { return };
        if list.path.is_ident("cfg") {
            let condition = list.tokens.to_string().replace(' ', "");
            self.in_test_code |= condition == "test" || condition.starts_with("all(test,");
        } else {
            self.add_paths_in(list.tokens.clone());
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        item.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        if !self.in_test_code {
            let inline = item.content.as_ref().map(|(_, items)| Self::read(items));
            self.children.insert(item.ident.to_string(), inline);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        item.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        if !self.in_test_code && item.leading_colon.is_none() {
            self.add_use(Segments::new(), &item.tree, !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.add_path(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_paths_in(call.tokens.clone());
    }
}
