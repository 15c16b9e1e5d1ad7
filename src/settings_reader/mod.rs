//! Reads settings, with errors that name the key, the value and the nearest valid name.

mod error;
mod lock_checks;
mod locks;
mod scope;
mod setting;

use write_guard_server::crd;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::text;
use write_guard_value::time::{Nanos, parse_duration};

use self::error::Result;
pub use self::error::SettingsError;
use self::scope::scope;
use self::setting::Setting;
use crate::rule::{Action, Preset, Strictness};
use crate::rules;
use crate::settings::{Choices, Override, Settings};

impl<'a> Settings<'a> {
    /// Reads settings, and also makes the checks that are too slow for every request.
    pub fn read_and_check(written: Json<'a>) -> Result<Self> {
        let settings = Self::read(written)?;
        check_crds(written)?;
        Setting::root(written)
            .get("locks")
            .list(|lock| lock_checks::check(lock, &locks::read(lock)?, crds_in(written)))?;
        Ok(settings)
    }

    /// Reads settings that have been checked before.
    pub(crate) fn read(settings: Json<'a>) -> Result<Self> {
        let root = Setting::root(settings);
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
            locks: root.get("locks").list(locks::read)?,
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

fn check_crds(settings: Json<'_>) -> Result<()> {
    crds_in(settings).iter().enumerate().try_for_each(|(index, crd)| {
        let name = text::shorten(crd.at("metadata.name").as_text().unwrap_or("no name"), 253);
        crd::check(*crd).map_err(|cause| SettingsError::Crd { index, name, cause })
    })
}

fn rules(setting: &Setting<'_, '_>) -> Result<Choices> {
    let read = |key: Setting<'_, '_>| {
        let rule = key.one_of("rule", &rules::all().map(|rule| (rule.id, rule)).collect::<Vec<_>>())?;
        let action = setting.get(rule.id);
        match action.action([Action::Deny, Action::Warn, Action::Repair, Action::Off])? {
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

fn version(setting: &Setting<'_, '_>) -> Result<Versions> {
    // Unquoted, YAML makes a number of it.
    let version = setting.value.as_text().map_or_else(|| Versions::parse(&setting.value.to_string()), Versions::parse);
    version.ok_or_else(|| setting.invalid("a Kubernetes version from \"1.32\" to \"1.37\""))
}

fn duration(setting: &Setting<'_, '_>) -> Result<Nanos> {
    let duration = parse_duration(setting.value.text()).filter(|duration| *duration >= 0);
    duration.ok_or_else(|| setting.invalid("a duration with a unit, such as 30s, 5m or 1h30m"))
}
