//! An account's word that it is a program.

use std::rc::Rc;

use crate::{
    matches::MatchReader,
    matchmaking::Queue,
    model::{MatchId, Player},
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

    /// It is for good, and a repeat costs one read. Returns the match that the player is in, if it has yet
    /// to learn of this.
    pub async fn declare(&self, player: &Player) -> Result<Option<MatchId>> {
        if self.store.fair_play(player.id).await?.bot {
            return Ok(None);
        }
        // The ladders come first, so that no failure leaves a labelled bot on them.
        self.store.bar_from_ladders(player).await?;
        let updated = self.store.update_fair_play(player.id, |record| record.bot = true).await?;
        self.reader.forget_everywhere(player.id).await;
        let Some((player, _)) = updated else { return Ok(None) };
        self.queue.renew_terms(&player).await?;
        Ok(player.seated_in())
    }
}
