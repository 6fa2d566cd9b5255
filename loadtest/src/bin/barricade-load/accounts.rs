//! Makes a run's accounts, several at a time, and says what to change when one is refused.

use std::time::{Duration, Instant};

use anyhow::anyhow;
use barricade_load::{Account, EnrolError, Registrar};
use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use rand::distr::{Alphanumeric, SampleString};
use reqwest::StatusCode;

const CONCURRENCY: usize = 16;
const RETRY_FOR: Duration = Duration::from_secs(5);

/// One account for each rating, named `load-<run>-<n>`, spread over the registrars.
pub async fn create_accounts(
    registrars: &[Registrar],
    ratings: impl Iterator<Item = i32>,
    progress: &ProgressBar,
) -> anyhow::Result<Vec<Account>> {
    let run = Alphanumeric.sample_string(&mut rand::rng(), 7).to_lowercase();
    let accounts = stream::iter(ratings.enumerate()).map(|(index, rating)| {
        let (registrar, name) = (&registrars[index % registrars.len()], format!("load-{run}-{index}"));
        async move {
            let account = create(registrar, &name, rating).await;
            progress.inc(1);
            account
        }
    });
    accounts.buffered(CONCURRENCY).try_collect().await
}

async fn create(registrar: &Registrar, name: &str, rating: i32) -> anyhow::Result<Account> {
    let deadline = Instant::now() + RETRY_FOR;
    let mut name = name.to_owned();
    loop {
        match registrar.create(&name, rating).await {
            Ok(account) => return Ok(account),
            Err(EnrolError::Refused { status: StatusCode::SERVICE_UNAVAILABLE, .. })
                if Instant::now() < deadline =>
            {
                // The account may have been made despite the 503, so the next try takes another name.
                name.replace_range(5..12, &Alphanumeric.sample_string(&mut rand::rng(), 7).to_lowercase());
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            Err(error) => return Err(anyhow!("cannot make accounts: {error}. {}", hint(&error))),
        }
    }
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
