//! Finds variables that were meant as a setting, and would be ignored.

/// Typing errors that still make a near miss. Two are enough to turn one short name into another.
const MAX_TYPOS: usize = 2;
const PREFIX: &str = "BARRICADE";

/// The setting that a variable sets, whether or not there is such a setting.
pub(super) fn key_of(variable: &str) -> Option<String> {
    let key = variable.strip_prefix("BARRICADE_").filter(|key| key.contains("__"))?;
    Some(key.replace("__", ".").to_lowercase())
}

fn variable_of(key: &str) -> String {
    format!("{PREFIX}_{}", key.replace('.', "__").to_uppercase())
}

/// Without what people get wrong most: case and separators.
fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_uppercase()).collect()
}

/// The variable that `name` was probably meant to be. `None` if it is a setting, or resembles none.
pub(super) fn meant<'a>(name: &str, keys: impl Iterator<Item = &'a str>) -> Option<String> {
    if key_of(name).is_some() {
        return None;
    }
    let given = letters(name);
    let typos = |key: &str| {
        let without_section = letters(key.rsplit('.').next().unwrap_or_default());
        // Other programs have a LOG_LEVEL too, but none with two underscores.
        if given == PREFIX.to_owned() + &without_section || name.contains("__") && given == letters(key) {
            return 0;
        }
        strsim::damerau_levenshtein(&given, &letters(&variable_of(key)))
    };
    let (_, key) = keys.map(|key| (typos(key), key)).min().filter(|&(typos, _)| typos <= MAX_TYPOS)?;
    Some(variable_of(key))
}

#[cfg(test)]
mod tests {
    use crate::settings::Sources;

    fn meant(name: &str) -> Option<String> {
        super::meant(name, Sources::default().load_with_values().unwrap().1.keys())
    }

    #[test]
    fn each_way_to_miss_a_name_is_noticed() {
        for name in [
            "BARRICADE_STORE_REDIS_URL",
            "barricade_store__redis_url",
            "BARICADE_STORE__REDIS_URL",
            "BARRICADE_STORE_REDIS_URI",
            "BARRICADE_STORE.REDIS-URL",
            "BARRICADE_REDIS_URL",
            "STORE__REDIS_URL",
        ] {
            assert_eq!(meant(name).as_deref(), Some("BARRICADE_STORE__REDIS_URL"), "{name}");
        }
    }

    #[test]
    fn settings_and_what_kubernetes_injects_are_no_misses() {
        for name in [
            "BARRICADE_STORE__REDIS_URL",
            "BARRICADE_PORT",
            "BARRICADE_SERVICE_HOST",
            "BARRICADE_SERVICE_PORT_HTTP",
            "BARRICADE_OPS_PORT",
            "BARRICADE_OPS_PORT_9464_TCP",
            "BARRICADE_REDIS_PORT",
            "BARRICADE_STORE_PORT",
            "LOG_LEVEL",
        ] {
            assert_eq!(meant(name), None, "{name}");
        }
    }
}
