//! How a call to the archive fails.

pub type Result<T> = std::result::Result<T, ArchiveError>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ArchiveError {
    /// It did not answer. A write may or may not have been applied.
    #[error("{0}")]
    Unreachable(String),
    /// It answered with an error, as it does when its disk is full.
    #[error("{0}")]
    Failed(String),
    /// The settings name a database that this service must not use, or cannot sign in to.
    #[error("{0}")]
    Wrong(String),
}

impl From<sqlx::Error> for ArchiveError {
    fn from(error: sqlx::Error) -> Self {
        match &error {
            sqlx::Error::Database(answer) => {
                let (code, message) = (answer.code().unwrap_or_default(), answer.message().into());
                // The classes of SQLSTATE.
                match code.get(..2) {
                    Some("28" | "3D") => Self::Wrong(message),
                    Some("08" | "57") => Self::Unreachable(message),
                    _ => Self::Failed(message),
                }
            }
            sqlx::Error::Io(cause) => Self::Unreachable(cause.to_string()),
            sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => Self::Failed(error.to_string()),
            _ => Self::Unreachable(error.to_string()),
        }
    }
}

impl ArchiveError {
    pub(super) fn about(self, archive: &str) -> Self {
        let named = |cause| format!("{archive}: {cause}");
        match self {
            Self::Unreachable(cause) => Self::Unreachable(named(cause)),
            Self::Failed(cause) => Self::Failed(named(cause)),
            Self::Wrong(cause) => Self::Wrong(named(cause)),
        }
    }
}
