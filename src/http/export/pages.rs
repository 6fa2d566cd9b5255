//! The long lists of an export, read a page at a time as the client takes them.

use std::time::Duration;

use actix_web::{FromRequest, HttpRequest};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::summary;
use crate::{
    cost::kib_of,
    http::{
        limits,
        players::RECORDS_PER_MATCH,
        provided,
        read_permit::{READ_AHEAD, ReadPermit},
    },
    matches::MatchReader,
    model::PlayerId,
    protocol::{Code, Refusal},
    store::{Cursor, HistoryCursor, Priority, Store},
};

const PAGE: usize = 50;
const COST_OF_PAGE: u64 = PAGE as u64 * RECORDS_PER_MATCH;
/// So many fit in an address's burst. Later ones take half of its rate, which leaves the rest for its other requests.
const PAGES_AT_FULL_SPEED: u32 = 20;
/// For how long a page is tried again. An answer that has begun can only be cut off.
const RETRY_FOR: Duration = Duration::from_secs(8);

#[derive(Clone, Copy)]
enum Place {
    Matches(Option<HistoryCursor>),
    Reports(Option<Cursor>),
    End,
}

pub struct Pages {
    request: HttpRequest,
    player: PlayerId,
    place: Place,
    /// Whether the list that is being written has an item yet.
    has_item: bool,
    read: u32,
}

impl Pages {
    pub fn new(request: HttpRequest, player: PlayerId) -> Self {
        Self { request, player, place: Place::Matches(None), has_item: false, read: 0 }
    }

    /// The next part of the document, which has got as far as `"matches":[`.
    pub async fn next(&mut self) -> Result<Option<String>, Refusal> {
        let Some((items, place)) = Priority::Read.run(self.read_page()).await? else { return Ok(None) };
        let mut text = String::new();
        for item in items {
            text += if std::mem::replace(&mut self.has_item, true) { ",\n" } else { "\n" };
            text += &item;
        }
        match (std::mem::replace(&mut self.place, place), place) {
            (Place::Matches(_), Place::Reports(_)) => {
                self.has_item = false;
                text += "\n],\"reports\":[";
            }
            (_, Place::End) => text += "\n]}\n",
            _ => {}
        }
        self.read += 1;
        Ok(Some(text))
    }

    /// As [`Pages::next`], once the answer has begun.
    pub async fn next_patiently(&mut self) -> Result<Option<String>, Refusal> {
        let limits = limits(&self.request);
        if limits.per_ip && self.read >= PAGES_AT_FULL_SPEED {
            sleep(Duration::from_millis(2000 * COST_OF_PAGE / u64::from(limits.cost_per_ip))).await;
        }
        let deadline = Instant::now() + RETRY_FOR;
        loop {
            match self.next().await {
                Err(Refusal {
                    code: Code::RateLimited | Code::Unavailable, retry_after: Some(wait), ..
                }) if Instant::now() + wait < deadline => sleep(wait).await,
                page => return page,
            }
        }
    }

    async fn read_page(&self) -> Result<Option<(Vec<String>, Place)>, Refusal> {
        Ok(match self.place {
            Place::Matches(after) => Some(self.read_matches(after).await?),
            Place::Reports(after) => Some(self.read_reports(after).await?),
            Place::End => None,
        })
    }

    async fn read_matches(&self, after: Option<HistoryCursor>) -> Result<(Vec<String>, Place), Refusal> {
        let (store, reader) = (provided::<Store>(&self.request), provided::<MatchReader>(&self.request));
        let permit = ReadPermit::extract(&self.request).await?;
        let entries = store.whole_history(self.player, after, PAGE).await?;
        let permit = permit.pay(entries.len() as u64 * RECORDS_PER_MATCH).await?;
        let found = stream::iter(&entries).map(|entry| reader.entry_json(entry)).buffered(READ_AHEAD);
        let (matches, lengths): (_, Vec<_>) =
            found.try_collect::<Vec<_>>().await?.into_iter().flatten().unzip();
        permit.pay_afterwards(kib_of(lengths.iter().sum::<usize>() as u64));
        let last = entries.last().filter(|_| entries.len() == PAGE);
        Ok((matches, last.map_or(Place::Reports(None), |last| Place::Matches(Some(last.cursor)))))
    }

    async fn read_reports(&self, after: Option<Cursor>) -> Result<(Vec<String>, Place), Refusal> {
        let (store, permit) = (provided::<Store>(&self.request), ReadPermit::extract(&self.request).await?);
        let (reported, next) = store.reported_by(self.player, after, PAGE).await?;
        let _permit = permit.pay(reported.len() as u64 * RECORDS_PER_MATCH).await?;
        let found = stream::iter(reported).map(|on| summary::reports(store, self.player, on));
        let found: Vec<_> = found.buffered(READ_AHEAD).try_collect().await?;
        let reports = found.iter().flatten().map(|report| json!(report).to_string()).collect();
        Ok((reports, next.map_or(Place::End, |next| Place::Reports(Some(next)))))
    }
}
