//! Pages of a sorted set whose members start with an id.

use std::{fmt, str::FromStr};

use super::{Key, Result, Span, Store, backend::MAX_SCORE, codec};
use crate::model::UnknownId;

/// A member of a sorted set, and so a place to go on from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cursor {
    pub score: u64,
    pub id: u64,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.score, self.id)
    }
}

impl FromStr for Cursor {
    type Err = UnknownId;

    fn from_str(text: &str) -> Result<Self, UnknownId> {
        let (score, id) = text.split_once('-').ok_or(UnknownId)?;
        let score = score.parse().ok().filter(|&score| score <= MAX_SCORE).ok_or(UnknownId)?;
        Ok(Self { score, id: id.parse().map_err(|_| UnknownId)? })
    }
}

impl Store {
    /// Up to `limit` members past `after`, and the last of them if more follow.
    pub(super) async fn page(
        &self,
        key: &Key,
        descending: bool,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<Cursor>, Option<Cursor>)> {
        let span = match (descending, after) {
            (true, Some(after)) => Span { most: after.score, ..Span::highest(limit + 1) },
            (false, Some(after)) => Span { least: after.score, ..Span::lowest(limit + 1) },
            (_, None) => Span { descending, ..Span::lowest(limit + 1) },
        };
        let found = self.page_after(key, span, after.map(|after| after.id.to_be_bytes())).await?;
        let cursor = |&(id, score)| Cursor { score, id: u64::from_be_bytes(id) };
        let page: Vec<_> = found.iter().take(limit).map(cursor).collect();
        let next = page.last().copied().filter(|_| found.len() > limit);
        Ok((page, next))
    }

    /// Among the members with the span's first score, it starts past `after`.
    pub(super) async fn page_after(
        &self,
        key: &Key,
        span: Span,
        after: Option<[u8; 8]>,
    ) -> Result<Vec<([u8; 8], u64)>> {
        let first_score = if span.descending { span.most } else { span.least };
        let is_past = |id: &[u8; 8], after: &[u8; 8]| if span.descending { id < after } else { id > after };
        let (mut page, mut offset) = (Vec::new(), 0);
        loop {
            let found = self.backend.range(key, Span { offset, limit: span.limit + 1, ..span }).await?;
            let is_last = found.len() <= span.limit;
            offset += found.len();
            for (member, score) in found {
                let id = *member.first_chunk().ok_or_else(|| codec::damaged(key))?;
                if score != first_score || after.is_none_or(|after| is_past(&id, &after)) {
                    page.push((id, score));
                }
            }
            if is_last || page.len() >= span.limit {
                page.truncate(span.limit);
                return Ok(page);
            }
        }
    }
}
