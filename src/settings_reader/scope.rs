//! Reads a `match`, and the paths in it.

use write_guard_value::glob::has_wildcard;
use write_guard_value::json::MAX_DEPTH;
use write_guard_value::pattern::Pattern;

use super::error::{Result, SettingsError};
use super::setting::Setting;
use crate::scope::Match;

pub fn scope<'a>(setting: &Setting<'_, 'a>) -> Result<Match<'a>> {
    if !setting.value.is_set() {
        return Ok(Match::default());
    }
    setting.allow_keys(["users", "groups", "namespaces", "apiGroups", "kinds", "names", "labels", "paths"])?;
    let globs = |key| setting.get(key).list(|item| item.text());
    Ok(Match {
        users: globs("users")?,
        groups: globs("groups")?,
        namespaces: globs("namespaces")?,
        api_groups: globs("apiGroups")?,
        kinds: globs("kinds")?,
        names: globs("names")?,
        labels: labels(&setting.get("labels"))?,
        paths: setting.get("paths").list(pattern)?,
    })
}

pub fn pattern<'a>(setting: &Setting<'_, 'a>) -> Result<Pattern<'a>> {
    let pattern = Pattern::parse(setting.text()?);
    match pattern.map_err(|cause| SettingsError::Path { key: setting.key(), value: setting.shown(), cause })? {
        pattern if pattern.0.len() > MAX_DEPTH => Err(setting.invalid("a path of at most 128 steps")),
        pattern => Ok(pattern),
    }
}

fn labels<'a>(setting: &Setting<'_, 'a>) -> Result<Vec<(&'a str, &'a str)>> {
    let read = |key: Setting<'_, 'a>| {
        let (name, value) = (key.value.text(), setting.get(key.value.text()));
        if has_wildcard(name) {
            return Err(key.invalid("a label's whole key (only its value can be a glob)"));
        }
        Ok((name, value.value.as_text().ok_or_else(|| value.invalid("a string in quotes, or \"*\" for any value"))?))
    };
    setting.keys()?.map(read).collect()
}
