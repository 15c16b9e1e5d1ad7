//! Checks what the server can tell from literals alone: mixed lists, patterns, conversions and format strings.

use write_guard_server::formats::{parse_go_duration, parse_rfc3339};
use write_guard_value::text::shorten;

use super::tree::{Element, Id, Node, Tree};
use super::types::Type;
use crate::go_regexp;
use crate::refusal::Refusal;

type Types<'t> = &'t dyn Fn(Id) -> Type;

pub(super) fn check(tree: &Tree, type_of: Types<'_>) -> Result<(), Refusal> {
    let held = |element: &Element| match type_of(element.value) {
        Type::Optional(value) if element.is_optional => Type::clone(&value),
        other => other,
    };
    for node in &tree.nodes {
        match node {
            Node::List { items, may_mix: false } => alike("items of a list", items.iter().map(held))?,
            Node::Map { entries, may_mix: false } => {
                alike("keys of a map", entries.iter().map(|(key, _)| type_of(*key)))?;
                alike("values of a map", entries.iter().map(|(_, value)| held(value)))?;
            }
            Node::Call { function, operands, is_method } => match (function.as_str(), operands.as_slice()) {
                ("matches" | "find" | "findAll", [text, pattern, ..]) => {
                    // Written as a function, `matches` has its first argument compiled too.
                    let patterns = [Some(pattern), (!is_method).then_some(text)].into_iter().flatten();
                    patterns.filter_map(|id| tree.text(*id)).try_for_each(|pattern| compiles(function, pattern))?;
                }
                ("format", &[template, values]) => {
                    if let (Some(template), Node::List { items, .. }) = (tree.text(template), tree.node(values)) {
                        format(template, items.iter().map(|item| type_of(item.value)).collect())?;
                    }
                }
                (_, &[operand]) if !is_method => conversion(tree, function, operand)?,
                _ => {}
            },
            _ => {}
        }
    }
    Ok(())
}

fn alike(what: &str, mut types: impl Iterator<Item = Type>) -> Result<(), Refusal> {
    let Some(first) = types.next() else { return Ok(()) };
    let Some(other) = types.find(|other| *other != first) else { return Ok(()) };
    let demand = format!("the {what} must have one type, and these have {first} and {other}");
    Err(Refusal::new(demand, "Convert them to one type, or wrap each in dyn()."))
}

fn compiles(function: &str, pattern: &str) -> Result<(), Refusal> {
    go_regexp::check(pattern).map_err(|refusal| {
        let subject = format!("the pattern of {function}");
        Refusal { demand: refusal.demand.replacen("it", &subject, 1), ..refusal }
    })
}

fn conversion(tree: &Tree, function: &str, operand: Id) -> Result<(), Refusal> {
    const BOOLEANS: [&str; 12] = ["1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"];
    let example = match (function, tree.text(operand), tree.int(operand)) {
        ("duration", Some(text), _) if parse_go_duration(text).is_none() => "'1h30m', with no unit above h",
        ("duration", _, Some(_)) => "'90s'",
        ("timestamp", Some(text), _) if parse_rfc3339(text).is_none() => "'2030-01-31T12:00:00Z'",
        ("int", Some(text), _) if text.parse::<i64>().is_err() => "'12'",
        ("uint", Some(text), _) if text.parse::<u64>().is_err() => "'12'",
        ("uint", _, Some(..0)) => "12",
        // Go also reads hexadecimal fractions.
        ("double", Some(text), _) if text.parse::<f64>().is_err() && !text.contains(['x', 'X']) => "'1.5'",
        ("bool", Some(text), _) if !BOOLEANS.contains(&text) => "'true'",
        _ => return Ok(()),
    };
    let demand = format!("{function}() cannot convert the literal that it is given");
    Err(Refusal::new(demand, format!("Give it a value such as {example}.")))
}

fn format(template: &str, values: Vec<Type>) -> Result<(), Refusal> {
    use Type::{Bool, Bytes, Double, Int, Library, Object, Optional, Patch, String, Uint};
    let miscounted = || {
        let demand = format!("format must have one value for each % in '{}'", shorten(template, 60));
        Refusal::new(demand, "Add or remove values, and write %% for a plain %.")
    };
    let (mut values, mut rest) = (values.into_iter(), template.chars().peekable());
    while rest.any(|c| c == '%') {
        if rest.next_if_eq(&'%').is_some() {
            continue;
        }
        let value = values.next().ok_or_else(miscounted)?;
        if rest.next_if_eq(&'.').is_some() {
            while rest.next_if(char::is_ascii_digit).is_some() {}
        }
        let verb = rest.next().unwrap_or(' ');
        let fits = match verb {
            's' => !matches!(value, Library(_) | Object(_) | Optional(_) | Patch(_)),
            'd' | 'o' => matches!(value, Int | Uint),
            'f' | 'e' => matches!(value, Double | String),
            'b' => matches!(value, Int | Uint | Bool),
            'x' | 'X' => matches!(value, Int | Uint | String | Bytes),
            _ => return Err(Refusal::new(format!("format has no %{verb}"), "Use %s, %d, %f, %e, %b, %x or %o.")),
        };
        if !fits && !value.is_dynamic() {
            let remedy = "Use %d for an int, %f for a double, and %s for a string, a bool, a list or a map.";
            return Err(Refusal::new(format!("format cannot print {value} with %{verb}"), remedy));
        }
    }
    if values.next().is_some() { Err(miscounted()) } else { Ok(()) }
}
