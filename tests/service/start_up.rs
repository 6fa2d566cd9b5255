//! Settings, and starts that cannot go on.

use std::net::TcpListener;

use barricade_testkit::{Node, Process, Redis, Setup, Value, barricade, free_port, json};
use tempfile::{NamedTempFile, TempDir};

/// Asserts that the start fails with one line on standard error, and returns that line.
async fn cause(setup: Setup) -> String {
    let folder = TempDir::new().unwrap();
    let mut command = setup.command();
    command.current_dir(&folder);
    let mut process = Process::spawn(command);
    assert_eq!(process.exited().await.code().map(|code| code != 0), Some(true));
    let cause = process.log();
    assert_eq!(cause.lines().count(), 1, "{cause}");
    cause
}

#[track_caller]
fn assert_names(cause: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| cause.contains(part)), "{cause:?} does not name all of {parts:?}");
}

fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

fn with_file(file: &NamedTempFile) -> Setup {
    Setup::default().flag("--config", file.path().display())
}

async fn window(node: &Node) -> Value {
    node.api().get("/api/v1/lobby").await.expect(200)["window"].clone()
}

#[tokio::test]
async fn a_bad_setting_stops_the_start_with_its_name() {
    for (key, value) in [
        ("match.abandon_secs", "0"),
        ("match.abandon_secs", "soon"),
        ("match.abandon_secs", "1.5"),
        ("socket.timeout_secs", "-1"),
        ("limits.per_ip", "perhaps"),
        ("server.listen", "nowhere"),
        ("server.trusted_proxies", "the proxy"),
        ("log.format", "xml"),
        ("ops.token", ""),
        ("store.redis_url", ""),
        ("store.redis_url", "http://127.0.0.1:1"),
    ] {
        assert_names(&cause(Setup::default().set(key, value)).await, &[key]);
    }
}

#[tokio::test]
async fn a_misspelt_key_is_named_with_the_nearest_real_one() {
    let from_variable = cause(Setup::default().set("match.abandon_sec", 5)).await;
    assert_names(&from_variable.replace("match.abandon_secs", "NEAREST"), &["abandon_sec", "NEAREST"]);
    let misspelt = file("[limit]\nper_ip = false\n");
    assert_names(&cause(with_file(&misspelt)).await, &["limit.per_ip", "limits.per_ip"]);
}

#[tokio::test]
async fn a_missing_or_broken_settings_file_is_named() {
    assert_names(&cause(Setup::default().flag("--config", "absent.toml")).await, &["absent.toml"]);
    let broken = file("[match]\nabandon_secs = \n");
    assert_names(&cause(with_file(&broken)).await, &[broken.path().to_str().unwrap(), "line 2"]);
}

#[tokio::test]
async fn a_settings_file_loads_with_crlf_or_a_byte_order_mark() {
    let text = "\u{feff}# Zoë's settings\r\n[matchmaking]\r\nwindow = 77\r\n";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [text.as_bytes(), &text.as_bytes()[3..], &utf16] {
        assert_eq!(window(&Node::start(with_file(&file(content))).await).await["start"], 77);
    }
}

#[tokio::test]
async fn a_settings_file_loads_as_utf16_in_either_order_with_any_line_ends() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>();
        for content in [
            utf16("\u{feff}# 設定 🎲 \u{fffd}\r[matchmaking]\rwindow = 77"),
            utf16("\u{feff}\u{feff}[matchmaking]\nwindow = 77"),
            [utf16("\u{feff}[matchmaking]\r\nwindow = 77"), b"\n".into()].concat(),
        ] {
            assert_eq!(window(&Node::start(with_file(&file(content))).await).await["start"], 77);
        }
    }
}

#[tokio::test]
async fn a_settings_file_that_is_not_text_is_named() {
    for content in [&b"\x89PNG\r\n\x1a\n"[..], b"[ops]\ntoken = 'caf\xe9'\n", b"\xff\xfe#\0\0\xd8\n\0"] {
        let binary = file(content);
        let path = binary.path().to_str().unwrap();
        assert_names(&cause(with_file(&binary)).await, &[path, "is not UTF-8 text"]);
    }
}

#[tokio::test]
async fn flags_win_over_variables_over_the_file_over_defaults() {
    let settings = file("[matchmaking]\nwindow = 1\nwindow_per_sec = 2\n");
    let address = format!("127.0.0.1:{}", free_port());
    let setup = with_file(&settings).set("matchmaking.window", 3).flag("--listen", &address);
    let node = Node::start(setup.env("BARRICADE_PORT", "tcp://127.0.0.1:80")).await;
    assert_eq!(window(&node).await, json!({"start": 3, "per_sec": 2}));
    assert_eq!(node.address.to_string(), address);
}

#[tokio::test]
async fn the_commented_defaults_are_a_valid_settings_file() {
    let defaults = concat!(env!("CARGO_MANIFEST_DIR"), "/config/default.toml");
    let node = Node::start(Setup::default().flag("--config", defaults)).await;
    assert_eq!(window(&node).await, json!({"start": 100, "per_sec": 20}));
}

#[tokio::test]
async fn the_bare_command_serves_from_any_folder() {
    let folder = TempDir::new().unwrap();
    let mut command = barricade();
    command
        .current_dir(&folder)
        .envs(["SERVER", "OPS"].map(|s| (format!("BARRICADE_{s}__LISTEN"), "127.0.0.1:0")));
    let process = Process::spawn(command);
    let address = process.logged("Barricade is at").await.rsplit("http://").next().unwrap().parse().unwrap();
    let page = barricade_testkit::Api::new(address).get("/").await;
    assert!(page.status == 200 && page.header("content-type").starts_with("text/html"));
    assert!(folder.path().join("data").is_dir());
}

#[tokio::test]
async fn without_the_banner_every_line_is_json_and_one_has_the_addresses() {
    let folder = TempDir::new().unwrap();
    let mut command = Setup::default().set("log.format", "json").set("log.banner", false).command();
    command.current_dir(&folder);
    let process = Process::spawn(command);
    process.logged(r#""message":"ready""#).await;
    let lines: Vec<Value> = process.log().lines().map(|line| line.parse().expect(line)).collect();
    let listening = lines.iter().find(|line| line["message"] == "listening").unwrap();
    for (field, path) in [("address", "/"), ("ops_address", "/readyz")] {
        let address = listening[field].as_str().unwrap().parse().unwrap();
        assert_eq!(barricade_testkit::Api::new(address).get(path).await.status, 200);
    }
}

#[tokio::test]
async fn a_busy_port_stops_the_start() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for flag in ["--listen", "--ops-listen"] {
        assert_names(&cause(Setup::default().flag(flag, &address)).await, &[&address, "in use"]);
    }
}

#[tokio::test]
async fn a_locked_or_unusable_data_folder_stops_the_start() {
    let first = Node::start(Setup::default()).await;
    let folder = first.data_dir().display().to_string();
    assert_names(&cause(Setup::default().flag("--data-dir", &folder)).await, &[&folder, "in use"]);
    first.player("ada").await;

    let not_a_folder = file("");
    let path = not_a_folder.path().to_str().unwrap();
    assert_names(&cause(Setup::default().flag("--data-dir", path)).await, &[path]);
}

#[tokio::test]
async fn a_bad_url_is_refused_without_printing_its_password() {
    for url in [
        "redis://ada:hunter2@127.0.0.1:port",
        "reddis://ada:hunter2@127.0.0.1:1",
        "redis+sentinel://:hunter2@127.0.0.1:1",
        "ada:hunter2@127.0.0.1:1",
    ] {
        let cause = cause(Setup::default().flag("--redis-url", url)).await;
        assert!(!cause.contains("hunter2"), "{cause}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn without_redis_a_node_says_why_and_waits_unready() {
    let port = free_port();
    let setup = |password| Setup::default().redis(&format!("redis://:{password}@127.0.0.1:{port}/0"));
    let node = Node::spawn(setup("hunter2").set("log.level", "trace")).await;
    node.logged("refused").await;
    assert_eq!(node.ops().get("/healthz").await.status, 200);
    assert_eq!(node.ops().get("/readyz").await.status, 503);
    node.api().sign_up("ada", "a long password").await.expect_failure(503, "unavailable");
    assert!(!node.data_dir().exists(), "it fell back to the embedded store");

    let _redis = Redis::on(port, &["--requirepass", "hunter2"]).await;
    node.ready().await;
    node.player("ada").await;
    let rejected = Node::spawn(setup("hunter3")).await;
    rejected.logged("WRONGPASS").await;
    assert_eq!(rejected.ops().get("/readyz").await.status, 503);

    let nodes = node.admin().get("/admin/nodes").await.text;
    let published = [node.log(), rejected.log(), nodes, node.ops().get("/metrics").await.text].concat();
    assert!(!published.contains("hunter"), "{published}");
}

#[tokio::test]
async fn logs_can_be_json() {
    let node = Node::start(Setup::default().set("log.format", "json")).await;
    node.logged("\"level\"").await;
    for line in node.log().lines().filter(|line| !line.contains(" at http://")) {
        let entry: Value = serde_json::from_str(line).unwrap();
        assert!(entry["level"].is_string() && entry["timestamp"].is_string(), "{line}");
    }
}
