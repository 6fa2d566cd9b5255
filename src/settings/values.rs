//! Each setting's value as text, and the layer that gave it: for showing them, and for telling what changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use config::{Value, ValueKind};

use super::providers;

const SECRETS: &[&str] =
    &["ops.token", "store.redis_url", "store.sentinel_password", "archive.url", "accounts.network_key"];

/// By key. `None` is unset.
pub struct Values(BTreeMap<String, Option<Given>>);

struct Given {
    text: String,
    origin: String,
}

fn text_of(value: &Value) -> String {
    match &value.kind {
        ValueKind::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

impl Values {
    pub(super) fn unset(keys: &[String]) -> Self {
        Self(keys.iter().map(|key| (key.clone(), None)).collect())
    }

    pub(super) fn set(&mut self, key: &str, value: &Value, origin: &str) {
        // So that what a provider lacks is shown, and a variable that nearly names it is noticed.
        for beside in providers::keys_beside(key) {
            self.0.entry(beside).or_default();
        }
        self.0.insert(key.into(), Some(Given { text: text_of(value), origin: origin.into() }));
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn text(&self, key: &str) -> Option<&str> {
        Some(&self.0.get(key)?.as_ref()?.text)
    }

    pub fn keys_that_differ<'a>(&'a self, other: &'a Self) -> Vec<&'a str> {
        // Either may list a provider that the other lacks.
        let keys: BTreeSet<_> = self.keys().chain(other.keys()).collect();
        keys.into_iter().filter(|key| self.text(key) != other.text(key)).collect()
    }
}

/// One line a setting, with no secret in it.
impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (key, given) in &self.0 {
            let Some(Given { text, origin }) = given else {
                writeln!(f, "{key} is not set")?;
                continue;
            };
            let value = match text {
                _ if SECRETS.contains(&key.as_str()) || key.ends_with(".client_secret") => "(hidden)".into(),
                plain if plain.parse::<i64>().is_ok() || plain.parse::<bool>().is_ok() => plain.clone(),
                _ => format!("{text:?}"),
            };
            writeln!(f, "{:<55} # {origin}", format!("{key} = {value}"))?;
        }
        Ok(())
    }
}
