//! Bad messages and requests get a code, and change nothing.

use barricade_testkit::tungstenite::Message;
use barricade_testkit::{Node, Setup, Value, json};

use crate::socket_limits::nested;
use crate::stores::Store;

on_both_stores![
    a_bad_message_is_refused_and_changes_nothing,
    only_a_seated_player_changes_a_match,
    a_refusal_names_its_match_and_version,
];

async fn a_bad_message_is_refused_and_changes_nothing(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let before = cluster.node(0).api().game(&game.id).await;
    let good = json!({"type": "act", "match": game.id, "version": 0, "action": "e2"});
    let with = |field: &str, value| {
        let mut act = good.clone();
        act[field] = value;
        act.to_string()
    };
    let texts = ["", "{", "e2", "null", "[]", r#"["queue"]"#, "{}", r#"{"type": 7}"#, r#"{"type": "dance"}"#];
    let mut frames = Vec::from(texts.map(Message::text));
    frames.extend(
        ["", "e0", "j2", "i8h", "a9v", "e2x", "e2 e3", "é2"].map(|a| with("action", json!(a)).into()),
    );
    frames.extend([json!(-1), json!(0.5), json!("0"), json!(null)].map(|v| with("version", v).into()));
    frames.extend(
        [with("seat", json!(0)), with("match", json!(7)), format!("{good} {good}")].map(Message::text),
    );
    frames.push(Message::text(r#"{"type": "resign"}"#));
    frames.push(Message::binary(good.to_string()));

    for frame in frames {
        game.seats[0].send_frame(frame.clone());
        let refusal = game.seats[0].until("an answer", |message| message["type"] != "state").await;
        assert_eq!(refusal["code"], "bad_message", "{frame}: {refusal}");
        assert_ne!(refusal["message"], "");
    }
    assert_eq!(cluster.node(0).api().game(&game.id).await, before);
    game.play("e2").await;
}

async fn only_a_seated_player_changes_a_match(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    let mut rival = cluster.game("eve", "mal").await;
    for socket in &mut rival.seats {
        socket.act(&game.id, 0, "e2");
        socket.refused("not_seated").await;
        socket.about("resign", &game.id);
        socket.refused("not_seated").await;
    }
    let mut anonymous = cluster.node(1).api().socket().await;
    assert_eq!(anonymous.hello["player"], json!(null));
    for kind in ["queue", "invite"] {
        anonymous.say(kind);
        anonymous.refused("sign_in_required").await;
    }
    for kind in ["resign", "rematch"] {
        anonymous.about(kind, &game.id);
        anonymous.refused("sign_in_required").await;
    }
    game.play("d1").await;
    rival.play("f1").await;
    assert_eq!(cluster.node(1).api().game(&game.id).await["actions"], json!(["d1"]));
}

async fn a_refusal_names_its_match_and_version(store: Store) {
    let cluster = store.start().await;
    let mut game = cluster.game("ada", "bob").await;
    game.play("e2 e8").await;
    let id = game.id.as_str();
    let about = |refusal: Value| json!([refusal["match"], refusal["version"]]);
    let act = |action| json!({"type": "act", "match": id, "version": 0, "action": action});
    let too_deep = nested(&format!(r#""type": "sync", "match": "{id}""#), 1900);

    for socket in &mut game.seats {
        let frames = [
            Message::text(act("j2").to_string()),
            Message::text(&too_deep),
            Message::binary(act("e3").to_string()),
        ];
        for frame in frames {
            socket.send_frame(frame);
            assert_eq!(about(socket.refused("bad_message").await), json!([id, 2]));
        }
        for kind in ["queue", "unqueue", "invite"] {
            socket.say(kind);
            assert_eq!(about(socket.refused("already_playing").await), json!([id, 2]));
        }
        for unnamed in [json!([id]), json!({"type": "dance", "match": "<b>"})] {
            socket.send(unnamed);
            assert_eq!(about(socket.refused("bad_message").await), json!([null, null]));
        }
    }
    let mut stranger = cluster.node(1).api().socket().await;
    stranger.send(act("e3"));
    assert_eq!(about(stranger.refused("sign_in_required").await), json!([id, null]));
}

#[tokio::test]
async fn further_fields_are_ignored_except_in_act() {
    let node = Node::start(Setup::default()).await;
    let mut socket = node.connect(&node.player("ada").await).await;
    socket.send(json!({"type": "queue", "from_a_later_client": true}));
    assert_eq!(socket.next().await["type"], "queued");
}

#[tokio::test]
async fn a_bad_request_is_answered_in_json() {
    let node = Node::start(Setup::default()).await;
    node.player("ada").await;
    let api = node.api();
    for body in ["", "{", "[]", r#"{"name": "ada"}"#, r#"{"name": 1, "password": 2}"#] {
        api.post_text("/api/v1/sign-up", body.into()).await.expect_failure(400, "bad_request");
    }
    let queries = ["ladder?by=height", "ladder?limit=0", "ladder?limit=x", "ladder?offset=-1"];
    for path in queries.into_iter().chain(["players/ada/matches?cursor=%21", "ws"]) {
        api.get(&format!("/api/v1/{path}")).await.expect_failure(400, "bad_request");
    }
    for path in ["matches/nothing", "players/nobody", "players/nobody/matches", "players/%ff", "nothing"] {
        api.get(&format!("/api/v1/{path}")).await.expect_failure(404, "not_found");
    }
    api.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    let forged = api.bearer("not-a-token");
    forged.get("/api/v1/me").await.expect_failure(401, "sign_in_required");
    assert_eq!(forged.try_socket().await.err().map(|reply| reply.status), Some(401));
}
