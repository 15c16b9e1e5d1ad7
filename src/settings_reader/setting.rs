//! Reads one value of the settings, and knows its place for an error.

use write_guard_value::bytes::same_bytes;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};
use write_guard_value::text;

use super::error::{Result, SettingsError};
use crate::rule::Action;

/// A value in the settings, with a link to its parent. Its full key is put together only for an error.
#[derive(Clone, Copy)]
pub struct Setting<'e, 'a> {
    pub value: Json<'a>,
    parent: Option<(&'e Setting<'e, 'a>, Step<'a>)>,
}

impl<'e, 'a> Setting<'e, 'a> {
    pub fn root(value: Json<'a>) -> Self {
        Self { value, parent: None }
    }

    fn path(&self) -> Path<'a> {
        self.parent.map(|(parent, step)| parent.path().join(&[step])).unwrap_or_default()
    }

    pub fn key(&self) -> String {
        if self.parent.is_none() {
            return "settings".into();
        }
        let key = text::shorten(&self.path().to_string(), 200);
        self.lock_name().map_or(key.clone(), |name| format!("{key} (the lock {})", text::shorten(name, 63)))
    }

    /// The name of the lock that this value is a part of, if it has one.
    fn lock_name(&self) -> Option<&'a str> {
        let (parent, _) = self.parent?;
        let is_lock = matches!(parent.parent, Some((root, Step::Key("locks"))) if root.parent.is_none());
        if is_lock { self.value.get("name").as_text() } else { parent.lock_name() }
    }

    pub fn shown(&self) -> String {
        text::brief(self.value)
    }

    pub fn get(&'e self, key: &'a str) -> Self {
        Self { value: self.value.get(key), parent: Some((self, Step::Key(key))) }
    }

    pub fn invalid(&self, expected: &'static str) -> SettingsError {
        SettingsError::Invalid { key: self.key(), expected, value: self.shown() }
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_text().ok_or_else(|| self.invalid("a string"))
    }

    pub fn or<T>(&self, default: T, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if self.value.is_set() { read(self) } else { Ok(default) }
    }

    pub fn list<T>(&self, read: impl Fn(&Setting<'_, 'a>) -> Result<T>) -> Result<Vec<T>> {
        let items = match self.value.read() {
            Json::Null => return Ok(Vec::new()),
            Json::List(items) => items.iter().enumerate(),
            _ => return Err(self.invalid("a list")),
        };
        items.map(|(index, item)| read(&Setting { value: *item, parent: Some((self, Step::Index(index))) })).collect()
    }

    pub fn one_of<T: Copy>(&self, what: &'static str, choices: &[(&'static str, T)]) -> Result<T> {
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

    /// Reads one of these actions.
    pub fn action<const N: usize>(&self, choices: [Action; N]) -> Result<Action> {
        // YAML 1.1 reads an unquoted `off` as false.
        let value = if self.value == Json::Bool(false) { Json::Text("off") } else { self.value };
        Self { value, ..*self }.one_of("action", &choices.map(|action| (action.id(), action)))
    }

    pub fn keys(&self) -> Result<impl Iterator<Item = Self>> {
        if self.value.is_set() && !self.value.is_map() {
            return Err(self.invalid("a map"));
        }
        Ok(self.value.members().iter().map(|member| Self { value: Json::Text(member.0), ..*self }))
    }

    pub fn allow_keys<const N: usize>(&self, known: [&'static str; N]) -> Result<()> {
        let mut unknown = self.keys()?.filter(|key| !known.iter().any(|name| same_bytes(name, key.value.text())));
        unknown.try_for_each(|key| key.one_of("key", &known.map(|name| (name, ()))))
    }
}
