//! What every store must do, run against each kind of store.

mod primitives;
mod records;
mod size;

use barricade::{settings::Sources, store::Store};
use barricade_testkit::{Deployment, Topology, until};

type Flags = Vec<(&'static str, String)>;

async fn open(flags: &Flags) -> Store {
    let flags = flags.iter().map(|(key, value)| (format!("store.{key}"), value.clone())).collect();
    let store = Store::open(&Sources { flags, ..Sources::default() }.load().unwrap().store).unwrap();
    until("the store", async || store.reach().await.is_ok()).await;
    store
}

/// Gives each promise an empty store. Starting a deployment for each would take minutes.
async fn keeps_the_contract(empty: impl Fn(&str) -> Flags) {
    macro_rules! check {
        ($($module:ident::$promise:ident,)*) => {$(
            println!("{}", stringify!($promise));
            $module::$promise(&open(&empty(stringify!($promise))).await).await;
        )*};
    }
    check![
        primitives::a_commit_is_whole_or_nothing,
        primitives::a_value_with_a_lifetime_ends,
        primitives::sorted_sets_order_by_score_and_then_by_member,
        primitives::a_large_ladder_stays_in_order_through_moves_and_removals,
        primitives::a_splice_needs_the_exact_end_and_may_be_repeated,
        primitives::an_inbox_gets_its_own_parcels_in_order,
        records::a_name_is_held_by_one_player,
        records::updates_that_race_are_all_applied,
        records::only_the_owner_of_the_current_epoch_and_version_writes,
        records::of_two_writes_to_one_version_one_wins,
        records::a_result_is_uncounted_only_if_that_very_ending_was_stored,
        records::a_late_ladder_write_is_ignored,
        records::history_pages_lose_nothing_when_times_tie,
        records::the_queue_holds_a_ticket_once,
        records::duties_are_listed_by_node,
        records::a_newer_format_is_refused_by_name,
    ];
}

#[actix_web::test]
async fn the_embedded_store_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    keeps_the_contract(|name| vec![("data_dir", folder.path().join(name).display().to_string())]).await;
}

async fn redis_keeps_the_contract(deployment: Deployment) {
    let prefixed =
        |name: &str| [deployment.settings(), vec![("prefix", format!("barricade:{name}"))]].concat();
    keeps_the_contract(prefixed).await;
}

#[actix_web::test]
#[ignore = "needs redis-server"]
async fn one_redis_keeps_the_contract() {
    redis_keeps_the_contract(Deployment::start(Topology::Single).await).await;
}

#[actix_web::test]
#[ignore = "needs redis-server and openssl"]
async fn redis_with_tls_and_an_acl_user_keeps_the_contract() {
    redis_keeps_the_contract(Deployment::secured(Topology::Single).await).await;
}

#[actix_web::test]
#[ignore = "needs redis-server"]
async fn sentinel_keeps_the_contract() {
    redis_keeps_the_contract(Deployment::start(Topology::Sentinel).await).await;
}

#[actix_web::test]
#[ignore = "needs redis-server"]
async fn redis_cluster_keeps_the_contract() {
    redis_keeps_the_contract(Deployment::start(Topology::Sharded).await).await;
}

#[actix_web::test]
#[ignore = "needs valkey-server"]
async fn valkey_keeps_the_contract() {
    redis_keeps_the_contract(Deployment::start(Topology::Valkey).await).await;
}
