//! The few operations that a backend supplies.

use std::{cmp::Reverse, collections::BTreeMap};

use barricade::{
    model::NodeId,
    store::{Commit, Durability, Key, Span, Splice, Store},
};
use barricade_testkit::{until, within};
use futures_util::StreamExt;

fn key(name: &str) -> Key {
    Key(format!("{{tag}}:{name}"))
}

pub async fn a_commit_is_whole_or_nothing(store: &Store) {
    let (backend, value, map, set) = (store.backend(), key("value"), key("map"), key("set"));
    let writes = |commit: Commit, byte: u8| {
        commit.set(&value, vec![byte]).set_field(&map, "f", [byte]).add(&set, [byte], 7)
    };
    let first = || writes(Commit::new(Durability::Replicated).expect(&value, None), 0xff);
    assert!(backend.commit(first()).await.unwrap());
    assert!(!backend.commit(first()).await.unwrap());
    let half_true = Commit::default().expect(&value, Some(vec![0xff])).expect_field(&map, "f", None);
    assert!(!backend.commit(writes(half_true, 0)).await.unwrap());
    assert!(!backend.commit(writes(Commit::default(), 0).expect(&value, None)).await.unwrap());
    assert!(!backend.commit(writes(Commit::default(), 0).expect_field(&map, "f", None)).await.unwrap());
    assert_eq!(backend.get(&value).await.unwrap(), Some(vec![0xff]));
    assert_eq!(backend.fields(&map).await.unwrap(), [(b"f".to_vec(), vec![0xff])]);
    assert_eq!(backend.range(&set, Span::all()).await.unwrap(), [(vec![0xff], 7)]);

    assert!(
        backend
            .commit(Commit::default().delete(&value).delete_field(&map, "f").remove(&set, [0xff]))
            .await
            .unwrap()
    );
    assert_eq!(backend.get(&value).await.unwrap(), None);
    assert_eq!(backend.field(&map, b"f").await.unwrap(), None);
    assert_eq!(backend.count(&set, 0).await.unwrap(), 0);
}

pub async fn a_value_with_a_lifetime_ends(store: &Store) {
    let (backend, brief, long, kept) = (store.backend(), key("brief"), key("long"), key("kept"));
    let commit = Commit::default().set_for(&kept, vec![1], 20).set(&kept, vec![2]);
    backend.commit(commit.set_for(&brief, vec![1], 50).set_for(&long, vec![1], 3_600_000)).await.unwrap();
    until("the value to end", async || backend.get(&brief).await.unwrap().is_none()).await;
    assert!(backend.commit(Commit::default().expect(&brief, None).set(&brief, vec![3])).await.unwrap());
    assert_eq!(backend.get(&long).await.unwrap(), Some(vec![1]));
    assert_eq!(backend.get(&kept).await.unwrap(), Some(vec![2]));
}

pub async fn sorted_sets_order_by_score_and_then_by_member(store: &Store) {
    for set in [key("set"), ladder()] {
        is_in_order(store, set).await;
    }
}

/// The embedded store keeps the ladders' order in memory too.
fn ladder() -> Key {
    Key("{ladder}:rating".into())
}

pub async fn a_large_ladder_stays_in_order_through_moves_and_removals(store: &Store) {
    let (backend, set, mut scores) = (store.backend(), ladder(), BTreeMap::new());
    for round in 0..4u64 {
        let mut commit = Commit::default();
        for number in (0..3000u64).filter(|number| round == 0 || number % 3 == round % 3) {
            let (member, score) = (number.to_be_bytes().to_vec(), number * (7 + round) % 500);
            if round == 2 || round == 3 && score < 250 {
                scores.remove(&member);
                commit = commit.remove(&set, member);
            } else {
                scores.insert(member.clone(), score);
                commit = commit.add(&set, member, score);
            }
        }
        assert!(backend.commit(commit).await.unwrap());
        let mut rows = Vec::from_iter(scores.clone());
        rows.sort_by_key(|(member, score)| Reverse((*score, member.clone())));
        for offset in [0, 1000, rows.len() - 7] {
            let page = backend.range(&set, Span { offset, ..Span::highest(50) }).await.unwrap();
            assert_eq!(page, rows[offset..rows.len().min(offset + 50)], "round {round}, from {offset}");
        }
        for least in [0, 249, 499, 500] {
            let expected = rows.iter().filter(|(_, score)| *score >= least).count() as u64;
            assert_eq!(backend.count(&set, least).await.unwrap(), expected, "round {round}, from {least}");
        }
    }
}

async fn is_in_order(store: &Store, set: Key) {
    let (backend, most) = (store.backend(), Span::all().most);
    assert_eq!(
        (backend.count(&set, 0).await.unwrap(), backend.range(&set, Span::all()).await.unwrap()),
        (0, vec![])
    );
    let entries = [("d", 1), ("c", 5), ("b", 5), ("a", 9), ("e", most), ("d", 0)];
    backend
        .commit(entries.iter().fold(Commit::default(), |c, &(member, score)| c.add(&set, member, score)))
        .await
        .unwrap();
    let members = async |span| {
        let found = backend.range(&set, span).await.unwrap();
        String::from_utf8(found.into_iter().flat_map(|(member, _)| member).collect()).unwrap()
    };
    assert_eq!(members(Span::all()).await, "dbcae");
    assert_eq!(members(Span { offset: 1, ..Span::highest(3) }).await, "acb");
    assert_eq!(members(Span { least: 5, most: 9, offset: 1, ..Span::lowest(9) }).await, "ca");
    assert_eq!(members(Span { most: 5, ..Span::highest(2) }).await, "cb");
    assert_eq!(members(Span { offset: 5, ..Span::all() }).await, "");
    assert_eq!(backend.range(&set, Span::highest(1)).await.unwrap()[0].1, most);
    assert_eq!((backend.count(&set, 0).await.unwrap(), backend.count(&set, 5).await.unwrap()), (5, 4));
}

pub async fn a_splice_needs_the_exact_end_and_may_be_repeated(store: &Store) {
    let (backend, log) = (store.backend(), key("log"));
    let long = "x".repeat(5000);
    let (long_end, long_log) = (format!("{long}|z"), format!("abc{long}|z"));
    for (offset, expected, replacement, is_done, whole) in [
        (0, "", "ab|one", true, "ab|one"),
        (0, "", "other", false, "ab|one"),
        (2, "|one", "c|one", true, "abc|one"),
        (2, "|one", "c|one", true, "abc|one"),
        (2, "|one", "d|one", false, "abc|one"),
        (3, "|on", "|two", false, "abc|one"),
        (4, "|one", "e|one", false, "abc|one"),
        (3, "|one", "|z", true, "abc|z"),
        (3, "|z", &long_end, true, &long_log),
        (3, "|other", "|", false, &long_log),
        (3, &long_end, "|", true, "abc|"),
        (3, &long_end, "|", true, "abc|"),
    ] {
        let (expected, replacement) = (expected.into(), replacement.into());
        let splice = Splice {
            key: log.clone(),
            offset,
            expected,
            replacement,
            seal: false,
            durability: Durability::Primary,
        };
        assert_eq!(backend.splice(splice.clone()).await.unwrap(), is_done, "{splice:?}");
        assert_eq!(backend.log(&log).await.unwrap(), Some(whole.into()), "{splice:?}");
    }
    backend.commit(Commit::default().delete(&log)).await.unwrap();
    assert_eq!(backend.log(&log).await.unwrap(), None);
}

pub async fn an_inbox_gets_its_own_parcels_in_order(store: &Store) {
    let (bus, node) = (store.bus(), NodeId::random());
    let inbox = bus.subscribe(node).await.unwrap();
    for byte in 0..10 {
        bus.publish(NodeId::random(), vec![99]).await.unwrap();
        bus.publish(node, vec![byte]).await.unwrap();
    }
    assert_eq!(within("the parcels", inbox.take(10).concat()).await, Vec::from_iter(0..10));
}
