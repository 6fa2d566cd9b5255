//! The numbers in a query that ask for a page.

use std::str::FromStr;

use super::Node;
use crate::{
    metrics::Limit,
    protocol::{Code, Refusal},
};

const USUAL_PAGE: usize = 20;

/// An empty value, as a form or a template leaves it, counts as none.
pub fn number<T: FromStr>(name: &str, text: Option<&str>) -> Result<Option<T>, Refusal> {
    let number = text.filter(|text| !text.is_empty()).map(str::parse).transpose();
    number.map_err(|_| Refusal::new(Code::BadRequest, format!("{name} must be a whole number in range.")))
}

pub fn page_size(node: &Node, limit: Option<&str>) -> Result<usize, Refusal> {
    let (asked, most) = (number("limit", limit)?, node.settings.limits.page_size);
    match asked {
        Some(0) => return Err(Refusal::new(Code::BadRequest, "limit must be 1 or more.")),
        Some(asked) if asked > most => Limit::PageSize.hit(),
        _ => {}
    }
    Ok(asked.unwrap_or(USUAL_PAGE).min(most))
}
