//! `barricade engine` and `barricade replay`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Output, Stdio};

use barricade_testkit::{FIRST_SEAT_WINS, barricade};

fn spawn(args: &[&str]) -> Child {
    barricade()
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn run(args: &[&str], input: &[u8]) -> Output {
    let mut child = spawn(args);
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn the_engine_answers_each_line_before_the_next_is_sent() {
    let mut child = spawn(&["engine"]);
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = |line: &[u8]| {
        input.write_all(&[line, b"\n"].concat()).unwrap();
        answers.next().unwrap().unwrap()
    };

    let legal = ask(b"legal");
    assert!(legal.split(' ').is_sorted() && legal.split(' ').count() == 131, "{legal}");
    assert_eq!(ask(b"perft 2\r"), "16677");
    assert_eq!(ask(format!("legal {FIRST_SEAT_WINS}").as_bytes()), "");
    for wrong in [&b""[..], b"dance", b"legal e5", b"legal z9", b"perft", b"best 6", b"legal \xff"] {
        assert!(ask(wrong).starts_with("error: "), "{wrong:?}");
    }
    assert_eq!(ask(format!("best 3 {}", FIRST_SEAT_WINS.strip_suffix("e9").unwrap()).as_bytes()), "e9");

    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn replay_prints_a_record_as_addresses() {
    let record = b"1.8e 2e 2.7e 3e\r\n3.6e 4e 4.V89cd\r\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, record).unwrap();
    for output in [run(&["replay", "-"], record), run(&["replay", file.path().to_str().unwrap()], b"")] {
        assert!(output.status.success());
        assert_eq!(String::from_utf8_lossy(&output.stdout), "e2 e8 e3 e7 e4 e6 c1v\n");
    }
}

#[test]
fn replay_reads_what_programs_hand_over() {
    for record in [
        r#"{"match": "b7o3hs5m9e0ik", "actions": ["e2", "e8", "d3h"], "result": null}"#,
        r#"{"boardSize": 9, "historyCsv": "e2,e8,hd3"}"#,
        "https://play.example/review/game?ply=1&side=0#e2,e8,d3h\n",
        "https://play.example/review/b7o3hs5m9e0ik#e2,e8,d3h\n",
    ] {
        let output = run(&["replay", "-"], record.as_bytes());
        assert_eq!(String::from_utf8_lossy(&output.stdout), "e2 e8 d3h\n", "{output:?}");
    }
}

#[test]
fn a_failing_command_says_why_on_standard_error() {
    for (args, input, cause) in [
        (&["replay", "-"][..], "e2 e8 e5", "e5"),
        (&["replay", "-"], r#"{"moves": []}"#, "historyCsv"),
        (&["replay", "absent.txt"], "", "absent.txt"),
        (&["dance"], "", "dance"),
    ] {
        let output = run(args, input.as_bytes());
        assert!(!output.status.success() && output.stdout.is_empty(), "{args:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
