//! The site's name and links, and what a chat shows of a link.

use barricade_testkit::staff::order;
use barricade_testkit::steps::{accept, invite};
use barricade_testkit::{Cluster, Game, Node, Setup, Signal, eventually, json, pick};

const NAME: &str = "Tom & \"Jo's\" <club>";
const ESCAPED: &str = "Tom &amp; &quot;Jo&#x27;s&quot; &lt;club&gt;";

/// The content of an Open Graph tag.
async fn tag(node: &Node, path: &str, name: &str) -> String {
    let page = node.api().get(path).await;
    page.expect(200);
    let (_, rest) = page.text.split_once(&format!("property=\"og:{name}\" content=\"")).expect(&page.text);
    rest.split('"').next().unwrap().to_owned()
}

/// A node gives up on a slow store, so a busy machine may need a second look.
async fn title_becomes(node: &Node, path: &str, title: &str) {
    eventually(title, async || (tag(node, path, "title").await == title).then_some(())).await;
}

#[tokio::test]
async fn the_name_and_the_links_reach_the_page_as_text_and_make_a_new_build() {
    let terms = "https://club.example/terms?a=1&b=\"2\"";
    let setup = Setup::default().set("site.name", NAME).set("site.terms_url", terms);
    let (club, plain) = tokio::join!(Node::start(setup), Node::start(Setup::default()));
    let site = club.api().get("/api/v1/site").await.expect(200);
    assert_eq!(
        pick(&site, "name terms_url contact_url guests providers"),
        json!([NAME, terms, null, true, []])
    );

    let (page, usual) = (club.api().get("/").await, plain.api().get("/").await);
    assert!(page.text.contains(&format!("<title>{ESCAPED}</title>")) && !page.text.contains("<club>"));
    assert!(page.text.contains("href=\"https://club.example/terms?a=1&amp;b=&quot;2&quot;\""));
    assert!(!page.text.contains(">Privacy<") && !usual.text.contains(">Terms<"));
    assert_ne!(page.header("etag"), usual.header("etag"));
    let build = page.header("etag").split('"').nth(1).unwrap();
    assert_eq!(
        club.api().get(&format!("/static/{build}/manifest.webmanifest")).await.expect(200)["name"],
        NAME
    );
    assert_eq!(tag(&club, "/invite/unknown", "site_name").await, ESCAPED);
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn links_have_previews_that_use_nothing_up_hide_a_banned_name_and_outlast_the_store() {
    let mut cluster = Cluster::start(2).await;
    let (ada, bob) = (cluster.player("ada").await, cluster.player("bob").await);
    let (mut host, friend) = (cluster.connect(0, &ada).await, cluster.connect(1, &bob).await);
    let (id, node) = (invite(&mut host).await, cluster.node(1));
    let invitation = format!("/invite/{id}");
    title_becomes(node, &invitation, "ada invites you to play").await;
    assert!(tag(node, &invitation, "description").await.contains("Race across the board"));

    accept(&friend, &id);
    let mut game = Game::seated(host, friend).await;
    let path = format!("/match/{}", game.id);
    title_becomes(node, &path, &game.names.join(" vs ")).await;
    title_becomes(node, &invitation, "An invitation to play").await;
    game.resign(0).await;
    order(node, "players/bob/ban", json!({})).await.expect(204);
    title_becomes(node, &path, &game.names.join(" vs ").replace("bob", "Unnamed player")).await;

    cluster.redis().signal(Signal::Stop);
    assert_eq!(tag(cluster.node(1), &path, "title").await, "A match of Quoridor");
}
