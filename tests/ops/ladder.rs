//! A ladder with a tie of thousands, which only an import makes quickly.

use barricade::model::PlayerId;
use barricade_testkit::{Value, json};

use crate::place::{Place, account, backup_of};

const PLAYERS: u64 = 2500;
const LIMIT: u64 = 7;

/// All have the same trophies, and the ratings make ties of 50. Ids are in no order.
fn player(number: u64) -> Value {
    let mut player = account(number);
    player["id"] = json!(PlayerId(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    player["rating"] = json!(1000 + number / 50);
    player["banned"] = json!(number == 0);
    player
}

async fn a_name_leads_to_its_page(place: Place) {
    place.import(backup_of(&(0..=PLAYERS).map(player).collect::<Vec<_>>())).await.succeeded();
    let cluster = place.serve().await;
    cluster.player("unranked").await;
    let api = cluster.node(0).api();
    let page =
        async |query: String| api.get(&format!("/api/v1/ladder?limit={LIMIT}&{query}")).await.expect(200);
    for by in ["rating", "trophies"] {
        for offset in (0..PLAYERS).step_by(17 * LIMIT as usize) {
            let expected = page(format!("by={by}&offset={offset}")).await;
            assert_eq!((&expected["offset"], &expected["total"]), (&json!(offset), &json!(PLAYERS)));
            let rows = expected["players"].as_array().unwrap();
            for row in [&rows[0], &rows[rows.len() - 1]] {
                let name = row["name"].as_str().unwrap().to_uppercase();
                assert_eq!(page(format!("by={by}&offset=3&player={name}")).await, expected, "{name}");
            }
        }
    }
    let expected = page("offset=3".into()).await;
    for name in ["nobody", "unranked", "player0", "", "%20!"] {
        assert_eq!(page(format!("offset=3&player={name}")).await, expected, "{name}");
    }

    let reads = async || cluster.metric(r#"barricade_store_seconds_count{op="range"}"#).await;
    // The node's own rounds of the queue and the bans count too, so they are spread over many pages.
    const PAGES: u32 = 20;
    let before = reads().await;
    for _ in 0..PAGES {
        page("by=trophies&player=player1234".into()).await;
    }
    let each = (reads().await - before) / f64::from(PAGES);
    assert!((5.0..20.0).contains(&each), "{each} reads a page");
}

#[tokio::test]
async fn a_name_leads_to_its_page_inside_a_tie_of_thousands_on_the_embedded_store() {
    a_name_leads_to_its_page(Place::folder()).await;
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_name_leads_to_its_page_inside_a_tie_of_thousands_on_redis() {
    a_name_leads_to_its_page(Place::redis().await).await;
}
