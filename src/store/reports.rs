//! Reports. All share one hash slot, so a report, its reporter's count and the list change together.

use super::{Commit, Cursor, Durability, Result, Store, codec, keys};
use crate::model::{ClosedReport, DAY_MS, Millis, PlayerId, Report, ReportId};

const CLOSED_KEPT: usize = 20;

#[derive(Debug, PartialEq)]
pub(crate) enum Filing {
    Filed,
    /// The reporter has an open report on that player.
    AlreadyOpen,
    /// The reporter may file another at this time.
    TooManyUntil(Millis),
}

fn member(report: &Report) -> Vec<u8> {
    [report.player.to_bytes(), report.reporter.to_bytes()].concat()
}

fn note_reporter(commit: Commit, report: &Report) -> Commit {
    commit.add(&keys::reported_by(report.reporter), report.player.to_bytes(), report.at)
}

fn add(commit: Commit, report: &Report) -> Commit {
    note_reporter(commit, report)
        .set_field(&keys::reports_on(report.player), report.reporter.to_bytes(), codec::to_json(report))
        .set_field(&keys::report_subjects(), report.id.to_bytes(), report.player.to_bytes())
        .add(&keys::open_reports(), member(report), report.at)
}

impl Store {
    /// Stores the report, unless its reporter has filed `per_day` in the last 24 hours.
    pub(crate) async fn file_report(&self, report: &Report, per_day: usize) -> Result<Filing> {
        let (key, count_key) = (keys::reports_on(report.player), keys::reports_by(report.reporter));
        let reporter = report.reporter.to_bytes();
        self.compare_and_set(async || {
            let (open, bytes) =
                tokio::try_join!(self.backend.field(&key, &reporter), self.backend.get(&count_key))?;
            if let Some(open) = open {
                let is_ours = codec::from_json::<Report>(&open, &key)?.id == report.id;
                return Ok((if is_ours { Filing::Filed } else { Filing::AlreadyOpen }, None));
            }
            let times = bytes.as_ref().map(|bytes| codec::from_json(bytes, &count_key)).transpose()?;
            let mut times: Vec<Millis> = times.unwrap_or_default();
            times.retain(|&at| at + DAY_MS > report.at);
            if let Some(oldest) = times.first().filter(|_| times.len() >= per_day) {
                return Ok((Filing::TooManyUntil(oldest + DAY_MS), None));
            }
            times.push(report.at);
            let commit = Commit::new(Durability::Replicated)
                .expect_field(&key, reporter, None)
                .expect(&count_key, bytes)
                .set_for(&count_key, codec::to_json(&times), DAY_MS);
            Ok((Filing::Filed, Some(add(commit, report))))
        })
        .await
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

    pub(crate) async fn open_report(&self, id: ReportId) -> Result<Option<Report>> {
        let subject = self.backend.field(&keys::report_subjects(), &id.to_bytes()).await?;
        let Some(player) = subject.and_then(|id| PlayerId::from_bytes(&id).ok()) else { return Ok(None) };
        Ok(self.reports_on(player).await?.into_iter().find(|report| report.id == id))
    }

    /// For each open report, oldest first: its time, and whom it is about.
    pub(crate) async fn report_queue(
        &self,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<Cursor>, Option<Cursor>)> {
        self.page(&keys::open_reports(), false, after, limit).await
    }

    /// Those whom `reporter` has reported, and the last of them if more follow.
    pub(crate) async fn reported_by(
        &self,
        reporter: PlayerId,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<PlayerId>, Option<Cursor>)> {
        let (page, next) = self.page(&keys::reported_by(reporter), false, after, limit).await?;
        Ok((page.iter().map(|cursor| PlayerId(cursor.id)).collect(), next))
    }

    /// The reports of one player on another, oldest first, each with when it was closed.
    pub(crate) async fn reports_between(
        &self,
        reporter: PlayerId,
        player: PlayerId,
    ) -> Result<Vec<(Report, Option<Millis>)>> {
        let key = keys::reports_on(player);
        // The open one first, so that one that is closed meanwhile is not missed.
        let open = self.backend.field(&key, &reporter.to_bytes()).await?;
        let open: Option<Report> = open.map(|bytes| codec::from_json(&bytes, &key)).transpose()?;
        let closed = self.closed_reports(player).await?.into_iter().map(|it| (it.report, Some(it.closed_at)));
        let mut reports: Vec<_> = closed.filter(|(report, _)| report.reporter == reporter).collect();
        reports.extend(open.map(|report| (report, None)));
        reports.dedup_by_key(|(report, _)| report.id);
        Ok(reports)
    }

    pub(crate) async fn open_report_count(&self) -> Result<u64> {
        self.backend.count(&keys::open_reports(), 0).await
    }

    /// The latest, oldest first.
    pub(crate) async fn closed_reports(&self, player: PlayerId) -> Result<Vec<ClosedReport>> {
        Ok(self.get_json(&keys::closed_reports(player)).await?.unwrap_or_default())
    }

    pub(crate) async fn restore_closed_reports(
        &self,
        player: PlayerId,
        closed: &[ClosedReport],
    ) -> Result<()> {
        let commit = closed.iter().map(|closed| &closed.report).fold(Commit::default(), note_reporter);
        self.backend.write(commit.set(&keys::closed_reports(player), codec::to_json(&closed))).await
    }

    /// It does nothing if that report is no longer open.
    pub(crate) async fn close_report(&self, closed: &ClosedReport) -> Result<()> {
        let (report, subjects) = (&closed.report, keys::report_subjects());
        let (key, id) = (keys::closed_reports(report.player), report.id.to_bytes());
        self.compare_and_set(async || {
            let (open, bytes) = tokio::try_join!(self.backend.field(&subjects, &id), self.backend.get(&key))?;
            if open.is_none() {
                return Ok(((), None));
            }
            let earlier = bytes.as_ref().map(|bytes| codec::from_json(bytes, &key)).transpose()?;
            let mut list: Vec<ClosedReport> = earlier.unwrap_or_default();
            list.push(closed.clone());
            let commit = Commit::new(Durability::Replicated)
                .expect_field(&subjects, id, open)
                .expect(&key, bytes)
                .set(&key, codec::to_json(&&list[list.len().saturating_sub(CLOSED_KEPT)..]))
                .delete_field(&subjects, id)
                .delete_field(&keys::reports_on(report.player), report.reporter.to_bytes())
                .remove(&keys::open_reports(), member(report));
            Ok(((), Some(commit)))
        })
        .await
    }
}
