//! From the engine's bytes to its answer. Whatever goes wrong here ends in `not-checked`, never in an error.

use crate::kubewarden::response::Response;
use crate::review::context::{Host, Review};
use crate::review::findings::{Detail, Report};
use crate::review::rules::locked_field;
use crate::review::settings::{Settings, SettingsError};
use crate::server::write::{Envelope, Operation, RequestError, Write};
use crate::value::json::{self, Arena, Json};
use crate::value::text;

/// The largest payload, and the largest CRD from the cluster, that is checked.
pub(crate) const MAX_BYTES: usize = 8 << 20;

#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("the request is not JSON: {0}")]
    NotJson(String),
    #[error("the request is larger than 8 MiB")]
    TooLarge,
    #[error("the request nests deeper than {} levels", json::MAX_DEPTH)]
    TooDeep,
    #[error("the request holds a number or string that cannot be read")]
    Value,
    #[error(transparent)]
    Request(#[from] RequestError),
    #[error("the settings are invalid: {0}")]
    Settings(SettingsError),
}

fn parse<'a>(arena: &'a Arena, payload: &'a [u8]) -> Result<(&'a str, Json<'a>), String> {
    let text = std::str::from_utf8(payload).map_err(|error| error.to_string())?;
    Ok((text, arena.parse(text, Envelope::Payload).map_err(|error| error.to_string())?))
}

/// Answers Kubewarden's `validate_settings`.
pub fn validate_settings(payload: &[u8]) -> Result<(), String> {
    if payload.len() > MAX_BYTES {
        return Err("the settings are larger than 8 MiB, so no request could be checked: give fewer crds".into());
    }
    let arena = Arena::default();
    let text = std::str::from_utf8(payload).map_err(|error| error.to_string());
    let settings = text.and_then(|text| arena.read(text).map_err(|error| error.to_string()));
    let settings = settings.map_err(|cause| format!("the settings cannot be read as JSON: {cause}"))?;
    Settings::read(settings)
        .and_then(|settings| settings.check_crds())
        .map_err(|error| text::printable(&error.to_string()))
}

/// Answers Kubewarden's `validate`, whose payload is `{request, settings}`.
pub fn validate(payload: &[u8], host: &dyn Host) -> Response {
    let arena = Arena::default();
    let (text, root) = match parse(&arena, payload) {
        Ok(parsed) => parsed,
        Err(cause) => {
            return unchecked(
                &Write::from_request(Json::Null),
                &Settings::default(),
                Unreadable::NotJson(cause),
                false,
            );
        }
    };
    let write = Write::from_request(root.get("request"));
    let settings = match Settings::read(root.get("settings")) {
        Ok(settings) => settings,
        Err(error) => {
            let may_be_locked = write.operation == Operation::Update && !root.at("settings.locks").is_zero();
            return unchecked(&write, &Settings::default(), Unreadable::Settings(error), may_be_locked);
        }
    };
    let checked = if payload.len() > MAX_BYTES {
        Err(Unreadable::TooLarge)
    } else if json::is_too_deep(text) {
        Err(Unreadable::TooDeep)
    } else {
        check(&arena, &write, &settings, host)
    };
    checked.unwrap_or_else(|cause| unchecked(&write, &settings, cause, locked_field::may_cover(&write, &settings)))
}

fn check<'a>(
    arena: &'a Arena,
    write: &Write<'a>,
    settings: &Settings<'a>,
    host: &dyn Host,
) -> Result<Response, Unreadable> {
    write.check_shape()?;
    let report = Review::new(arena, write, settings, host).run(Detail::ADMISSION);
    let response = Response::new(write, report);
    if arena.met_unreadable() { Err(Unreadable::Value) } else { Ok(response) }
}

fn unchecked<'a>(write: &Write<'a>, settings: &Settings<'a>, cause: Unreadable, may_be_locked: bool) -> Response {
    let remedy = match cause {
        Unreadable::TooLarge | Unreadable::TooDeep => {
            "Split or flatten the object, or leave its kind out of the policy's rules."
        }
        Unreadable::Settings(_) => "Correct the policy's settings.",
        _ => "Send an AdmissionRequest as the API server writes it.",
    };
    let mut report = Report::new(settings, write, write.target_kind(), Detail::ADMISSION);
    report.not_checked(&Default::default(), || (format!("no rule ran: {cause}"), remedy.into()));
    if may_be_locked {
        locked_field::report_unchecked(&mut report, &Default::default(), &cause.to_string());
    }
    Response::new(write, report)
}
