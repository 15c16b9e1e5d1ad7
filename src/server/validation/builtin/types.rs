//! What the server cannot decode into a field's Go type.

use base64::Engine as _;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use crate::server::formats::{is_quantity, parse_rfc3339};
use crate::server::shape::{Shape, Type};
use crate::server::validation::violation::Violation;
use crate::value::json::Json;
use crate::value::path::Path;

const GO_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub(super) fn unless_decodable<'a>(path: &Path<'a>, shape: Shape<'a>, value: Json<'a>) -> Option<Violation<'a>> {
    let is_small = |number: i64| i32::try_from(number).is_ok();
    let wanted = match (shape.value_type(), value.read()) {
        (Type::Any, _)
        | (_, Json::Null)
        | (Type::Bool, Json::Bool(_))
        | (Type::Int64 | Type::Number | Type::Quantity, Json::Int(_))
        | (Type::Number | Type::Quantity, Json::Float(_))
        | (Type::Text | Type::IntOrText, Json::Text(_))
        | (Type::List | Type::Bytes, Json::List(_))
        | (Type::Map | Type::Struct, Json::Map(_)) => return None,
        (Type::Int32 | Type::IntOrText, Json::Int(number)) if is_small(number) => return None,
        (Type::Quantity, Json::Text(text)) if is_quantity(text.trim_matches(' ')) => return None,
        (Type::Bytes, Json::Text(text)) if GO_BASE64.decode(text.replace(['\n', '\r'], "")).is_ok() => return None,
        (Type::Time, Json::Text(text)) if parse_rfc3339(text).is_some() => return None,
        (Type::MicroTime, Json::Text(text)) if parse_rfc3339(text).is_some() && has_microseconds(text) => return None,
        (Type::Bool, _) => "true or false",
        (Type::Int32, Json::Int(_)) => "a whole number of 32 bits",
        (Type::Int32 | Type::Int64, _) => "a whole number",
        (Type::Number, _) => "a number",
        (Type::Text, _) => "a string",
        (Type::Bytes, _) => "a string in base64",
        (Type::IntOrText, _) => "a whole number of 32 bits or a string",
        (Type::Quantity, _) => "a quantity such as 500m, 2 or 1Gi",
        (Type::Time, _) => "a time such as 2030-01-31T12:00:00Z",
        (Type::MicroTime, _) => "a time such as 2030-01-31T12:00:00.000000Z",
        (Type::List, _) => "a list",
        (Type::Map | Type::Struct, _) => "a map",
    };
    Some(Violation::mistyped(path, value, wanted))
}

fn has_microseconds(time: &str) -> bool {
    time.bytes().skip(20).take_while(u8::is_ascii_digit).count() == 6
}
