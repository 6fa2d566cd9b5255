//! The error for settings that cannot be used.

/// Why the settings cannot be used, in one line that names the setting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingsError(pub(super) String);
