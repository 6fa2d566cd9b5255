//! Hands each message in the node's inbox to the part that deals with it.

use std::rc::Rc;

use crate::{
    cluster::{Inbox, Messenger, NodeMessage, NoticeBoard},
    matches::Matches,
    matchmaking::{Matchmaker, RankedSeater},
    model::NodeId,
    sockets::{MatchFeed, PlayerSync, Prober, SocketRegistry},
};

pub struct MessageRouter {
    pub messenger: Rc<Messenger>,
    pub notices: Rc<NoticeBoard>,
    pub matches: Rc<Matches>,
    pub matchmaker: Rc<Matchmaker>,
    pub ranked: Rc<RankedSeater>,
    pub registry: Rc<SocketRegistry>,
    pub feed: Rc<MatchFeed>,
    pub sync: Rc<PlayerSync>,
    pub prober: Rc<Prober>,
}

impl MessageRouter {
    pub async fn run(self, mut inbox: Inbox) {
        while let Some((from, message)) = inbox.recv().await {
            self.route(from, message);
            // By `recv` alone, only 128 would be handled in each round of the event loop, however busy it is.
            for _ in 0..inbox.len() {
                let Ok((from, message)) = inbox.try_recv() else { break };
                self.route(from, message);
            }
        }
    }

    /// Never waits, so a handler that must wait gets a task of its own.
    fn route(&self, from: NodeId, message: NodeMessage) {
        match message {
            NodeMessage::Command(request) => self.matches.command(from, request),
            NodeMessage::Answer { id, answer } => self.feed.on_answer(from, id, answer),
            NodeMessage::News(news) => self.feed.on_news(from, news),
            NodeMessage::Unwatch { match_id } => self.matches.unwatch(from, match_id),
            NodeMessage::Adopt { matches, from } => {
                matches.into_iter().for_each(|id| self.matches.recover(id, from))
            }
            NodeMessage::Refresh { player } => self.sync.on_refresh(player),
            NodeMessage::Tell { player, message } => self.registry.send_to_player(player, &message),
            NodeMessage::Probe { id, player } => {
                drop(actix::spawn(self.prober.clone().on_probe(from, id, player)))
            }
            NodeMessage::Queued => self.matchmaker.on_new_ticket(),
            NodeMessage::Form { id, tickets } => {
                drop(actix::spawn(self.ranked.clone().on_form(from, id, *tickets)))
            }
            NodeMessage::Forget { id, player } => self.matches.reader().on_forget(from, id, player),
            NodeMessage::Ping { id } => self.messenger.send(from, NodeMessage::Reply { id, yes: true }),
            NodeMessage::ReadNotice { id } => {
                drop(actix::spawn(self.notices.clone().on_read_notice(from, id)))
            }
            NodeMessage::Reply { id, yes } => self.messenger.on_reply(id, yes),
        }
    }
}
