//! Merges the defaults, the file, the environment and the flags. Each overrides those before it.

use std::path::PathBuf;

use config::{Config, File, FileFormat, Source, ValueKind};
use encoding_rs::{DecoderResult, UTF_8};

use super::{Settings, SettingsError, Values, near_miss, providers, ranges, site};

const DEFAULTS: &str = include_str!("../../config/default.toml");
/// Settings that have no default, and so are only comments in that file.
const OPTIONAL: &[&str] = &[
    "server.public_url",
    "ops.token",
    "ops.advertise",
    "store.redis_url",
    "store.sentinel_username",
    "store.sentinel_password",
    "store.ca_file",
    "archive.url",
    "accounts.network_key",
    "accounts.guests",
    "site.contact_url",
    "site.terms_url",
    "site.privacy_url",
];

/// Where settings come from, lowest priority first.
#[derive(Clone, Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    /// Environment variables. Those that are not `BARRICADE_<SECTION>__<KEY>` are ignored.
    pub variables: Vec<(String, String)>,
    /// Keys such as `server.listen`, with their values.
    pub flags: Vec<(String, String)>,
}

type Entries = Vec<(String, config::Value)>;

impl Sources {
    pub fn load(self) -> Result<Settings, SettingsError> {
        self.load_with_values().map(|(settings, _)| settings)
    }

    /// Each variable that is ignored though it resembles a setting, with the name that it resembles.
    pub(crate) fn near_misses(&self, values: &Values) -> Vec<(&str, String)> {
        let names = self.variables.iter().map(|(name, _)| name.as_str());
        names.filter_map(|name| Some((name, near_miss::meant(name, values.keys())?))).collect()
    }

    pub(crate) fn load_with_values(&self) -> Result<(Settings, Values), SettingsError> {
        let defaults = parse_toml(DEFAULTS, "the defaults")?;
        let known: Vec<String> = defaults
            .iter()
            .map(|(key, _)| key.clone())
            .chain(OPTIONAL.iter().map(|&key| key.into()))
            .collect();
        let (mut entries, mut values) = (Entries::new(), Values::unset(&known));
        let mut add = |key: String, value: config::Value, origin: &str| {
            check_known(&key, origin, &known)?;
            values.set(&key, &value, origin);
            entries.push((key, value));
            Ok(())
        };

        defaults.into_iter().try_for_each(|(key, value)| add(key, value, "default"))?;
        if let Some(path) = &self.file {
            let origin = path.display().to_string();
            let bytes = std::fs::read(path)
                .map_err(|error| SettingsError(format!("cannot read the settings file {origin}: {error}")))?;
            let text = decode(&bytes).ok_or_else(|| SettingsError(format!("{origin} is not UTF-8 text")))?;
            for (key, value) in parse_toml(&normalize(&text), &origin)? {
                add(key, value, &origin)?;
            }
        }
        for (name, value) in &self.variables {
            if let Some(key) = near_miss::key_of(name) {
                // A secret mounted from a file usually ends in a line break.
                add(key, value.trim_end_matches(['\r', '\n']).into(), name)?;
            }
        }
        for (key, value) in &self.flags {
            values.set(key, &value.as_str().into(), "flag");
            entries.push((key.clone(), value.as_str().into()));
        }

        let fail = |error: config::ConfigError| SettingsError(format!("bad setting: {error}"));
        let layered = entries
            .into_iter()
            .try_fold(Config::builder(), |builder, (key, value)| builder.set_override(key, value))
            .and_then(|builder| builder.build())
            .map_err(fail)?;
        for &(key, min, max) in ranges::NUMBERS {
            let text = layered.get_string(key).map_err(fail)?;
            if !text.parse().is_ok_and(|number| (min..=max).contains(&number)) {
                return Err(SettingsError(format!(
                    "{key} must be {min} to {max}, not {}",
                    text.escape_debug()
                )));
            }
        }
        let settings = layered.try_deserialize().map_err(fail)?;
        ranges::check_text(&settings)?;
        site::check(&settings.site)?;
        providers::check(&settings)?;
        Ok((settings, values))
    }
}

/// UTF-8, or the UTF-16 that a byte-order mark announces. `None` if the bytes are not such text.
fn decode(bytes: &[u8]) -> Option<String> {
    let mut decoder = UTF_8.new_decoder();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len())?);
    // `last` is false so that half a character at the end is ignored: `echo >>` leaves one in UTF-16.
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, false);
    (result == DecoderResult::InputEmpty).then_some(text)
}

/// TOML allows neither a lone carriage return nor a repeated byte-order mark, and editors leave both.
fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn parse_toml(text: &str, origin: &str) -> Result<Entries, SettingsError> {
    let sections = File::from_str(text, FileFormat::Toml).collect().map_err(|error| {
        // Keep only the error's first and last lines: the others quote the file, which may hold a password.
        let error = error.to_string();
        let (first, last) = (error.lines().next(), error.trim_end().lines().last());
        SettingsError(format!("{origin}: {}: {}", first.unwrap_or_default(), last.unwrap_or_default()))
    })?;
    let mut entries = Vec::new();
    sections.into_iter().for_each(|(section, value)| flatten(section, value, &mut entries));
    Ok(entries)
}

fn flatten(key: String, value: config::Value, into: &mut Entries) {
    match value.kind {
        ValueKind::Table(table) => {
            table.into_iter().for_each(|(inner, value)| flatten(format!("{key}.{inner}"), value, into));
        }
        _ => into.push((key, value)),
    }
}

fn check_known(key: &str, origin: &str, known: &[String]) -> Result<(), SettingsError> {
    if known.iter().any(|real| real == key) {
        return Ok(());
    }
    if let Some(checked) = providers::check_key(key) {
        return checked.map_err(|cause| SettingsError(format!("{origin}: {cause}")));
    }
    // The name without its section counts extra, so that a key in the wrong section is suggested first.
    let bare = |key: &str| key.rsplit('.').next().unwrap_or_default().to_owned();
    let nearest = known.iter().min_by_key(|real| {
        strsim::damerau_levenshtein(real, key) + 2 * strsim::damerau_levenshtein(&bare(real), &bare(key))
    });
    let (key, nearest) = (key.escape_debug(), nearest.map_or("", String::as_str));
    Err(SettingsError(format!("{origin}: {key} is not a setting; did you mean {nearest}?")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(file: &str, variables: &[(&str, &str)], flags: &[(&str, &str)]) -> Result<Settings, String> {
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, file).unwrap();
        let owned = |pairs: &[(&str, &str)]| pairs.iter().map(|&(k, v)| (k.into(), v.into())).collect();
        let sources =
            Sources { file: Some(path.path().into()), variables: owned(variables), flags: owned(flags) };
        sources.load().map_err(|error| error.to_string())
    }

    #[test]
    fn each_layer_wins_over_the_one_before() {
        let settings = load(
            "\u{feff}[match]\r\nabandon_secs = 5\r\ntogether_secs = 6\r\n",
            &[
                ("BARRICADE_MATCH__TOGETHER_SECS", "7"),
                ("BARRICADE_OPS__LISTEN", "a"),
                ("BARRICADE_PORT", "x"),
            ],
            &[("ops.listen", "b")],
        )
        .unwrap();
        assert_eq!((settings.matches.abandon_secs, settings.matches.together_secs), (5, 7));
        assert_eq!((settings.ops.listen.as_str(), settings.socket.timeout_secs), ("b", 30));
    }

    #[test]
    fn a_wrong_setting_is_named_in_one_line() {
        for (file, expected) in [
            ("[match]\nabandon_secs = 0", "match.abandon_secs must be 1 to 86400, not 0"),
            ("[match]\nabandon_secs = 1.5", "match.abandon_secs must be 1 to 86400, not 1.5"),
            ("[match]\nabandon_sec = 9", "did you mean match.abandon_secs?"),
            ("[server]\nredis_url = 'x'", "did you mean store.redis_url?"),
            ("[store]\nredis_url = ''", "store.redis_url is set but empty"),
            ("[store]\nredis_url = redis://:hunter2@x", "line 2"),
            ("[archive]\nurl = ' '", "archive.url is set but empty"),
            ("[archive]\nafter_secs = 89", "archive.after_secs must be 90 to 2592000, not 89"),
            ("[limits]\nper_ip = 'maybe'", "limits.per_ip"),
            ("[log]\nlevel = 'loud'", "log.level"),
            ("[server]\ntrusted_proxies = ['x']", "server.trusted_proxies"),
            ("[site]\nname = ''", "site.name must be 1 to 40"),
            ("[site]\nterms_url = 'javascript:alert(1)'", "site.terms_url must start with"),
            ("[site]\ncontact_url = 'help@club.example'", "mailto:"),
            ("[oidc]\nissuer = 'x'", "as in [oidc.google]"),
            ("[[oidc]]\nissuer = 'x'", "as in [oidc.google]"),
            ("[oidc.Work]\nissuer = 'x'", "small letters"),
            ("[oidc.work]\nsecret = 'hunter2'", "a provider has issuer, client_id, client_secret"),
            ("[oidc.work]\nissuer = 'https://id.example'", "oidc needs server.public_url"),
        ] {
            let error = load(file, &[], &[]).unwrap_err();
            assert!(
                error.contains(expected) && !error.contains('\n') && !error.contains("hunter2"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_provider_may_come_from_the_file_and_its_secret_from_a_variable() {
        let file = "[server]\npublic_url = 'https://b.example'\n[oidc.work]\nclient_id = 7\n";
        let secret = ("BARRICADE_OIDC__WORK__CLIENT_SECRET", "hunter2\n");
        let with_issuer = |issuer| load(file, &[secret, ("BARRICADE_OIDC__WORK__ISSUER", issuer)], &[]);
        let work = &with_issuer("https://id.example/realms/staff").unwrap().oidc["work"];
        assert_eq!((&*work.client_id, work.client_secret.as_ref().unwrap().expose()), ("7", "hunter2"));
        for issuer in ["", "id.example", "http://id.example", "https://id.example/.well-known/x"] {
            assert!(with_issuer(issuer).unwrap_err().starts_with("oidc.work.issuer must be"), "{issuer}");
        }
    }

    #[test]
    fn every_number_has_a_range() {
        for (key, value) in parse_toml(DEFAULTS, "").unwrap() {
            let has_range = ranges::NUMBERS.iter().any(|range| range.0 == key);
            assert_eq!(has_range, matches!(value.kind, ValueKind::I64(_)), "{key}");
        }
    }
}
