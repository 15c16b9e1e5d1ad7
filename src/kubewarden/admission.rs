//! Turns the engine's payload into its answer. Whatever goes wrong here ends in `not-checked`, because Kubewarden
//! would turn an error into a denial.

use write_guard_server::origin::Origin;
use write_guard_server::write::{RequestError, Write};
use write_guard_value::json::{self, Arena, Json};
use write_guard_value::text;

use super::host::{Host, Hosted};
use super::response::Response;
use crate::evaluate;
use crate::lookup::MAX_BYTES;
use crate::review::Review;
use crate::rules::locked_field;
use crate::settings::Settings;
use crate::settings_reader::{SettingsError, crds_in};

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("the request is not JSON: {0}")]
    NotJson(String),
    #[error("the request is larger than 8 MiB")]
    TooLarge,
    #[error("the request nests deeper than {} levels", json::MAX_DEPTH)]
    TooDeep,
    #[error("the request holds a value that cannot be read")]
    Value,
    #[error(transparent)]
    Request(#[from] RequestError),
}

/// Finds the payload's structure without parsing its values. Returns its root, and how deep it nests.
fn skim<'a>(arena: &'a Arena, payload: &'a [u8]) -> Result<(Json<'a>, usize), String> {
    let text = simdutf8::compat::from_utf8(payload).map_err(|error| error.to_string())?;
    arena.skim(text).map(|skimmed| (skimmed.root, skimmed.depth)).map_err(|error| error.to_string())
}

/// Answers Kubewarden's `validate_settings`.
pub fn validate_settings(payload: &[u8]) -> Result<(), String> {
    if payload.len() > MAX_BYTES {
        return Err("the settings are larger than 8 MiB, so no request could be checked: give fewer crds".into());
    }
    let arena = Arena::default();
    let text = simdutf8::compat::from_utf8(payload).map_err(|error| error.to_string());
    let settings = text.and_then(|text| arena.read(text).map_err(|error| error.to_string()));
    let settings = settings.map_err(|cause| format!("the settings cannot be read as JSON: {cause}"))?;
    Settings::read_and_check(settings).map(drop).map_err(|error| text::printable(&error.to_string()))
}

/// Answers Kubewarden's `validate`, whose payload is `{request, settings}`.
pub fn validate(payload: &[u8], host: &dyn Host) -> Response {
    let arena = Arena::default();
    let (root, depth) = match skim(&arena, payload) {
        Ok(parsed) => parsed,
        Err(cause) => {
            return unchecked(
                &Write::from_request(Json::Null, Origin::Admission),
                &Settings::default(),
                Unreadable::NotJson(cause),
            );
        }
    };
    let write = Write::from_request(root.get("request"), Origin::Admission);
    let settings = match Settings::read(root.get("settings")) {
        Ok(settings) => settings,
        Err(error) => return with_bad_settings(&write, root.get("settings"), error),
    };
    let checked = if payload.len() > MAX_BYTES {
        Err(Unreadable::TooLarge)
    } else if depth > json::MAX_DEPTH {
        Err(Unreadable::TooDeep)
    } else {
        check(&arena, &write, &settings, crds_in(root.get("settings")), host)
    };
    checked.unwrap_or_else(|cause| unchecked(&write, &settings, cause))
}

fn check<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    settings: &Settings<'a>,
    given_crds: &'a [Json<'a>],
    host: &dyn Host,
) -> Result<Response, Unreadable> {
    write.check_shape()?;
    let host = Hosted(host);
    let review = Review::new(arena, write, settings, given_crds, &host);
    let report = evaluate::write(&review, None);
    let response = Response::new(write, report);
    if arena.met_unreadable() { Err(Unreadable::Value) } else { Ok(response) }
}

fn unchecked<'a>(write: &Write<'a>, settings: &Settings<'a>, cause: Unreadable) -> Response {
    let remedy = match cause {
        Unreadable::TooLarge | Unreadable::TooDeep => {
            "Split or flatten the object, or leave its kind out of the policy's rules."
        }
        _ => "Send an AdmissionRequest as the API server writes it.",
    };
    Response::new(write, evaluate::unchecked(write, settings, &cause.to_string(), remedy))
}

fn with_bad_settings<'a>(write: &Write<'a>, written: Json<'a>, error: SettingsError) -> Response {
    let (settings, cause) = (Settings::default(), format!("the settings are invalid: {error}"));
    let mut report = evaluate::unchecked(write, &settings, &cause, "Correct the policy's settings.");
    locked_field::report_unread(&mut report, write, written, &cause);
    Response::new(write, report)
}
