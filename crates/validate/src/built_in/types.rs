//! Finds the values that the server cannot decode into their field's Go type.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use write_guard_server::formats::{is_quantity, parse_rfc3339};
use write_guard_server::shape::{Shape, Type};
use write_guard_server::validation::{Expected, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Path;

const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

/// Decodes base64 as Go does, which skips line breaks.
pub(super) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    GO_BASE64.decode(text.replace(['\n', '\r'], "")).ok()
}

pub(super) fn unless_decodable<'a>(path: &Path<'a>, shape: Shape<'a>, value: Json<'a>) -> Option<Violation<'a>> {
    let is_small = |number: i64| i32::try_from(number).is_ok();
    let expected = match (shape.value_type(), value.read()) {
        (Type::Any, _)
        | (_, Json::Null)
        | (Type::Bool, Json::Bool(_))
        | (Type::Int64 | Type::Number | Type::Quantity, Json::Int(_))
        | (Type::Number | Type::Quantity, Json::Float(_))
        | (Type::Text | Type::IntOrText, Json::Text(_))
        | (Type::List, Json::List(_))
        | (Type::Map | Type::Struct, Json::Map(_)) => return None,
        (Type::Int32 | Type::IntOrText, Json::Int(number)) if is_small(number) => return None,
        (Type::Quantity, Json::Text(text)) if is_quantity(text.trim_matches(' ')) => return None,
        (Type::Bytes, Json::Text(text)) if decode_base64(text).is_some() => return None,
        (Type::Bytes, Json::List(bytes))
            if bytes.iter().all(|byte| matches!(byte, Json::Null | Json::Int(0..=255))) =>
        {
            return None;
        }
        (Type::Time, Json::Text(text)) if parse_rfc3339(text).is_some() => return None,
        (Type::MicroTime, Json::Text(text)) if parse_rfc3339(text).is_some() && has_microseconds(text) => return None,
        (Type::Bool, _) => Expected::Bool,
        (Type::Int32, Json::Int(_)) => Expected::Int32,
        (Type::Int32 | Type::Int64, _) => Expected::Integer,
        (Type::Number, _) => Expected::Number,
        (Type::Text, _) => Expected::Text,
        (Type::Bytes, _) => Expected::Base64,
        (Type::IntOrText, _) => Expected::Int32OrText,
        (Type::Quantity, _) => Expected::Quantity,
        (Type::Time, _) => Expected::Time,
        (Type::MicroTime, _) => Expected::MicroTime,
        (Type::List, _) => Expected::List,
        (Type::Map | Type::Struct, _) => Expected::Map,
    };
    Some(Violation::mistyped(path, value, expected))
}

fn has_microseconds(time: &str) -> bool {
    time.bytes().skip(20).take_while(u8::is_ascii_digit).count() == 6
}
