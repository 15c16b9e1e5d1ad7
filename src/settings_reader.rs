//! Reads settings, with errors that name the key, the value and the nearest valid name.

use write_guard_server::crd::{self, CrdError};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::{Pattern, PatternError};
use write_guard_value::text;
use write_guard_value::time::{Nanos, parse_duration};

use crate::rule::{Action, Preset, Strictness};
use crate::rules;
use crate::settings::{Choices, Lock, LockMode, Match, Override, Settings};

/// Why settings are refused.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// A key, rule, action, preset or mode that does not exist.
    #[error("{key}: unknown {what} {value}; did you mean \"{nearest}\"? Valid: {valid}")]
    Unknown {
        /// The place in the settings.
        key: String,
        /// What sort of name it should be.
        what: &'static str,
        /// What was written.
        value: String,
        /// The valid name that is most like it.
        nearest: &'static str,
        /// All valid names.
        valid: String,
    },
    /// A value of the wrong type or form.
    #[error("{key}: expected {expected}, found {value}")]
    Invalid {
        /// The place in the settings.
        key: String,
        /// What would be right.
        expected: &'static str,
        /// What was written.
        value: String,
    },
    /// A path that cannot be read.
    #[error("{key}: {value} is not a path: {cause}")]
    Path {
        /// The place in the settings.
        key: String,
        /// What was written.
        value: String,
        /// What is wrong with it.
        cause: PatternError,
    },
    /// A malformed CRD.
    #[error("crds[{index}] ({name}): {cause}")]
    Crd {
        /// Its place in `crds`.
        index: usize,
        /// Its `metadata.name`.
        name: String,
        /// What is wrong with it.
        cause: CrdError,
    },
}

type Result<T> = std::result::Result<T, SettingsError>;

/// A value in the settings, with a link to its parent. Its full key is put together only for an error.
#[derive(Clone, Copy)]
struct Setting<'e, 'a> {
    value: Json<'a>,
    parent: Option<(&'e Setting<'e, 'a>, Step<'a>)>,
}

impl<'e, 'a> Setting<'e, 'a> {
    fn path(&self) -> Path<'a> {
        self.parent.map(|(parent, step)| parent.path().join(&[step])).unwrap_or_default()
    }

    fn key(&self) -> String {
        if self.parent.is_none() { "settings".into() } else { text::shorten(&self.path().to_string(), 200) }
    }

    fn shown(&self) -> String {
        text::brief(self.value)
    }

    fn get(&'e self, key: &'a str) -> Self {
        Self { value: self.value.get(key), parent: Some((self, Step::Key(key))) }
    }

    fn invalid(&self, expected: &'static str) -> SettingsError {
        SettingsError::Invalid { key: self.key(), expected, value: self.shown() }
    }

    fn text(&self) -> Result<&'a str> {
        self.value.as_text().ok_or_else(|| self.invalid("a string"))
    }

    fn or<T>(&self, default: T, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if self.value.is_set() { read(self) } else { Ok(default) }
    }

    fn list<T>(&self, read: impl Fn(&Setting<'_, 'a>) -> Result<T>) -> Result<Vec<T>> {
        let items = match self.value.read() {
            Json::Null => return Ok(Vec::new()),
            Json::List(items) => items.iter().enumerate(),
            _ => return Err(self.invalid("a list")),
        };
        items.map(|(index, item)| read(&Setting { value: *item, parent: Some((self, Step::Index(index))) })).collect()
    }

    fn one_of<T: Copy>(&self, what: &'static str, choices: &[(&'static str, T)]) -> Result<T> {
        let name = self.value.text();
        choices.iter().find(|(known, _)| *known == name).map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(known, _)| *known).collect();
            let written = self.value.as_text().map_or_else(|| self.shown(), String::from);
            let completion = names.iter().copied().find(|known| written.len() > 2 && known.starts_with(&written));
            let by_edits = || text::nearest(&written, names.iter().copied(), usize::MAX).map(|(_, nearest)| nearest);
            let nearest = completion.or_else(by_edits).unwrap_or_default();
            SettingsError::Unknown { key: self.key(), what, value: self.shown(), nearest, valid: names.join(", ") }
        })
    }

    fn keys(&self) -> Result<impl Iterator<Item = Self>> {
        if self.value.is_set() && !self.value.is_map() {
            return Err(self.invalid("a map"));
        }
        Ok(self.value.members().iter().map(|member| Self { value: Json::Text(member.0), ..*self }))
    }

    fn allow_keys<const N: usize>(&self, known: [&'static str; N]) -> Result<()> {
        self.keys()?.try_for_each(|key| key.one_of("key", &known.map(|name| (name, ()))))
    }
}

impl<'a> Settings<'a> {
    /// Reads settings. The CRDs in them are left to [`check_crds`].
    pub fn read(settings: Json<'a>) -> Result<Self> {
        let root = Setting { value: settings, parent: None };
        let defaults = Self::default();
        if root.keys()?.next().is_none() {
            return Ok(defaults);
        }
        root.allow_keys([
            "preset",
            "rules",
            "overrides",
            "locks",
            "crds",
            "kubernetesVersion",
            "stalledAfter",
            "minPodAge",
        ])?;
        let presets = [("advise", Preset::Advise), ("enforce", Preset::Enforce), ("none", Preset::None)];
        root.get("crds").list(|_| Ok(()))?;
        Ok(Self {
            preset: root.get("preset").or(defaults.preset, |preset| preset.one_of("preset", &presets))?,
            rules: rules(&root.get("rules"))?,
            overrides: root.get("overrides").list(read_override)?,
            locks: root.get("locks").list(lock)?,
            versions: root.get("kubernetesVersion").or(defaults.versions, version)?,
            stalled_after: root.get("stalledAfter").or(defaults.stalled_after, duration)?,
            min_pod_age: root.get("minPodAge").or(defaults.min_pod_age, duration)?,
        })
    }
}

/// The CRDs in some settings.
pub fn crds_in(settings: Json<'_>) -> &[Json<'_>] {
    settings.get("crds").items()
}

/// Reads the whole of each CRD in some settings, which is too slow to do on every request.
pub fn check_crds(settings: Json<'_>) -> Result<()> {
    crds_in(settings).iter().enumerate().try_for_each(|(index, crd)| {
        let name = text::shorten(crd.at("metadata.name").as_text().unwrap_or("no name"), 253);
        crd::check(*crd).map_err(|cause| SettingsError::Crd { index, name, cause })
    })
}

fn rules(setting: &Setting<'_, '_>) -> Result<Choices> {
    let read = |key: Setting<'_, '_>| {
        let rule = key.one_of("rule", &rules::all().map(|rule| (rule.id, rule)).collect::<Vec<_>>())?;
        let mut action = setting.get(rule.id);
        // YAML 1.1 reads an unquoted `off` as false.
        if action.value == Json::Bool(false) {
            action.value = Json::Text("off");
        }
        match action
            .one_of("action", &[Action::Deny, Action::Warn, Action::Repair, Action::Off].map(|a| (a.id(), a)))?
        {
            Action::Repair if rule.strictness != Strictness::Repairable => {
                Err(action.invalid("deny, warn or off (only status-overwrites-metadata can repair)"))
            }
            action => Ok((rule, action)),
        }
    };
    setting.keys()?.map(read).collect()
}

fn read_override<'a>(setting: &Setting<'_, 'a>) -> Result<Override<'a>> {
    setting.allow_keys(["match", "rules"])?;
    Ok(Override { scope: scope(&setting.get("match"))?, rules: rules(&setting.get("rules"))? })
}

fn lock<'a>(setting: &Setting<'_, 'a>) -> Result<Lock<'a>> {
    setting.allow_keys(["match", "paths", "mode", "message"])?;
    let modes = [
        ("fixed", LockMode::Fixed),
        ("once-set", LockMode::OnceSet),
        ("grow-only", LockMode::GrowOnly),
        ("append-only", LockMode::AppendOnly),
    ];
    let lock = Lock {
        scope: scope(&setting.get("match"))?,
        paths: setting.get("paths").list(pattern)?,
        mode: setting.get("mode").or(LockMode::Fixed, |mode| mode.one_of("mode", &modes))?,
        message: setting.get("message").or("", Setting::text)?,
    };
    if lock.paths.is_empty() { Err(setting.get("paths").invalid("at least one path")) } else { Ok(lock) }
}

fn scope<'a>(setting: &Setting<'_, 'a>) -> Result<Match<'a>> {
    setting.allow_keys(["users", "groups", "namespaces", "apiGroups", "kinds", "names", "paths"])?;
    let globs = |key| setting.get(key).list(|item| item.text());
    Ok(Match {
        users: globs("users")?,
        groups: globs("groups")?,
        namespaces: globs("namespaces")?,
        api_groups: globs("apiGroups")?,
        kinds: globs("kinds")?,
        names: globs("names")?,
        paths: setting.get("paths").list(pattern)?,
    })
}

fn pattern<'a>(setting: &Setting<'_, 'a>) -> Result<Pattern<'a>> {
    let pattern = Pattern::parse(setting.text()?);
    match pattern.map_err(|cause| SettingsError::Path { key: setting.key(), value: setting.shown(), cause })? {
        pattern if pattern.0.len() > write_guard_value::json::MAX_DEPTH => {
            Err(setting.invalid("a path of at most 128 steps"))
        }
        pattern => Ok(pattern),
    }
}

fn version(setting: &Setting<'_, '_>) -> Result<Versions> {
    // Unquoted, YAML makes a number of it.
    let version = setting.value.as_text().map_or_else(|| Versions::parse(&setting.value.to_string()), Versions::parse);
    version.ok_or_else(|| setting.invalid("a Kubernetes version from \"1.32\" to \"1.37\""))
}

fn duration(setting: &Setting<'_, '_>) -> Result<Nanos> {
    let duration = parse_duration(setting.value.text()).filter(|duration| *duration >= 0);
    duration.ok_or_else(|| setting.invalid("a duration with a unit, such as 30s, 5m or 1h30m"))
}
