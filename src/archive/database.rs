//! The connection to the archive. Calls fail at once from a timeout until the next [`Archive::accept`], so that a
//! PostgreSQL that hangs holds up few requests.

use std::{cell::RefCell, time::Duration};

use sqlx::{ConnectOptions, Connection, PgConnection, postgres::PgConnectOptions};

use super::{
    error::{ArchiveError, Result},
    pool::{Pool, within},
    schema, target,
};
use crate::{
    model::{ArchiveId, PlayerId},
    settings,
};

/// One for each of the mover's loops. Retention and searches of a span take turns with them.
const BULK_CONNECTIONS: u32 = 3;
const OLDEST_SERVER: u32 = 15;
const SOME_PLAYERS: &str = "(SELECT first_id FROM matches ORDER BY ended_at LIMIT 1)
    UNION ALL (SELECT first_id FROM matches ORDER BY ended_at DESC LIMIT 1)";

pub struct Found {
    pub id: ArchiveId,
    /// Unless it is the archive that was expected: a player of its oldest match, and one of its newest.
    pub players: Vec<PlayerId>,
}

pub struct Archive {
    options: PgConnectOptions,
    timeout: Duration,
    reads: Pool,
    bulk: Pool,
    /// Which archive it is, or why it cannot be used.
    state: RefCell<Result<ArchiveId>>,
}

impl Archive {
    /// `None` without `archive.url`. It does not connect. `bulk_timeout` bounds a call that handles many rows.
    pub fn open(settings: &settings::Archive, bulk_timeout: Duration) -> Result<Option<Self>> {
        let Some(url) = &settings.url else { return Ok(None) };
        let (options, timeout) = (target::parse(url.expose())?, Duration::from_millis(settings.timeout_ms));
        Ok(Some(Self {
            reads: Pool::new("read", options.clone(), settings.pool_size, timeout),
            bulk: Pool::new("bulk", options.clone(), BULK_CONNECTIONS, bulk_timeout.max(timeout)),
            state: RefCell::new(Err(ArchiveError::Unreachable("the archive is not connected yet".into()))),
            options,
            timeout,
        }))
    }

    /// For an operator. It holds no secret.
    pub fn describe(&self) -> String {
        target::describe(&self.options)
    }

    /// Fails while calls would.
    pub fn id(&self) -> Result<ArchiveId> {
        self.state.borrow().clone()
    }

    /// Lets calls through, once the caller has judged what [`Archive::connect`] found.
    pub fn accept(&self, id: ArchiveId) {
        *self.state.borrow_mut() = Ok(id);
    }

    /// Has calls fail until the next [`Archive::accept`].
    pub fn close(&self, why: ArchiveError) -> ArchiveError {
        *self.state.borrow_mut() = Err(why.clone());
        why
    }

    /// Brings the tables up to date, or makes them. A database that is not the `expected` one is left untouched.
    pub async fn connect(&self, expected: Option<ArchiveId>) -> Result<Found> {
        let prepare = async {
            let (mut connection, _) = self.connect_to(expected).await?;
            let id = within(10 * self.timeout, schema::migrate(&mut connection)).await?;
            self.inspect(connection, id, expected).await
        };
        Box::pin(prepare).await.map_err(|error| self.close(error.about(&self.describe())))
    }

    /// As [`Archive::connect`], but it writes nothing. `None` if the database is no archive yet.
    pub async fn look(&self, expected: Option<ArchiveId>) -> Result<Option<Found>> {
        let look = async {
            match self.connect_to(expected).await? {
                (connection, Some(id)) => self.inspect(connection, id, expected).await.map(Some),
                (mut connection, None) => {
                    within(self.timeout, schema::check_rights(&mut connection)).await.map(|()| None)
                }
            }
        };
        look.await.map_err(|error| self.close(error.about(&self.describe())))
    }

    async fn inspect(
        &self,
        mut connection: PgConnection,
        id: ArchiveId,
        expected: Option<ArchiveId>,
    ) -> Result<Found> {
        let read = async {
            let query = sqlx::query_scalar::<_, String>(SOME_PLAYERS);
            let ids = if expected.is_some() { Vec::new() } else { query.fetch_all(&mut connection).await? };
            connection.close().await.ok();
            Ok(Found { id, players: ids.iter().filter_map(|id| id.parse().ok()).collect() })
        };
        within(self.timeout, read).await
    }

    /// Outside the pools, which would hide the cause of a failure behind a timeout.
    async fn connect_to(&self, expected: Option<ArchiveId>) -> Result<(PgConnection, Option<ArchiveId>)> {
        let open = async {
            let mut connection = self.options.connect().await?;
            let found = schema::find_id(&mut connection).await?;
            Ok((connection, found))
        };
        let (connection, found) = within(self.timeout, open).await?;
        if connection.server_version_num().is_some_and(|version| version / 10_000 < OLDEST_SERVER) {
            return Err(ArchiveError::Wrong(format!("it must be PostgreSQL {OLDEST_SERVER} or later")));
        }
        match expected {
            Some(expected) if found != Some(expected) => Err(is_another(found, expected)),
            _ => Ok((connection, found)),
        }
    }

    /// Checks that it answers, and is the `expected` archive, or else the one that it was.
    pub async fn ping(&self, expected: Option<ArchiveId>) -> Result<()> {
        let accepted = self.id()?;
        let id = expected.unwrap_or(accepted);
        self.read(async |connection| confirm(connection, id).await)
            .await
            .map_err(|error| self.close(error))?;
        self.accept(id);
        Ok(())
    }

    /// Takes the id of the archive whose backup is about to fill this empty one.
    pub async fn rename(&self, id: ArchiveId) -> Result<()> {
        let rename = sqlx::query("UPDATE archive SET id = $1").bind(id.to_string());
        self.bulk(async |connection| Ok(rename.execute(connection).await?)).await?;
        self.accept(id);
        Ok(())
    }

    pub(super) async fn read<T>(&self, call: impl AsyncFnOnce(&mut PgConnection) -> Result<T>) -> Result<T> {
        self.id()?;
        self.reads.run(call).await.map_err(|error| match error.about(&self.describe()) {
            error @ ArchiveError::Unreachable(_) => self.close(error),
            error => error,
        })
    }

    /// For writes and for large reads. Another database may have taken the address, so each call checks the id.
    pub(super) async fn bulk<T>(&self, call: impl AsyncFnOnce(&mut PgConnection) -> Result<T>) -> Result<T> {
        let id = self.id()?;
        let checked = async |connection: &mut PgConnection| {
            confirm(connection, id).await?;
            call(connection).await
        };
        self.bulk.run(checked).await.map_err(|error| error.about(&self.describe()))
    }
}

async fn confirm(connection: &mut PgConnection, id: ArchiveId) -> Result<()> {
    let found = schema::read_id(connection).await?;
    if found == Some(id) { Ok(()) } else { Err(is_another(found, id)) }
}

fn is_another(found: Option<ArchiveId>, expected: ArchiveId) -> ArchiveError {
    let found = found.map_or("an empty database".into(), |found| format!("another archive, {found}"));
    ArchiveError::Wrong(format!(
        "this is {found}, and the store's finished matches are in the archive {expected}; name that one in archive.url"
    ))
}
