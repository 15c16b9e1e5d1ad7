//! Writes the CEL that tells whether a write changes what a pattern matches.
//!
//! It may be true of a write that changes nothing there, such as one that reorders a list. It is never false of a write
//! in which [`Pattern::changed`] finds a change.

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::{Shape, Type};
use write_guard_value::pattern::{ITEM_KEYS, Pattern, Token, is_literal};

use super::cel::{self, all, any, member, or_empty};

const OBJECTS: [&str; 2] = ["oldObject", "object"];

/// The test for a pattern in an object of this shape. On a create it tells whether the object has a value there.
pub fn at(pattern: &Pattern<'_>, root: Shape<'_>) -> String {
    let objects = OBJECTS.map(String::from);
    let Some((&first, rest)) = pattern.0.split_first() else { return cel::TRUE.into() };
    let in_metadata = || {
        let (&token, rest) = rest.split_first().unwrap_or((&Token::Any, &[]));
        let metadata = objects.clone().map(|object| member(&object, "metadata"));
        // Every write changes some of the metadata that the server keeps.
        in_members(&metadata, token, rest, root.member("metadata").unwrap_or_default(), &SERVER_METADATA)
    };
    let elsewhere = in_members(&objects, first, rest, root, &["metadata"]);
    any([elsewhere].into_iter().chain(first.selects("metadata").then(in_metadata)))
}

/// What the schema promises about a value. A value that may be anything needs a guard before each step.
fn known_type(shape: Shape<'_>) -> Type {
    if shape.is_resource() { Type::Struct } else { shape.value_type() }
}

/// The key, if a token selects exactly one member. One with a backslash may be written as messages print it.
fn plain_key(token: Token<'_>) -> Option<&str> {
    if let Token::Key(key) = token { Some(key).filter(|key| is_literal(key)) } else { None }
}

/// Tests whether a token selects the key in a variable.
fn selects(token: Token<'_>, variable: &str) -> String {
    match token {
        Token::Key(glob) if !glob.contains('\\') => cel::is_listed(variable, &[glob]),
        _ => cel::TRUE.into(),
    }
}

/// `values` are the old and the new value, as optionals.
fn differ(values: &[String; 2], tokens: &[Token<'_>], shape: Shape<'_>) -> String {
    let in_parts = || values.clone().map(|value| projected(&value, tokens, shape)).join(" != ");
    match (tokens.split_first(), known_type(shape)) {
        (Some((&token, rest)), Type::Struct | Type::Map) => in_members(values, token, rest, shape, &[]),
        // The server limits the cost of a condition, and comparing a whole list costs far less than a loop over it.
        (Some(_), Type::List) => all([values.join(" != "), in_parts()]),
        _ => in_parts(),
    }
}

/// Compares the members that a token selects in two maps, apart from the `ignored` ones.
fn in_members(maps: &[String; 2], token: Token<'_>, rest: &[Token<'_>], shape: Shape<'_>, ignored: &[&str]) -> String {
    if let Some(key) = plain_key(token) {
        let values = maps.clone().map(|map| member(&map, key));
        return any((!ignored.contains(&key)).then(|| differ(&values, rest, shape.member(key).unwrap_or_default())));
    }
    // The order of a map's keys is not fixed, so it cannot be turned into a list to compare.
    let key = format!("k{}", rest.len());
    let values = shape.member("").filter(|_| known_type(shape) == Type::Map).unwrap_or_default();
    let test = all([
        selects(token, &key),
        if ignored.is_empty() { cel::TRUE.into() } else { cel::not(&cel::is_listed(&key, ignored)) },
        differ(&maps.clone().map(|map| format!("{map}[?{key}]")), rest, values),
    ]);
    // The objects themselves are no optionals, but may be null.
    let [old, new] =
        maps.clone().map(|map| if OBJECTS.contains(&map.as_str()) { format!("optional.of({map})") } else { map });
    format!("[{old}, {new}].exists(m, {}.exists({key}, {test}))", or_empty("m", "{}"))
}

/// Reduces an optional value to the parts that the tokens lead to, or to more where that cannot be done safely.
fn projected(value: &str, tokens: &[Token<'_>], shape: Shape<'_>) -> String {
    let Some((&token, rest)) = tokens.split_first() else { return value.into() };
    match (known_type(shape), plain_key(token)) {
        (Type::Struct | Type::Map, Some(key)) => {
            projected(&member(value, key), rest, shape.member(key).unwrap_or_default())
        }
        (Type::List, _) => projected_items(value, token, rest, shape),
        // Selecting a key in a list is an error, so a list is carried along whole.
        (Type::Any, Some(key)) => {
            let step = format!("{value}.optFlatMap(v, type(v) == list ? optional.of(v) : {})", member("v", key));
            projected(&step, rest, Shape::default())
        }
        _ => value.into(),
    }
}

fn projected_items(list: &str, token: Token<'_>, rest: &[Token<'_>], shape: Shape<'_>) -> String {
    let (item, items) = (format!("i{}", rest.len()), shape.items());
    let is_text = |shape: Shape<'_>| shape.value_type() == Type::Text && !shape.keyword("nullable").is_true();
    let declared: Vec<_> = ITEM_KEYS.into_iter().filter(|key| items.member(key).is_some()).collect();
    let has_text_keys = !items.keeps_unknown() && declared.iter().all(|key| items.member(key).is_some_and(is_text));
    let (filter, keys) = match (token, known_type(items)) {
        (Token::Index(index), _) => {
            return projected(&format!("{}[?{index}]", or_empty(list, "[]")), rest, items);
        }
        (Token::Any, Type::Struct | Type::Map) if !rest.is_empty() => (cel::TRUE.into(), shape.list_keys()),
        (Token::Key(_), Type::Text) if is_text(items) => (selects(token, &item), Vec::new()),
        (Token::Key(_), Type::Struct) if has_text_keys && !declared.is_empty() => {
            (any(declared.iter().map(|key| selects(token, &format!("{}.orValue('')", member(&item, key))))), declared)
        }
        _ => return list.into(),
    };
    let list = or_empty(list, "[]");
    let selected = if filter == cel::TRUE { list } else { format!("{list}.filter({item}, {filter})") };
    if rest.is_empty() {
        return selected;
    }
    // The keys decide which items are paired, so they are compared too.
    let inside = projected(&format!("optional.of({item})"), rest, items);
    let parts: Vec<_> =
        keys.iter().map(|key| member(&item, key)).chain([inside]).map(|part| format!("dyn({part})")).collect();
    format!("{selected}.map({item}, [{}])", parts.join(", "))
}
