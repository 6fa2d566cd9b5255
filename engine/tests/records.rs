//! Records as people type them, and what is said about those that cannot be read.

use barricade_engine::record::{self, Fault, MAX_BYTES, Note, RecordError};
use barricade_engine::{Action, Game, Illegal, Opening, Orientation, line};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const GAME: &str = "e2 e8 d3h f6v e3";

fn read(text: impl AsRef<[u8]>) -> String {
    let record = record::parse(text.as_ref())
        .unwrap_or_else(|error| panic!("{}: {error}", text.as_ref().escape_ascii()));
    record.actions.iter().map(Action::to_string).collect::<Vec<_>>().join(" ")
}

fn fault(text: &str) -> (usize, String, Fault) {
    match record::parse(text.as_bytes()) {
        Err(RecordError::Action { number, text, fault, .. }) => (number, text, fault),
        other => panic!("{text:?} gave {other:?}"),
    }
}

#[test]
fn every_style_reads_as_the_same_game() {
    for text in [GAME, "e2 e8 hd3 Vf6 e3", "e8 e2 Hd6 Vf3 e7", "e8 e2 d6h f3v e7", "8e 2e H67de V34fg 7e"] {
        assert_eq!(read(text), GAME, "{text}");
    }
}

#[test]
fn separators_numbers_titles_comments_and_results_are_no_obstacle() {
    for text in [
        "E2 E8 D3H F6V E3",
        "1. e2 e8 2. d3h f6v 3. e3",
        "1.e2 1...e8 2.d3h 2…f6v 3.e3.",
        "1) e2, e8\n2) d3h, f6v\n3) e3",
        "1: e2 2: e8 3: d3h 4: f6v 5: e3",
        "1\te2\te8\r\n2\td3h\tf6v\r\n3\te3\r\n",
        "move,action\n1,e2\n2,e8\n3,d3h\n4,f6v\n5,e3",
        "e2;e8;d3h;f6v;e3;",
        "e2\re8\rd3h\rf6v\re3",
        "\u{feff}e2\u{a0}e8\u{202f}d3h\u{200b}f6v\u{3000}ｅ３",
        "[\"e2\", \"e8\", \"d3h\", \"f6v\", \"e3\"]\n",
        "Club night, game 3 :(\n2024-05-01\n\ne2 e8 d3h f6v e3",
        "[Event \"The e4 cup\"]\n[Result \"1-0\"]\n\n1. e2 e8 2. d3h f6v 3. e3 1-0",
        "e2 {or d1,\nor {even} f1} e8 [not e3h] d3h!? (why? e3) f6v{:(}e3",
        "e2 e8 d3h f6v e3 0–1 {flag}",
        "e2 e8 d3h f6v e3 1:0",
        "e2 e8 d3h f6v e3 *",
        "e2 e8 d3h f6v e3 resigns 1-0",
        "e2 e8 d3h f6v e3 Black resigns.",
        "e2 e8 d3h f6v e3 Player 1 wins!",
        "e2 e8 d3h f6v e3, Marta wins by resignation",
        "e2 e8 d3h f6v e3 Ann Lee wins",
        "e2 e8 d3h f6v e3\nbob42 wins",
        "e2 e8 d3h f6v e3\n1st player wins",
        "e2 e8 d3h f6v e3\nAnn 1-0 Bob",
        "1. e2 e8\n2. d3h f6v\n3. e3\n4. Marta resigns",
        "1. e2 e8\n2. d3h f6v\n3. e3\n4. Black resigns after a long think",
        "e2 e8 d3h f6v e3\n12:30 Marta wins the cup",
        "9×9\nE2-league, a1_steak vs j0hn\ne2 e8 d3h f6v e3 j0hn resigns",
        "1) e2 e8 (see move 12) 2) d3h f6v 3) e3 (White wins in 3)",
        "{idea 1) run} 1. e2 e8 (see game 2) 2. d3h f6v 3. e3",
        "Class 7B, round 2a\ne2 e8 d3h f6v e3",
        "1. Runde\n第3局\ne2 e8 d3h f6v e3",
        "1) e2 e8 (1-0) 2) d3h (or e3) f6v 3) e3",
        "e2 e8 d3h f6v e3\nResult: Marta won after a long think\n1-0\n",
    ] {
        assert_eq!(read(text), GAME, "{text}");
    }
}

#[test]
fn files_saved_on_windows_are_read() {
    let units = || format!("\u{feff}Café\r\n{GAME}").encode_utf16().collect::<Vec<_>>().into_iter();
    assert_eq!(read(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), GAME);
    assert_eq!(read(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), GAME);
    assert_eq!(read(b"Caf\xe9\r\ne2\xa0e8 d3h f6v e3 1\x960"), GAME);
}

#[test]
fn punctuation_reads_the_same_in_every_encoding() {
    let text = "Café\r\n1.“e2”\u{a0}1…‘e8’ 2.d3h f6v e3 0—1\r\nÉlise 1–0 Šárka";
    for text in [text, &format!("\u{feff}{text}")] {
        assert_eq!(read(text), GAME);
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(read(text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()), GAME);
        }
    }
    let windows_1252 =
        b"Caf\xe9\r\n1.\x93e2\x94\xa01\x85\x91e8\x92 2.d3h f6v e3 0\x971\r\n\xc9lise 1\x960 \x8a\xe1rka";
    assert_eq!(read(windows_1252), GAME);
}

#[test]
fn a_short_record_is_not_taken_for_another_encoding() {
    // A statistical detector reads these as Shift JIS and as Cyrillic.
    assert_eq!(read(b"\x91e2\x92\xa0\x91e8\x92\xa0\x91h1v\x92\xa0\x91e7\x92\xa01-0"), "e2 e8 h1v e7");
    assert_eq!(read(b"Friday\x92s game\n1.\x91f1\x92\xa01\x85\x91e8\x92\xa01\x960"), "f1 e8");
    // In UTF-16 the ideographic space has its zero byte on the other side from the letters.
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(read("e2\u{3000}ｅ８".encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()), "e2 e8");
    }
}

#[test]
fn windows_1252_appended_to_a_file_with_a_utf8_mark_is_read() {
    assert_eq!(read(b"\xef\xbb\xbfe2 e8\r\nd3h\xa0f6v e3 1\x960"), GAME);
    assert_eq!(read(b"\xef\xbb\xbf\xef\xbb\xbfClub night\r\ne2 e8 d3h f6v e3 1\x960"), GAME);
}

#[test]
fn a_zero_byte_after_a_utf8_mark_does_not_mean_utf16() {
    assert_eq!(read("\u{feff}C\0lub night\ne2 e8 d3h f6v e3"), GAME);
}

#[test]
fn text_reads_as_its_bytes_do_up_to_the_same_size() {
    let padded = |length| GAME.to_owned() + &" ".repeat(length - GAME.len());
    for text in ["\u{feff}ｅ２ e8 1–0", "e2 é", "", &padded(MAX_BYTES)] {
        assert_eq!(record::parse_text(text), record::parse(text.as_bytes()));
    }
    assert_eq!(record::parse_text(&padded(MAX_BYTES + 1)), Err(RecordError::TooLarge));
}

#[test]
fn a_byte_that_is_no_separator_is_reported_and_never_skipped() {
    let error = record::parse(b"e2 \xe9 e8").unwrap_err();
    assert!(error.to_string().starts_with("action 2 (\"é\", line 1): unreadable"), "{error}");
}

#[test]
fn the_second_players_pawn_also_shows_which_way_round_a_record_is() {
    assert_eq!(read("c3h e2"), "c6h e8");
    assert_eq!(read("c3h e8"), "c3h e8");
}

#[test]
fn barricades_alone_are_read_our_way_with_a_note() {
    let note = |text: &str| record::parse(text.as_bytes()).unwrap().note;
    assert_eq!((read("b2h Vg7"), note("b2h Vg7")), ("b2h g7v".into(), Some(Note::BarricadesAlone)));
    assert_eq!((read("H23bc"), note("H23bc")), ("b7h".into(), None));
    assert_eq!(note(GAME), None);
}

#[test]
fn an_unreadable_action_is_reported_and_never_skipped() {
    for (text, number, word) in [
        ("e2 e8 x3h e7", 3, "x3h"),
        ("1. e2 e8\n2. i3h", 3, "i3h"),
        ("e10\ne2 e8", 1, "e10"),
        ("Moves e2 e8", 1, "Moves"),
        ("e2 e8\nthen\ne3", 3, "then"),
        ("e2 e8 oops", 3, "oops"),
        ("e2 e8 oops 1-0", 3, "oops"),
        ("e2 e8 ee resigns", 3, "ee"),
        ("e2 e8\ne33 resigns", 3, "e33"),
        ("1. c3h-f6h\n2. e2 e8", 1, "c3h-f6h"),
        ("1. e3h* e6h*\n2. e2 e8", 1, "e3h*"),
        ("1. c3hh f6hh\n2. e2 e8", 1, "c3hh"),
        ("1. \u{441}3h \u{441}6h\n2. e2 e8", 1, "\u{441}3h"),
        ("Moves 8e\n2e", 1, "Moves"),
        ("Moves 8e 2e\n7e he3", 1, "Moves"),
        ("1. e2 e8\n2. ee Black resigns", 3, "ee"),
        ("e2 e8 e3hh resigns", 3, "e3hh"),
        ("e2 e8\ne3-e7 d3h-c6h White wins", 3, "e3-e7"),
        ("1) c3h :( f6h 2) e2 e8", 2, "("),
        ("e2 e8\nd3hf6v 1-0", 3, "d3hf6v"),
        ("e2 e8\ne 3 1-0", 3, "e"),
        ("e2 e8\nee 1-0", 3, "ee"),
        ("e2 e8 D3HF6V White wins", 3, "D3HF6V"),
        ("1. 8e oops\n2. he3 he5", 2, "oops"),
        ("Moves: H67ef H34ab\ne2", 1, "Moves"),
        ("e2 1-0 e8", 2, "1-0"),
        ("e2 e8 7 a3h", 3, "7"),
        ("e2 {never closed e8", 2, "{never"),
        ("8e 2e H35cd", 3, "H35cd"),
        ("e2 \u{1b}c", 2, "\u{fffd}c"),
    ] {
        assert_eq!(fault(text), (number, word.into(), Fault::Unreadable), "{text}");
    }
}

#[test]
fn an_illegal_action_is_reported_as_typed_with_its_rule() {
    assert_eq!(fault("e8 e2 He6 Ve6 junk"), (4, "Ve6".into(), Fault::Illegal(Illegal::Crosses)));
    let error = record::parse(b"Title\r\n1. e2 e8\r\n2. e3h F3H").unwrap_err();
    assert_eq!(error.to_string(), "action 4 (\"F3H\", line 3): a barricade may not overlap another");
}

#[test]
fn a_record_without_actions_is_refused() {
    for text in ["", " \n", "Only a title", "{e2 e8}", "[Event \"x\"]\n[Site \"y\"]"] {
        assert_eq!(record::parse(text.as_bytes()), Err(RecordError::Empty), "{text}");
    }
}

#[test]
fn a_megabyte_is_read_and_one_byte_more_is_refused() {
    let longest = "d1 d9 e1 e9 ".repeat(MAX_BYTES / 12) + &" ".repeat(MAX_BYTES % 12);
    assert_eq!(record::parse(longest.as_bytes()).unwrap().actions.len(), MAX_BYTES / 12 * 4);
    assert_eq!(record::parse((longest + " ").as_bytes()), Err(RecordError::TooLarge));
    for filler in ["{", "[]", "1\n", "1 "] {
        assert!(record::parse(filler.repeat(MAX_BYTES / 2).as_bytes()).is_err());
    }
}

/// A match as the server sends it, with a pawn, a name and a legal action that could be taken for the game.
const MATCH: &str = r#"{"match": "b7o3hs5m9e0ik", "ranked": true,
 "players": [{"id": "4fq0v2kq8d1ua", "name": "e2", "rating": 1200}, {"id": "s2g6", "name": null, "rating": 1200}],
 "actions": ["e2", "e8", "d3h", "f6v", "e3"], "version": 5, "turn": 1, "pawns": ["e3", "e8"],
 "barricades_left": [9, 9], "forfeit_in_ms": [null, null], "result": null, "started_at": 1798160400000}"#;
const HISTORY: &str = r#"{"white": "Zoë", "boardSize": 9, "historyCsv": "e2,e8,hd3,vf6,e3", "winner": "2"}"#;
const LINK: &str = "https://play.example/review/game#e2,e8,d3h,f6v,e3";

fn message(text: &str) -> String {
    record::parse_text(text).expect_err(text).to_string()
}

#[test]
fn our_match_json_is_read_however_it_is_printed() {
    let with = |name: &str, value| {
        let mut object: serde_json::Value = serde_json::from_str(MATCH).unwrap();
        object[name] = value;
        object
    };
    assert_eq!(read(MATCH), GAME);
    for object in [with("type", "state".into()), with("legal", ["a1h", "d8", "e7"][..].into())] {
        assert_eq!(read(object.to_string()), GAME);
        assert_eq!(read(format!("{object:#}")), GAME);
    }
}

#[test]
fn an_object_with_history_csv_is_read() {
    for text in [
        HISTORY,
        &format!("```json\n{HISTORY}\n```\n"),
        &format!("// Friday's game\n{HISTORY}"),
        r#"{"historyCsv": "e2, e8, hd3, vf6, e3,"}"#,
        r#"{"historyCsv": "e8,e2,hd6,vf3,e7", "boardSize": 9.0}"#,
        r#"{"historyCsv": "e2,e8,hd3,vf6,e3", "actions": ["e2", "e8", "d3h", "f6v", "e3"]}"#,
    ] {
        assert_eq!(read(text), GAME, "{text}");
    }
}

#[test]
fn only_the_top_level_field_of_an_object_counts() {
    for other in [
        r#""previous": {"actions": ["d1"], "historyCsv": "f1", "boardSize": 5}"#,
        r#""games": [{"actions": ["d1"]}], "pawns": ["e1", "e9"], "legal": ["d1"]"#,
        r#""name": "actions", "historyCsv2": "d1", "e2": "e8""#,
        r#""name": "\", \"actions\": [\"d1\"], \\""#,
        r#""name": "} d1 {""#,
        r#""name": "＂} \ud83d\ude00 \u0022""#,
    ] {
        for field in [
            r#""actions": ["e2", "e8", "d3h", "f6v", "e3"]"#,
            r#""\u0061ctions": ["\u0065\u0032", "e8", "d3h", "f6v", "e3"]"#,
            r#""historyCsv": "e2\u002ce8,hd3,vf6,e3""#,
        ] {
            assert_eq!(read(format!("{{{other}, {field}}}")), GAME, "{other}");
            assert_eq!(read(format!("{{{field},\n{other}\n}}")), GAME, "{other}");
        }
    }
}

#[test]
fn json_that_holds_no_game_is_refused_with_the_cause() {
    for (text, cause) in [
        (
            r#"{"historyCsv": "d2", "boardSize": 7}"#,
            r#""boardSize" must be 9, the only size played here, not 7"#,
        ),
        (r#"{"boardSize": "9", "actions": ["e2"]}"#, r#"not "9""#),
        ("{}", r#"neither "actions" nor "historyCsv""#),
        (r#"{"game": {"actions": ["e2"]}, "pawns": ["e2", "e8"]}"#, "at its top level"),
        (r#"{"actions": "e2 e8"}"#, r#""actions" must be a list of strings like ["e2", "e8"], not "e2 e8""#),
        (r#"{"actions": null}"#, "not null"),
        (r#"{"actions": ["e2", 8]}"#, "not 8"),
        (r#"{"actions": [{"to": "e2"}]}"#, "not an object"),
        (r#"{"historyCsv": ["e2"]}"#, r#""historyCsv" must be a string like "e2,e8", not a list"#),
        (r#"{"actions": ["e2"], "historyCsv": "d1"}"#, "two different games"),
        (r#"{"actions": ["e2"], "actions": ["d1"]}"#, "two different games"),
        ("{\"actions\":\r\n[\"e2\",]}", "line 2: the JSON is not valid"),
        ("{'actions': ['e2']}", "line 1: the JSON is not valid"),
        ("{\"actions\": [\n\"e2\",\n\"e8\",\n...", "line 4: the JSON is not valid"),
        ("{\"actions\": [\"e2\"]}\n{\"actions\": [\"d1\"]}", "line 2: more follows the JSON"),
        (&format!("{{\"a\": {}", "[".repeat(MAX_BYTES / 2)), "nested too deeply"),
        (r#"{"actions": []}"#, "holds no action"),
        (r#"{"historyCsv": ""}"#, "holds no action"),
    ] {
        assert!(message(text).contains(cause), "{}", message(text));
    }
}

#[test]
fn json_that_is_cut_off_anywhere_is_refused_as_cut_off() {
    let pretty = format!("{:#}", serde_json::from_str::<serde_json::Value>(MATCH).unwrap());
    for whole in [MATCH, HISTORY, &pretty] {
        for (end, _) in whole.char_indices().skip(1) {
            for ending in ["", "\r\n"] {
                let text = whole[..end].to_owned() + ending;
                assert!(message(&text).contains("the JSON is cut off"), "{text}");
            }
        }
    }
}

#[test]
fn no_item_of_a_json_game_is_skipped() {
    for item in ["", "1.", "resigns", "e3 e7", "{x}"] {
        let text = format!(r#"{{"actions": ["e2", "e8", "{item}"]}}"#);
        assert_eq!(fault(&text), (3, item.into(), Fault::Unreadable));
    }
    assert_eq!(fault(r#"{"historyCsv": "start,e2"}"#), (1, "start".into(), Fault::Unreadable));
    assert_eq!(
        message("{\"actions\": [\r\n\"e3h\",\r\n\"e3v\"\r\n]}"),
        "action 2 (\"e3v\", line 3): a barricade may not cross another"
    );
}

#[test]
fn review_and_practice_links_are_read() {
    for text in [
        LINK,
        "http://localhost:8080/practice#e2,e8,d3h,f6v,e3",
        "https://e2.example/review/game?ply=3&side=1#e2,e8,d3h,f6v,e3",
        "https://play.example/review/b7o3hs5m9e0ik?ply=3#e2,e8,d3h,f6v,e3",
        "https://play.example/practice/?next=/match/a1#e2%2Ce8%2cd3h%20f6v,%20e3",
        "play.example/review/game#e2, e8, d3h, f6v, e3",
        "/review/game#e2,e8,d3h,f6v,e3",
        &LINK.to_uppercase(),
    ] {
        for (before, after) in
            [("", ""), (" \n\t", "\r\n"), ("<", ">."), ("\"", "\""), ("'", "'"), ("“", "”")]
        {
            assert_eq!(read(format!("{before}{text}{after}")), GAME, "{before}{text}{after}");
        }
    }
    let illegal = "https://play.example/practice#e3h,e3v";
    assert_eq!(fault(illegal), (2, "e3v".into(), Fault::Illegal(Illegal::Crosses)));
}

#[test]
fn a_link_without_actions_is_refused_with_what_to_do() {
    for path in ["/review/b7o3hs5m9e0ik", "/match/b7o3hs5m9e0ik/", "/review/e2?ply=3", "/match/e2#e2"] {
        let said = message(&format!("<https://play.example{path}>\n"));
        assert!(said.starts_with("this link only names a match") && said.contains("open it"), "{said}");
    }
    for path in ["/review/game", "/review/game?ply=2#", "/practice", "/practice/game"] {
        assert!(message(&format!("https://play.example{path}")).starts_with("this link holds no actions"));
    }
}

#[test]
fn our_own_json_and_links_need_no_note_on_which_way_round_they_are() {
    let note = |text: &str| record::parse_text(text).unwrap().note;
    assert_eq!([note(r#"{"actions": ["c6h"]}"#), note("/review/game#c6h")], [None; 2]);
    assert_eq!(note(r#"{"historyCsv": "hc6"}"#), Some(Note::BarricadesAlone));
}

#[test]
fn json_and_links_are_read_as_windows_and_web_pages_hand_them_over() {
    for text in [MATCH, HISTORY, LINK] {
        let saved = format!("\u{feff}{}\r\n\u{1a}", text.replace('\n', "\r\n").replace(' ', "\u{a0}"));
        assert_eq!(read(&saved), GAME);
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            for text in [text, &saved] {
                assert_eq!(read(text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>()), GAME);
            }
        }
    }
    assert_eq!(read(b"{\"white\": \"Zo\xeb\", \"historyCsv\": \"e2\"}"), "e2");
}

#[test]
fn a_comment_or_a_link_above_a_record_is_still_only_that() {
    for above in [
        "{}",
        "{note: a quick game}",
        r#"{"Quick" game}"#,
        r#"{"actions": ["d1"]}"#,
        "{never closed: a title",
        "https://play.example/match/b7o3hs5m9e0ik",
        "https://play.example/practice",
    ] {
        assert_eq!(read(format!("{above}\n{GAME}")), GAME, "{above}");
        assert_eq!(fault(&format!("{above}\ne2 x9")), (2, "x9".into(), Fault::Unreadable), "{above}");
    }
    assert_eq!(read(format!("{{\"one quote}} {GAME}")), GAME);
}

#[test]
fn a_megabyte_of_json_is_read() {
    let rounds = MAX_BYTES / 25;
    let text = format!("{{\"actions\": [{}\"e2\"]}}", "\"d1\",\n\"d9\",\n\"e1\",\n\"e9\",\n".repeat(rounds));
    assert_eq!(record::parse_text(&text).unwrap().actions.len(), 4 * rounds + 1);
}

#[test]
fn openings_are_named_either_way_round() {
    let named = |actions: &str| Opening::of(line::replay(actions.split_whitespace()).unwrap().actions());
    for opening in Opening::ALL {
        let game = line::replay(opening.example().iter().copied()).unwrap();
        let mirrored: Vec<Action> = game.actions().iter().map(|action| action.mirrored()).collect();
        assert_eq!([Opening::of(game.actions()), Opening::of(&mirrored)], [Some(opening); 2]);
    }
    assert_eq!(named("c6h a6h f6h e8 e2"), Some(Opening::Reed));
    assert_eq!(named("e2 e8 e3 e7 e4 e6 d1v e5"), Some(Opening::Shiller));
    for unnamed in ["", "c6h", "c6h f6h", "e2 c6h e3 f6h", "e2 e8 e3 e7 e4 e6 b1v"] {
        assert_eq!(named(unnamed), None, "{unnamed}");
    }
}

/// A legal game that opens with a pawn move, and so shows which way round it is.
fn game() -> impl Strategy<Value = Game> {
    prop::collection::vec(any::<(bool, Index)>(), 1..80).prop_map(|choices| {
        let mut game = Game::default();
        for (pawn, choice) in choices {
            let mut legal = game.position().legal_actions();
            legal.retain(|action| matches!(action, Action::Pawn(_)) || !(pawn || game.actions().is_empty()));
            if !legal.is_empty() {
                game.play(*choice.get(&legal)).unwrap();
            }
        }
        game
    })
}

fn spell(action: Action, style: u8) -> String {
    let shown = if style >= 2 { action.flipped() } else { action };
    let address = shown.to_string();
    match (style, shown) {
        (1 | 3, Action::Barricade(_)) => format!("{}{}", &address[2..], &address[..2]),
        (4, Action::Pawn(_)) => address.chars().rev().collect(),
        (4, Action::Barricade(barricade)) => {
            let direction = if barricade.orientation() == Orientation::Horizontal { 'H' } else { 'V' };
            let (rank, file) = (barricade.rank() + 1, b'a' + barricade.file());
            format!("{direction}{rank}{}{}{}", rank + 1, char::from(file), char::from(file + 1))
        }
        _ => address,
    }
}

proptest! {
    #[test]
    fn what_is_written_reads_back(game in game()) {
        prop_assert_eq!(record::parse(record::write(game.actions()).as_bytes()).unwrap().actions, game.actions());
    }

    #[test]
    fn any_game_in_any_style_and_dress_reads_back(
        game in game(),
        style in 0..5_u8,
        title in select(&["", "\u{feff}", "A game\n", "[Round \"2\"]\r\n"][..]),
        separator in select(&[" ", ",", "; ", "\n", "\r\n", "\u{a0}", " {e2?} ", "[a1h]"][..]),
        result in select(&["", "1-0", "resigns", "\n0-1\n"][..]),
        (numbered, capitals) in any::<(bool, bool)>(),
    ) {
        let mut text = title.to_owned();
        for (index, &action) in game.actions().iter().enumerate() {
            if numbered && index % 2 == 0 {
                text += &format!("{}.", index / 2 + 1);
            }
            text += &(spell(action, style) + separator);
        }
        text += result;
        let text = if capitals { text.to_uppercase() } else { text };
        prop_assert_eq!(record::parse(text.as_bytes()).unwrap().actions, game.actions());
    }
}
