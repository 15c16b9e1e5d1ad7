//! Reads a lock.

use std::borrow::Cow;

use write_guard_server::write::Operation;
use write_guard_value::json::Json;

use super::error::Result;
use super::scope::{pattern, scope};
use super::setting::Setting;
use crate::locks::lock::{Lock, LockedPath, Mode, Transition};
use crate::rule::Action;

const KEYS: [&str; 10] =
    ["match", "paths", "name", "when", "operations", "mode", "transitions", "except", "action", "message"];

pub fn read<'a>(setting: &Setting<'_, 'a>) -> Result<Lock<'a>> {
    setting.allow_keys(KEYS)?;
    let actions = [Action::Deny, Action::Warn, Action::Off];
    let lock = Lock {
        name: setting.get("name").or("", Setting::text)?,
        scope: scope(&setting.get("match"))?,
        when: setting.get("when").or(None, |when| when.text().map(Some))?,
        operations: setting.get("operations").or(vec![Operation::Update], operations)?,
        paths: setting.get("paths").list(|path| Ok(LockedPath { pattern: pattern(path)?, text: path.text()? }))?,
        mode: mode(setting)?,
        except: setting.get("except").list(scope)?,
        action: setting.get("action").or(Action::Deny, |action| action.action(actions))?,
        message: setting.get("message").or("", Setting::text)?,
    };
    if lock.paths.is_empty() && lock.operations.iter().any(|operation| *operation != Operation::Delete) {
        return Err(setting.get("paths").invalid("at least one path, unless the only operation is DELETE"));
    }
    Ok(lock)
}

fn operations(setting: &Setting<'_, '_>) -> Result<Vec<Operation>> {
    let choices = [Operation::Create, Operation::Update, Operation::Delete].map(|choice| (choice.name(), choice));
    let operations = setting.list(|operation| operation.one_of("operation", &choices))?;
    if operations.is_empty() {
        Err(setting.invalid("at least one of CREATE, UPDATE and DELETE"))
    } else {
        Ok(operations)
    }
}

fn mode<'a>(lock: &Setting<'_, 'a>) -> Result<Mode<'a>> {
    let (mode, table) = (lock.get("mode"), lock.get("transitions"));
    match (mode.value.is_set(), table.value.is_set()) {
        (false, false) => Ok(Mode::Fixed),
        (true, false) => {
            let names = ["fixed", "once-set", "grow-only", "append-only"];
            let modes = [&Mode::Fixed, &Mode::OnceSet, &Mode::GrowOnly, &Mode::AppendOnly];
            mode.one_of("mode", &names.into_iter().zip(modes).collect::<Vec<_>>()).cloned()
        }
        (false, true) => transitions(&table).map(Mode::Transitions),
        (true, true) => Err(mode.invalid("no mode, as the lock has transitions")),
    }
}

fn transitions<'a>(table: &Setting<'_, 'a>) -> Result<Vec<Transition<'a>>> {
    let value = |setting: &Setting<'_, 'a>| match setting.value.read() {
        Json::Null => Ok(None),
        Json::Text(text) => Ok(Some(Cow::Borrowed(text))),
        Json::Map(_) | Json::List(_) => Err(setting.invalid("a string, a number, a boolean, or null for unset")),
        scalar => Ok(Some(Cow::Owned(scalar.to_string()))),
    };
    let entry = |key: Setting<'_, 'a>| {
        let from = key.value.text();
        Ok(Transition { from, to: table.get(from).list(value)? })
    };
    table.keys()?.map(entry).collect()
}
