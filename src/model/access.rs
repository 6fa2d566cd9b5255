//! The ways into an account besides its password, and the names that its owner has given up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Millis, Name};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<RecoveryHash>,
    /// At most one for each provider.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
    /// The SHA-256 of a guest's one token. It is their only way in, so backups need it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub guest_token: Option<[u8; 32]>,
    /// When the owner last changed the name. Claiming a guest does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renamed_at: Option<Millis>,
    /// Oldest first. Each change drops those whose hold has ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_names: Vec<EarlierName>,
    /// What a later release has added.
    #[serde(flatten)]
    unknown: BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecoveryHash {
    pub sha256: String,
    pub made_at: Millis,
}

/// Who somebody is to an OpenID Connect provider.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExternalId {
    pub issuer: String,
    pub subject: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The provider's id in the settings.
    pub provider: String,
    #[serde(flatten)]
    pub identity: ExternalId,
    pub at: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierName {
    pub name: Name,
    pub held_until: Millis,
}

impl Access {
    pub fn is_linked_to(&self, identity: &ExternalId) -> bool {
        self.links.iter().any(|link| link.identity == *identity)
    }

    pub fn held_names(&self, now: Millis) -> impl Iterator<Item = &EarlierName> {
        self.earlier_names.iter().filter(move |earlier| earlier.held_until > now)
    }

    pub fn on_renamed(&mut self, old: EarlierName, new: &Name, now: Millis) {
        self.earlier_names.push(old);
        self.earlier_names.retain(|it| it.held_until > now && it.name.folded() != new.folded());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_of_a_later_release_are_kept() {
        let text = r#"{"renamed_at":3,"later":[1]}"#;
        assert_eq!(serde_json::to_string(&serde_json::from_str::<Access>(text).unwrap()).unwrap(), text);
    }
}
