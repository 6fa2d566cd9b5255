//! An account's word that it is a program.

use std::rc::Rc;

use crate::{
    matches::MatchReader,
    matchmaking::Queue,
    model::Player,
    store::{Result, Store},
};

pub struct Bots {
    store: Store,
    queue: Rc<Queue>,
    reader: Rc<MatchReader>,
}

impl Bots {
    pub fn new(store: Store, queue: Rc<Queue>, reader: Rc<MatchReader>) -> Self {
        Self { store, queue, reader }
    }

    /// It is for good, and a repeat costs one read.
    pub async fn declare(&self, player: &Player) -> Result<()> {
        if self.store.fair_play(player.id).await?.bot {
            return Ok(());
        }
        // The ladders come first, so that no failure leaves a labelled bot on them.
        self.store.bar_from_ladders(player).await?;
        let updated = self.store.update_fair_play(player.id, |record| record.bot = true).await?;
        self.reader.forget_everywhere(player.id).await;
        match updated {
            Some((player, _)) => self.queue.renew_terms(&player).await,
            None => Ok(()),
        }
    }
}
