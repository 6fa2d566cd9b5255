//! The open reports, grouped by the player whom they are about. Whoever has waited longest comes first.

use foldhash::HashSet;

use crate::{
    model::{AuditEntry, ClosedReport, PlayerId, Report},
    store::{Cursor, Result, Store},
};

pub struct ReportQueue {
    store: Store,
}

impl ReportQueue {
    pub(super) fn new(store: Store) -> Self {
        Self { store }
    }

    /// Up to `limit` players' reports, each player's oldest first. A page may be short, or empty, and still have a
    /// next.
    pub async fn page(
        &self,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<(Vec<Vec<Report>>, Option<Cursor>)> {
        let (entries, next) = self.store.report_queue(after, limit).await?;
        let (mut groups, mut seen) = (Vec::new(), HashSet::default());
        for entry in entries.into_iter().filter(|entry| seen.insert(entry.id)) {
            let reports = self.store.reports_on(PlayerId(entry.id)).await?;
            // Otherwise an earlier page had them.
            if reports.first().is_some_and(|oldest| oldest.at >= entry.score) {
                groups.push(reports);
            }
        }
        Ok((groups, next))
    }

    pub async fn close(&self, reports: Vec<Report>, entry: &AuditEntry) -> Result<()> {
        for report in reports {
            let (closed_by, closed_because) = (entry.by.clone(), entry.reason.clone().unwrap_or_default());
            self.store
                .close_report(&ClosedReport { report, closed_at: entry.at, closed_by, closed_because })
                .await?;
        }
        Ok(())
    }
}
