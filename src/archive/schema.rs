//! The tables: making them, bringing them up to date, and the id that says which archive they are.

use futures_util::future::BoxFuture;
use sqlx::{
    PgConnection,
    error::BoxDynError,
    migrate::{MigrateError, Migration, MigrationSource, MigrationType, Migrator},
};

use super::error::{ArchiveError, Result};
use crate::model::ArchiveId;

/// Add only at the end, and never edit one. Nodes of two releases share the tables, so a new column must allow null.
const MIGRATIONS: &[(&str, &str)] = &[("archive", include_str!("migrations/0001_archive.sql"))];

#[derive(Debug)]
struct Embedded;

impl MigrationSource<'static> for Embedded {
    fn resolve(self) -> BoxFuture<'static, std::result::Result<Vec<Migration>, BoxDynError>> {
        let migration = |(version, &(name, sql)): (i64, &(&'static str, &'static str))| {
            Migration::new(version, name.into(), MigrationType::Simple, sql.into(), false)
        };
        Box::pin(std::future::ready(Ok((1..).zip(MIGRATIONS).map(migration).collect())))
    }
}

async fn has_tables(connection: &mut PgConnection) -> Result<bool> {
    let query = "SELECT to_regclass('archive') IS NOT NULL AND to_regclass('_sqlx_migrations') IS NOT NULL";
    Ok(sqlx::query_scalar(query).fetch_one(connection).await?)
}

/// `None` if the database is no archive yet.
pub async fn find_id(connection: &mut PgConnection) -> Result<Option<ArchiveId>> {
    if has_tables(connection).await? { read_id(connection).await } else { Ok(None) }
}

pub async fn read_id(connection: &mut PgConnection) -> Result<Option<ArchiveId>> {
    let id: Option<String> = sqlx::query_scalar("SELECT id FROM archive").fetch_optional(connection).await?;
    Ok(id.and_then(|id| id.parse().ok()))
}

/// Whether [`migrate`] could make the tables.
pub async fn check_rights(connection: &mut PgConnection) -> Result<()> {
    let query = "SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)";
    if sqlx::query_scalar(query).fetch_one(connection).await? {
        Ok(())
    } else {
        Err(cannot_make_tables(&"permission denied"))
    }
}

/// It writes nothing if the tables are up to date, so a database that is full can still be read.
pub async fn migrate(connection: &mut PgConnection) -> Result<ArchiveId> {
    if let Some(id) = find_id(connection).await? {
        let latest = "SELECT coalesce(max(version), 0) FROM _sqlx_migrations";
        if sqlx::query_scalar::<_, i64>(latest).fetch_one(&mut *connection).await? >= MIGRATIONS.len() as i64
        {
            return Ok(id);
        }
    }
    // The migrator holds an advisory lock, so nodes that start together take turns.
    let run = async { Migrator::new(Embedded).await?.set_ignore_missing(true).run(&mut *connection).await };
    run.await.map_err(migration_failed)?;
    let name = sqlx::query("INSERT INTO archive (id) VALUES ($1) ON CONFLICT DO NOTHING");
    name.bind(ArchiveId::random().to_string()).execute(&mut *connection).await?;
    read_id(connection).await?.ok_or_else(|| ArchiveError::Wrong("its table `archive` holds no id".into()))
}

fn cannot_make_tables(cause: &dyn std::fmt::Display) -> ArchiveError {
    ArchiveError::Wrong(format!(
        "cannot make the tables ({cause}); name an empty database that the user owns"
    ))
}

fn migration_failed(error: MigrateError) -> ArchiveError {
    match error {
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => {
            // Class 42 has missing rights, and names that are taken.
            match cause.as_database_error().filter(|it| it.code().is_some_and(|code| code.starts_with("42")))
            {
                Some(answer) => cannot_make_tables(&answer.message()),
                None => cause.into(),
            }
        }
        other => cannot_make_tables(&other),
    }
}
