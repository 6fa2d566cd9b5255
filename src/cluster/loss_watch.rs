//! Watches for a Redis that has lost its data, and stops the node's calls until an operator has dealt with it.

use std::{cell::Cell, rc::Rc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

use crate::{
    metrics::METRICS,
    store::{Expectation, Identity, Origin, Result, Store},
};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct LossWatch {
    store: Store,
    unguarded: Store,
    /// While the store is lost, which store that is.
    lost: Cell<Option<Identity>>,
    whole_at: Cell<Instant>,
    /// Held during a look, so that an older finding cannot replace a newer one.
    looking: Mutex<()>,
}

impl LossWatch {
    pub fn new(store: Store) -> Self {
        Self {
            unguarded: store.without_guard(),
            store,
            lost: Cell::new(None),
            whole_at: Cell::new(Instant::now()),
            looking: Mutex::new(()),
        }
    }

    pub fn is_lost(&self) -> bool {
        self.lost.get().is_some()
    }

    /// Opens or closes the store's guard, by what the store holds now.
    pub async fn look(&self) -> Result<()> {
        if self.store.backend().is_exclusive() {
            return Ok(());
        }
        let (_looking, guard) = (self.looking.lock().await, self.store.loss_guard());
        let (known, rewinds, began) = (guard.known(), self.store.rewinds(), Instant::now());
        let (since, is_thorough) = (self.whole_at.get(), !guard.has_all_witnesses(rewinds));
        let expected = Expectation { known: known.or(self.lost.get()), since, is_thorough };
        let identity = self.unguarded.identify(expected).await?;
        let found = Some(identity).filter(|found| !found.is_lost);
        let is_replaced = known.zip(found).is_some_and(|(known, found)| known.id != found.id);
        // An import sets the identity just before it finishes.
        if self.is_lost() && found.is_some() && self.is_importing().await? {
            return Ok(());
        }
        if is_replaced {
            guard.close();
            self.unguarded.claim_format().await?;
        }
        if identity.is_lost {
            guard.close();
        } else {
            guard.open(identity);
            self.whole_at.set(began);
            if is_thorough {
                guard.on_all_witnesses(rewinds);
            }
        }
        METRICS.store_lost.set(found.is_none().into());
        match (self.lost.replace(identity.is_lost.then_some(identity)).is_some(), found) {
            (false, None) => tracing::error!(
                store = self.store.describe(),
                "the store has lost its data; nothing is served or written until a backup is restored with \
                 `barricade import`, or the loss is accepted with POST /admin/store/accept-loss"
            ),
            (_, Some(found)) if is_replaced => tracing::warn!(
                origin = ?found.origin,
                "serving the store as it is now; the matches and tokens that it lacks are gone"
            ),
            (true, Some(_)) => tracing::info!("the store can be served again"),
            _ => {}
        }
        Ok(())
    }

    async fn is_importing(&self) -> Result<bool> {
        Ok(self.unguarded.format().await?.is_some_and(|format| format.importing.is_some()))
    }

    /// Has every node serve an emptied store as it is. Returns whether there was a loss to accept.
    pub async fn accept(&self) -> Result<bool> {
        self.look().await?;
        if !self.is_lost() {
            return Ok(false);
        }
        self.unguarded.claim_format().await?;
        self.unguarded.start_anew(Origin::Accepted).await?;
        self.look().await.map(|()| true)
    }

    pub async fn run(self: Rc<Self>) {
        let guard = self.store.loss_guard();
        loop {
            timeout(LOOK_EVERY, guard.doubted()).await.ok();
            // While a shard is away the look would only wait for it. The lease logs such failures.
            if self.store.backend().is_whole() || guard.check().is_err() {
                self.look().await.ok();
            }
        }
    }
}
