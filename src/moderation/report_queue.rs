//! The open reports, grouped by the player whom they are about. Whoever has waited longest comes first.

use foldhash::HashSet;

use crate::{
    model::{AuditEntry, ClosedReport, PlayerId, Report},
    store::{Cursor, Result, Store},
};

/// So many are looked through, since one player can have thousands.
const REPORTS_PER_PAGE: usize = 2000;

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
        let (entries, more) = self.store.report_queue(after, REPORTS_PER_PAGE).await?;
        let (mut groups, mut seen, mut last) = (Vec::new(), HashSet::default(), after);
        for entry in entries {
            if seen.insert(entry.id) {
                if groups.len() == limit {
                    return Ok((groups, last));
                }
                let reports = self.store.reports_on(PlayerId(entry.id)).await?;
                // Otherwise an earlier page had them.
                if reports.first().is_some_and(|oldest| oldest.at >= entry.score) {
                    groups.push(reports);
                }
            }
            last = Some(entry);
        }
        Ok((groups, more))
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
