//! What the operators want every player to read.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The operators' notice. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Notice {
    /// Null when there is none.
    #[schema(required)]
    pub text: Option<String>,
    /// No new match starts. Live ones go on.
    pub pause_matches: bool,
}
