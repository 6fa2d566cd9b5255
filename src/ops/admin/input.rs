//! What several admin routes take: a reason, a page, and the fields that a released route does not know.

use std::{collections::BTreeMap, str::FromStr};

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    http::page_size,
    model::AuditEntry,
    protocol::{Code, Refusal},
    settings::Limits,
};

const MAX_TEXT_CHARS: usize = 500;

pub fn bad_request(message: impl Into<String>) -> Refusal {
    Refusal::new(Code::BadRequest, message.into())
}

/// The text without the space around it.
pub fn required(field: &str, text: &str) -> Result<String, Refusal> {
    let text = text.trim();
    match text.chars().count() {
        1..=MAX_TEXT_CHARS => Ok(text.into()),
        _ => Err(bad_request(format!("{field} must be 1 to {MAX_TEXT_CHARS} characters."))),
    }
}

/// A blank one, as a form leaves it, counts as none.
pub fn optional_reason(text: Option<&str>) -> Result<Option<String>, Refusal> {
    text.filter(|text| !text.trim().is_empty()).map(|text| required("reason", text)).transpose()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Because {
    reason: String,
}

impl Because {
    pub fn reason(&self) -> Result<Option<String>, Refusal> {
        required("reason", &self.reason).map(Some)
    }
}

/// A released route's body. It cannot refuse the fields that it does not know, so the audit log names them.
#[derive(Default, Deserialize)]
pub struct Lenient<T> {
    #[serde(flatten)]
    pub known: T,
    reason: Option<String>,
    #[serde(flatten)]
    ignored: BTreeMap<String, IgnoredAny>,
}

impl<T> Lenient<T> {
    /// For a route that has always taken any body.
    pub fn or_ignored(body: Option<Self>) -> Self
    where
        T: Default,
    {
        body.unwrap_or_else(|| Self {
            ignored: [("(a body that is no JSON object)".into(), IgnoredAny)].into(),
            ..Self::default()
        })
    }

    pub fn reason(&self) -> Result<Option<String>, Refusal> {
        optional_reason(self.reason.as_deref())
    }

    pub fn noted_in(&self, entry: AuditEntry) -> AuditEntry {
        if self.ignored.is_empty() {
            entry
        } else {
            entry.with("ignored", self.ignored.keys().collect::<Vec<_>>())
        }
    }
}

#[derive(Deserialize)]
pub struct Page {
    limit: Option<String>,
    cursor: Option<String>,
}

impl Page {
    pub fn read<C: FromStr>(&self, limits: &Limits) -> Result<(Option<C>, usize), Refusal> {
        let after = self.cursor.as_deref().filter(|cursor| !cursor.is_empty()).map(str::parse).transpose();
        Ok((
            after.map_err(|_| bad_request("cursor must be the `next` of a page."))?,
            page_size(limits, self.limit.as_deref())?,
        ))
    }
}
