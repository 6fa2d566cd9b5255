//! The steps that the rest of the server is built on.

use barricade::{
    model::{
        Finished, Live, MatchId, MatchRecord, NodeId, Outcome, Player, Reason, Setup, Status, Ticket,
        TicketId, Uncounted,
    },
    store::{Durability, FORMAT, Format, HistoryCursor, Ladder, Store},
};
use barricade_engine::{Action, BySeat, Seat};
use futures_util::future::join_all;

fn player(name: &str) -> Player {
    Player::new(name.parse().unwrap(), None, 1200, 0)
}

fn action(address: &str) -> [Action; 1] {
    [address.parse().unwrap()]
}

async fn live_match(store: &Store) -> MatchRecord {
    let entrants = BySeat([(&player("ada")).into(), (&player("bob")).into()]);
    let (setup, status) =
        (Setup { ranked: true, started_at: 1, entrants }, Status::Live(Live::new(NodeId(1))));
    let record = MatchRecord { id: MatchId::random(), setup, actions: Vec::new(), status };
    assert!(store.create_record(&record).await.unwrap());
    record
}

pub async fn a_name_is_held_by_one_player(store: &Store) {
    let rivals = ["ada", "ADA", "аdа", "Ada"].map(player);
    let made = join_all(rivals.iter().map(async |rival| store.create_player(rival).await.unwrap())).await;
    assert_eq!(made.iter().filter(|&&made| made).count(), 1);
    let winner = &rivals[made.iter().position(|&made| made).unwrap()];
    assert!(store.create_player(winner).await.unwrap(), "a repeat of a success is a success");
    assert_eq!(store.player_named(winner.name.as_ref().unwrap()).await.unwrap().as_ref(), Some(winner));
    assert_eq!(store.player_ids(None, 10).await.unwrap(), [winner.id]);
}

pub async fn updates_that_race_are_all_applied(store: &Store) {
    let ada = player("ada");
    store.create_player(&ada).await.unwrap();
    let set_bit = async |bit: u32| {
        store.update_player(ada.id, Durability::Primary, |p| p.trophies |= 1u32 << bit).await.unwrap()
    };
    join_all((0..16).map(set_bit)).await;
    assert_eq!(store.player(ada.id).await.unwrap().unwrap().trophies, 0xffff);
}

pub async fn only_the_owner_of_the_current_epoch_and_version_writes(store: &Store) {
    let start = live_match(store).await;
    assert!(store.advance(&start, &action("e2"), &start.status).await.unwrap());
    assert!(store.advance(&start, &action("e2"), &start.status).await.unwrap(), "a repeat");
    assert!(!store.advance(&start, &action("d1"), &start.status).await.unwrap(), "a stale version");

    let before = store.record(start.id).await.unwrap().unwrap();
    let adopted = Status::Live(Live { epoch: 2, ..Live::new(NodeId(2)) });
    assert!(store.advance(&before, &[], &adopted).await.unwrap());
    assert!(!store.advance(&before, &action("e8"), &before.status).await.unwrap(), "a deposed owner");
    assert!(!store.create_record(&start).await.unwrap());
    let expected = MatchRecord { actions: action("e2").into(), status: adopted, ..start };
    assert_eq!(store.record(start.id).await.unwrap(), Some(expected));
}

pub async fn of_two_writes_to_one_version_one_wins(store: &Store) {
    let start = live_match(store).await;
    let actions = ["e2", "d1", "f1", "a1h"].map(action);
    let won = join_all(
        actions.iter().map(async |action| store.advance(&start, action, &start.status).await.unwrap()),
    )
    .await;
    let winners: Vec<_> =
        actions.iter().zip(won).filter_map(|(action, won)| won.then_some(action[0])).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(store.record(start.id).await.unwrap().unwrap().actions, winners);
}

pub async fn a_result_is_uncounted_only_if_that_very_ending_was_stored(store: &Store) {
    let ending = |uncounted, ended_at| {
        let (rating_change, trophy_change) = (BySeat::default(), BySeat::default());
        let outcome = Outcome {
            winner: Seat::Second,
            reason: Reason::Abandonment,
            rating_change,
            trophy_change,
            uncounted,
        };
        Status::Finished(Finished { outcome, ended_at })
    };
    let (both_left, counted) = (ending(Some(Uncounted::BothLeft), 5), ending(None, 6));
    for (stored, late) in [(both_left, counted), (counted, both_left)] {
        let start = live_match(store).await;
        assert!(store.advance(&start, &[], &stored).await.unwrap());
        assert!(!store.advance(&start, &[], &late).await.unwrap());
        assert_eq!(store.record(start.id).await.unwrap().unwrap().status, stored);
    }
}

pub async fn a_late_ladder_write_is_ignored(store: &Store) {
    let earlier = Player { rating: 1220, trophies: 30, wins: 1, revision: 255, ..player("ada") };
    let later = Player { rating: 1199, trophies: 10, losses: 1, revision: 256, ..earlier.clone() };
    let tied = Player { rating: 1199, wins: 1, revision: 1, ..player("bob") };
    for record in [&later, &earlier, &tied] {
        store.rank(record).await.unwrap();
    }
    assert_eq!(store.ladder(Ladder::Trophies, 0, 9).await.unwrap(), [(later.id, 10), (tied.id, 0)]);
    assert_eq!(store.rank_of(Ladder::Rating, 1199).await.unwrap(), 1);
    assert_eq!(store.rank_of(Ladder::Rating, 1198).await.unwrap(), 3);
}

pub async fn history_pages_lose_nothing_when_times_tie(store: &Store) {
    let ada = player("ada").id;
    let entries: Vec<_> =
        (0..11).rev().map(|n| HistoryCursor { ended_at: n / 7, match_id: MatchId(n) }).collect();
    join_all(entries.iter().map(async |&entry| store.add_to_history(ada, entry).await.unwrap())).await;
    let mut read = Vec::new();
    for _ in 0..7 {
        read.extend(store.history(ada, read.last().copied(), 2).await.unwrap());
    }
    assert_eq!(read, entries);
}

pub async fn the_queue_holds_a_ticket_once(store: &Store) {
    let ticket = |rating| {
        let (id, player) = (TicketId::random(), player("ada").id);
        Ticket { id, player, rating, since: 5, last_opponent: None, node: NodeId(1) }
    };
    let tickets = [100, 1199, 1201, 9000].map(ticket);
    for ticket in tickets.iter().chain(&tickets) {
        store.enqueue(ticket).await.unwrap();
    }
    assert_eq!(store.tickets(10).await.unwrap(), tickets);
    store.dequeue(&tickets[..3]).await.unwrap();
    assert_eq!(store.tickets(10).await.unwrap(), tickets[3..]);
    assert_eq!(store.queue_depths().await.unwrap().iter().sum::<u64>(), 1);
}

pub async fn duties_are_listed_by_node(store: &Store) {
    let (record, old, new) = (live_match(store).await, NodeId(1), NodeId((1 << 48) - 1));
    for node in [old, new] {
        store.add_duty(&record, node).await.unwrap();
    }
    assert_eq!(store.nodes_with_duties().await.unwrap(), [old, new]);
    store.drop_duty(record.id, old).await.unwrap();
    assert_eq!(
        (store.duties(old).await.unwrap(), store.duties(new).await.unwrap()),
        (vec![], vec![record.id])
    );
    assert_eq!(store.live_count().await.unwrap(), 1);
    store.close_duty(record.id, new).await.unwrap();
    assert_eq!((store.nodes_with_duties().await.unwrap(), store.live_count().await.unwrap()), (vec![], 0));
}

pub async fn a_newer_format_is_refused_by_name(store: &Store) {
    store.claim_format().await.unwrap();
    let newer = Format { version: FORMAT + 1, importing: None };
    assert!(store.change_format(Some(&Format::CURRENT), &newer).await.unwrap());
    let error = store.claim_format().await.unwrap_err().to_string();
    assert!(error.contains(&format!("format version {}", FORMAT + 1)), "{error}");
}
