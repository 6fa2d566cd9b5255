//! Released names that the server itself no longer uses. Each forwards to its replacement, and is
//! re-exported at the path that it was released under.

#![allow(deprecated)]

use tokio::time::Instant;

use crate::store::BatchTimer;

#[deprecated(note = "renamed to `BatchTimer`")]
pub type Beat = BatchTimer;

impl BatchTimer {
    #[deprecated(note = "renamed to `wait`")]
    pub async fn rest(self, began: Instant, carried: usize) {
        self.wait(began, carried).await;
    }
}
