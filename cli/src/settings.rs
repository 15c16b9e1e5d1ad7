//! Reads `--settings`, once for the whole run.

use std::path::Path;

use write_guard_policy::settings::Settings;
use write_guard_policy::settings_reader::crds_in;
use write_guard_value::json::Arena;

use crate::error::Error;
use crate::input;

#[derive(Default)]
pub struct Loaded {
    pub settings: Settings<'static>,
    /// The CRDs in the settings, as JSON.
    pub crds: Vec<String>,
}

/// Without a file, the settings are the defaults.
pub fn load(path: Option<&Path>) -> Result<Loaded, Error> {
    let Some(path) = path else { return Ok(Loaded::default()) };
    // Settings borrow their text, and every thread needs them until the process ends.
    let arena: &'static Arena = Box::leak(Box::default());
    let written = arena.copy(&input::read_settings(path)?);
    let settings = Settings::read_and_check(written);
    let settings = settings.map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))?;
    Ok(Loaded { settings, crds: crds_in(written).iter().map(|crd| crd.to_value().to_string()).collect() })
}
