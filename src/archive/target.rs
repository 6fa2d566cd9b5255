//! Reads `archive.url`. No message quotes it, since it may hold a password.

use sqlx::{ConnectOptions, postgres::PgConnectOptions};
use url::Url;

use super::error::{ArchiveError, Result};

/// The driver would pass over any other, and so connect without TLS after a slip in `sslmode`.
const PARAMETERS: &[&str] = &[
    "application_name",
    "dbname",
    "host",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];

pub fn parse(text: &str) -> Result<PgConnectOptions> {
    let wrong = |rule: &str| ArchiveError::Wrong(format!("archive.url {rule}"));
    let is_sound = |url: &Url| {
        // An unencoded `/`, `?` or `#` in the password pushes the `@` out of its place.
        matches!(url.scheme(), "postgres" | "postgresql")
            && !url.cannot_be_a_base()
            && url.fragment().is_none()
            && !url.path().contains('@')
    };
    let url = Url::parse(text).ok().filter(is_sound).ok_or_else(|| {
        wrong("must be like postgres://user:password@host:5432/database, with the password percent-encoded")
    })?;
    if let Some((key, _)) = url.query_pairs().find(|(key, _)| !PARAMETERS.contains(&&**key)) {
        // After an unencoded `?`, it would be a part of the password.
        let is_plain = !url.query().unwrap_or_default().contains('@');
        let named = if is_plain { format!(", {key:?}") } else { String::new() };
        return Err(wrong(&format!("has an unknown parameter{named}; it takes {}", PARAMETERS.join(", "))));
    }
    let options = PgConnectOptions::from_url(&url).map_err(|_| {
        wrong("has a wrong port or sslmode; sslmode is disable, prefer, require, verify-ca or verify-full")
    })?;
    let name = options.get_application_name().unwrap_or("barricade").to_owned();
    Ok(options.application_name(&name).disable_statement_logging())
}

pub fn describe(options: &PgConnectOptions) -> String {
    let host = options.get_socket().map_or(options.get_host().into(), |folder| folder.to_string_lossy());
    let database = options.get_database().unwrap_or(options.get_username());
    format!("PostgreSQL at {host}:{}/{database}", options.get_port())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_url_is_refused_without_its_password() {
        for (url, cause) in [
            ("host=db password=hunter2", "must be like postgres://"),
            ("mysql://ada:hunter2@db/games", "must be like postgres://"),
            ("postgres://ada:12/hunter2@db/games", "percent-encoded"),
            ("postgres://ada:12#hunter2@db/games", "percent-encoded"),
            ("postgres://ada:12?hunter2@db/games", "unknown parameter"),
            ("postgres://ada:hunter2@db/games?sslmdoe=verify-full", "unknown parameter, \"sslmdoe\""),
            ("postgres://ada:hunter2@db/games?sslmode=yes", "sslmode is disable, prefer"),
        ] {
            let error = parse(url).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }

    #[test]
    fn a_description_holds_no_password() {
        let options = parse("postgresql://ada:hunter2@db:6432/games?sslmode=require").unwrap();
        assert_eq!(describe(&options), "PostgreSQL at db:6432/games");
    }
}
