//! Writes JSON in as little code as possible, since every visitor downloads it: no serde, and no inlining.

use std::fmt::Display;

pub struct Json(String);

impl Json {
    /// A number or a boolean.
    #[inline(never)]
    pub fn plain(value: &dyn Display) -> Json {
        Json(value.to_string())
    }

    #[inline(never)]
    pub fn text(value: &dyn Display) -> Json {
        let mut quoted = String::from('"');
        for c in value.to_string().chars() {
            match c {
                '"' | '\\' | ..' ' => quoted += &format!("\\u{:04x}", u32::from(c)),
                _ => quoted.push(c),
            }
        }
        Json(quoted + "\"")
    }

    #[inline(never)]
    pub fn or_null(value: Option<Json>) -> Json {
        value.unwrap_or_else(|| Json::plain(&"null"))
    }

    pub fn list(items: impl IntoIterator<Item = Json>) -> Json {
        Json::enclosed('[', &mut items.into_iter(), ']')
    }

    #[inline(never)]
    pub fn texts(items: impl IntoIterator<Item = impl Display>) -> Json {
        Json::list(items.into_iter().map(|item| Json::text(&item)))
    }

    #[inline(never)]
    pub fn object(fields: &[(&str, Json)]) -> Json {
        Json::enclosed(
            '{',
            &mut fields.iter().map(|(name, value)| Json(format!("\"{name}\":{}", value.0))),
            '}',
        )
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_bytes()
    }

    #[inline(never)]
    fn enclosed(open: char, items: &mut dyn Iterator<Item = Json>, close: char) -> Json {
        let items: Vec<String> = items.map(|item| item.0).collect();
        Json(format!("{open}{}{close}", items.join(",")))
    }
}
