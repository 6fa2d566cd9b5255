//! The numbers in a query that ask for a page.

use std::str::FromStr;

use actix_web::web::QueryConfig;

use crate::{
    metrics::Limit,
    protocol::{Code, Refusal},
    settings::Limits,
};

const DEFAULT_PAGE: usize = 20;

/// Answers a query that cannot be read as any other bad request is.
pub fn bad_queries() -> QueryConfig {
    QueryConfig::default().error_handler(|error, _| Refusal::new(Code::BadRequest, format!("{error}")).into())
}

/// An empty value, as a form or a template leaves it, counts as none.
pub fn number<T: FromStr>(name: &str, text: Option<&str>) -> Result<Option<T>, Refusal> {
    let number = text.filter(|text| !text.is_empty()).map(str::parse).transpose();
    number.map_err(|_| Refusal::new(Code::BadRequest, format!("{name} must be a whole number in range.")))
}

pub fn page_size(limits: &Limits, limit: Option<&str>) -> Result<usize, Refusal> {
    let (asked, max) = (number("limit", limit)?, limits.page_size);
    match asked {
        Some(0) => return Err(Refusal::new(Code::BadRequest, "limit must be 1 or more.")),
        Some(asked) if asked > max => Limit::PageSize.hit(),
        _ => {}
    }
    Ok(asked.unwrap_or(DEFAULT_PAGE).min(max))
}
