//! Open reports. All share one hash slot, so a report, its reporter's count and the list change together.

use super::{
    Commit, Durability, Result, Store, codec, keys,
    players::{MAX_TRIES, contended},
};
use crate::model::{DAY_MS, Millis, PlayerId, Report};

#[derive(Debug, PartialEq)]
pub(crate) enum Filing {
    Filed,
    /// The reporter has an open report on that player.
    AlreadyOpen,
    /// The reporter may file another at this time.
    TooManyUntil(Millis),
}

fn add(commit: Commit, report: &Report) -> Commit {
    let member = [report.player.to_bytes(), report.reporter.to_bytes()].concat();
    commit
        .set_field(&keys::reports_on(report.player), report.reporter.to_bytes(), codec::to_json(report))
        .add(&keys::open_reports(), member, report.at)
}

impl Store {
    /// Stores the report, unless its reporter has filed `per_day` in the last 24 hours.
    pub(crate) async fn file_report(&self, report: &Report, per_day: usize) -> Result<Filing> {
        let (key, count_key) = (keys::reports_on(report.player), keys::reports_by(report.reporter));
        let reporter = report.reporter.to_bytes();
        for _ in 0..MAX_TRIES {
            let (open, bytes) =
                tokio::try_join!(self.backend.field(&key, &reporter), self.backend.get(&count_key))?;
            if let Some(open) = open {
                let is_ours = codec::from_json::<Report>(&open, &key)?.id == report.id;
                return Ok(if is_ours { Filing::Filed } else { Filing::AlreadyOpen });
            }
            let times = bytes.as_ref().map(|bytes| codec::from_json(bytes, &count_key)).transpose()?;
            let mut times: Vec<Millis> = times.unwrap_or_default();
            times.retain(|&at| at + DAY_MS > report.at);
            if let Some(oldest) = times.first().filter(|_| times.len() >= per_day) {
                return Ok(Filing::TooManyUntil(oldest + DAY_MS));
            }
            times.push(report.at);
            let commit = Commit::new(Durability::Replicated)
                .expect_field(&key, reporter, None)
                .expect(&count_key, bytes)
                .set_for(&count_key, codec::to_json(&times), DAY_MS);
            if self.backend.commit(add(commit, report)).await? {
                return Ok(Filing::Filed);
            }
        }
        Err(contended())
    }

    /// Stores a report of a backup, whatever the limits.
    pub(crate) async fn restore_report(&self, report: &Report) -> Result<()> {
        self.backend.write(add(Commit::default(), report)).await
    }

    /// The open reports on the player, oldest first.
    pub(crate) async fn reports_on(&self, player: PlayerId) -> Result<Vec<Report>> {
        let key = keys::reports_on(player);
        let fields = self.backend.fields(&key).await?;
        let mut reports: Vec<Report> =
            fields.iter().map(|(_, bytes)| codec::from_json(bytes, &key)).collect::<Result<_>>()?;
        reports.sort_by_key(|report| (report.at, report.id));
        Ok(reports)
    }
}
