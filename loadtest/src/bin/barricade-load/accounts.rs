//! Makes a run's accounts, several at a time, and says what to change when one is refused.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use backon::Retryable;
use barricade_load::retry_hint::Hinted;
use barricade_load::{Account, EnrolError, Registrar};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use reqwest::StatusCode;

use crate::retry;

/// For each registrar, and in all. Each holds a descriptor beside the sockets'.
const CONCURRENCY: usize = 16;
const MAX_CONCURRENCY: usize = 48;
const RETRY_FOR: Duration = Duration::from_secs(5);

/// One account for each rating, named `load-<run>-<n>`, spread over the registrars. Until `up_by`, the nodes
/// may still be starting, or restarting to take their token.
pub async fn create_accounts(
    registrars: &[Registrar],
    ratings: impl Iterator<Item = i32>,
    up_by: Instant,
    progress: &ProgressBar,
) -> anyhow::Result<Vec<Account>> {
    let run = &random_tag();
    let accounts = stream::iter(ratings.enumerate()).map(|(index, rating)| {
        let registrar = &registrars[index % registrars.len()];
        async move {
            let account = create(registrar, run, index, rating, up_by).await;
            progress.inc(1);
            account
        }
    });
    accounts.buffered(MAX_CONCURRENCY.min(CONCURRENCY * registrars.len())).try_collect().await
}

async fn create(
    registrar: &Registrar,
    run: &str,
    index: usize,
    rating: i32,
    up_by: Instant,
) -> anyhow::Result<Account> {
    let busy_until = up_by.max(Instant::now() + RETRY_FOR);
    // The account may have been made despite a 503, so each retry takes another name.
    let mut first_tag = Some(run.to_owned());
    let attempt = || {
        let name = format!("load-{}-{index}", first_tag.take().unwrap_or_else(random_tag));
        async move { registrar.create_hinted(&name, rating).await }
    };
    let can_retry = |Hinted { error, retry_in }: &Hinted<EnrolError>| {
        let next = Instant::now() + *retry_in;
        match error {
            EnrolError::Refused { status: StatusCode::SERVICE_UNAVAILABLE, .. } => next < busy_until,
            EnrolError::Refused { status: StatusCode::NOT_FOUND, .. } | EnrolError::Unreachable { .. } => {
                next < up_by
            }
            _ => false,
        }
    };
    let created = attempt.retry(retry::POLICY).when(can_retry).adjust(retry::after_hint).await;
    created.map_err(|Hinted { error, .. }| anyhow!("cannot make accounts: {error}. {}", hint(&error)))
}

/// Hexadecimal, since other letters could spell a word that sign-up refuses.
fn random_tag() -> String {
    format!("{:07x}", rand::random::<u32>() >> 4)
}

fn hint(error: &EnrolError) -> &'static str {
    let EnrolError::Refused { status, .. } = error else { return "Check the URL, and that the node is up" };
    match *status {
        StatusCode::UNAUTHORIZED => "The admin token is not the node's ops.token",
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            "Either the node has no ops.token, or --ops-url is not its operations listener"
        }
        StatusCode::TOO_MANY_REQUESTS => {
            "Start the nodes with BARRICADE_LIMITS__PER_IP=false, or use --ops-url"
        }
        _ => "See the node's log",
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use actix_web::{App, HttpResponse, HttpServer, web};
    use serde_json::{Value, json};

    use super::*;

    #[tokio::test]
    async fn an_unavailable_node_is_asked_again_after_its_hint_under_a_new_name() {
        static NAMES: Mutex<Vec<String>> = Mutex::new(Vec::new());
        let sign_up = async |body: web::Json<Value>| {
            let mut names = NAMES.lock().unwrap();
            names.push(body["name"].as_str().unwrap().into());
            match names.len() {
                ..3 => HttpResponse::ServiceUnavailable().json(json!({"retry_in_ms": 400})),
                _ => {
                    HttpResponse::Created().json(json!({"token": "t", "player": {"id": "p", "rating": 1200}}))
                }
            }
        };
        let server = HttpServer::new(move || App::new().route("/api/v1/sign-up", web::post().to(sign_up)));
        let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        let registrar =
            Registrar::sign_up(&format!("http://{}", server.addrs()[0]).parse().unwrap()).unwrap();
        tokio::spawn(server.run());

        let began = Instant::now();
        let account = create(&registrar, "run", 7, 1200, began).await.unwrap();
        assert!(began.elapsed() >= Duration::from_millis(800), "it retried sooner than it was asked to");
        let [first, second, third] = &NAMES.lock().unwrap().clone()[..] else { panic!("{NAMES:?}") };
        assert_eq!((first.as_str(), third), ("load-run-7", &account.name));
        assert!(first != second && second != third, "{NAMES:?}");
    }
}
