//! The words for an expression that does not compile, and the likeliest way to mend it.

use write_guard_value::text::{nearest, shorten};

use super::declared::unescaped;
use super::environment::{Environment, Purpose};
use super::library;
use super::types::{Contents, Type};
use crate::refusal::Refusal;

const MACROS: [&str; 8] = ["all", "exists", "exists_one", "filter", "map", "has", "optMap", "optFlatMap"];

fn near<'n>(name: &str, known: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    nearest(name, known, name.len().div_ceil(3).min(3)).map(|(_, near)| near)
}

fn listed(words: impl IntoIterator<Item = impl ToString>) -> String {
    shorten(&words.into_iter().take(40).map(|word| word.to_string()).collect::<Vec<_>>().join(", "), 200)
}

/// `position` is a line and a column, both counted from 1. `words` are the parser's.
pub(super) fn syntax(source: &str, (line, column): (isize, isize), words: &str) -> Refusal {
    let before = |position: isize| usize::try_from(position - 1).unwrap_or(0);
    let rest: String =
        source.lines().nth(before(line)).unwrap_or_default().chars().skip(before(column)).take(24).collect();
    let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let remedy = match word {
        "and" | "AND" => "Write && for and.",
        "or" | "OR" => "Write || for or.",
        "if" | "then" | "else" => "Write a choice as condition ? a : b.",
        _ if words.contains("has()") => "Give has() a field, as in has(self.name). For a key, write 'key' in self.",
        _ if words.contains("reserved") => "Use another name, because CEL reserves this one.",
        _ if words.contains("escape") => r"Double each backslash in a string, or write the string as r'...'.",
        _ if rest.starts_with('=') => "Compare with ==, !=, <= or >=.",
        _ if rest.starts_with(['&', '|']) => "Join conditions with && or ||.",
        _ if rest.starts_with('`') => "Write - in a field's name as __dash__, . as __dot__ and / as __slash__.",
        _ if rest.trim().is_empty() => "Complete the expression, and close each bracket and quote.",
        _ => "Mend the expression there, and check that each bracket and quote is closed.",
    };
    let place = if source.trim_end().contains('\n') {
        format!("line {line}, column {column}")
    } else {
        format!("column {column}")
    };
    Refusal::new(format!("it must be CEL, but does not parse at {place}: {}", shorten(words, 120)), remedy)
}

pub(super) fn unknown_name<'n>(
    name: &str,
    locals: impl Iterator<Item = &'n str>,
    environment: &Environment,
) -> Refusal {
    let variables = environment.variables.iter().map(|(name, _)| *name);
    let known: Vec<_> = variables.chain(locals).filter(|name| !name.contains(['@', '#', '.'])).collect();
    let has_field = |of: &Type| matches!(of, Type::Object(object) if object.selected(name).is_some());
    let owner = environment.variables.iter().find(|(_, of)| has_field(of));
    let is_admission = matches!(environment.purpose, Purpose::Admission | Purpose::Mutation);
    let remedy = match (name, owner, near(name, known.iter().copied().chain(["true", "false", "null"]))) {
        ("params", ..) if is_admission => "Set the policy's paramKind. A webhook has no params.".into(),
        ("variables", ..) if is_admission => {
            "Write the variable's expression out, as a match condition has none.".into()
        }
        ("authorizer", ..) if is_admission => "Ask the authorizer in a variable, and use that here.".into(),
        (_, Some((owner, _)), _) => format!("Write {owner}.{name}."),
        (_, _, Some(near)) => format!("Write {near}."),
        _ => "Start from one of those variables, or put a string in quotes.".into(),
    };
    Refusal::new(format!("{} is no variable; it may use {}", shorten(name, 63), listed(known)), remedy)
}

pub(super) fn unknown_type(name: &str, purpose: Purpose) -> Refusal {
    let remedy = match purpose {
        Purpose::Mutation => "Build JSONPatch, Object, or a part of one such as Object.spec.",
        _ => "Write a map, as in {'key': 'value'}. Only a mutation can build objects.",
    };
    Refusal::new(format!("{} is no type that can be built here", shorten(name, 63)), remedy)
}

/// `owner` is how the expression writes the value that has no such field.
pub(super) fn unknown_field(owner: Option<String>, whole: &Type, field: &str) -> Refusal {
    let (owner, field) = (shorten(owner.as_deref().unwrap_or("the value"), 80), shorten(field, 63));
    let fields = if let Type::Object(object) = whole { Some(&object.contents) } else { None };
    let Some(Contents::Fields(fields)) = fields else {
        let remedy = match whole {
            _ if !library::signatures(&field).is_empty() => format!("Call it: {field}()."),
            _ if field == "length" => "Call size().".into(),
            Type::List(_) => format!("Select it in each item, as in all(item, has(item.{field}))."),
            _ => format!("Remove .{field}, or move the expression to the object that has that field."),
        };
        return Refusal::new(format!("{owner} is {whole}, which has no field {field}"), remedy);
    };
    if fields.contains_key(&field) {
        let demand = format!("CEL cannot read {owner}.{field}, because its schema gives no type");
        return Refusal::new(demand, "Give a type to that field, and to its items or values.");
    }
    let known = || fields.iter().filter(|(_, field)| field.is_some()).map(|(name, _)| name.as_str());
    let escaped = known().find(|name| name.strip_prefix(&field).is_some_and(|rest| rest.starts_with("__")));
    let remedy = match escaped.or_else(|| near(&field, known())) {
        Some(near) if escaped.is_some() => format!("Write {} as {near}.", unescaped(near)),
        Some(near) => format!("Write {near} for {field}."),
        None if matches!(owner.as_str(), "self.metadata" | "oldSelf.metadata") => {
            "Leave it out: a rule sees only the metadata that is listed.".into()
        }
        None if owner == "variables" => "Define that variable before its use.".into(),
        None if ["request", "namespaceObject", "device"].iter().any(|fixed| owner.starts_with(fixed)) => {
            "Use one of those fields.".into()
        }
        None => "Use a field that is declared there, or declare this one.".into(),
    };
    let has = if known().next().is_some() { listed(known()) } else { "none".into() };
    Refusal::new(format!("{owner} has no field {field}; it has {has}"), remedy)
}

pub(super) fn unknown_function(name: &str) -> Refusal {
    let own = name.rsplit('.').next().unwrap_or(name);
    let remedy = match own {
        "len" | "length" | "count" | "isEmpty" => "Use size().".into(),
        "toLowerCase" | "toLower" | "lower" => "Use lowerAscii().".into(),
        "toUpperCase" | "toUpper" | "upper" => "Use upperAscii().".into(),
        "toString" | "str" => "Use string(value).".into(),
        "existsOne" => "Write exists_one.".into(),
        "any" | "some" => "Use exists(item, condition).".into(),
        "bind" => "Write the value out in each place, or use [value].all(name, condition).".into(),
        "escapeKey" if name == "jsonpatch.escapeKey" => "Call it in the mutation itself.".into(),
        "has" => "Write has(self.name) for a field, and 'key' in self for a key.".into(),
        _ if MACROS.contains(&own) => {
            format!("Give it a variable and an expression, as in list.{own}(item, item > 0).")
        }
        _ => match near(
            name,
            library::names().chain(MACROS).filter(|known| !known.contains(['@', '_']) || MACROS.contains(known)),
        ) {
            Some(near) => format!("Write {near}."),
            None => "Use a function of Kubernetes' CEL libraries.".into(),
        },
    };
    Refusal::new(format!("there is no function {} for these arguments", shorten(name, 63)), remedy)
}

/// What an older release has in the place of a function.
pub(super) fn instead_of(name: &str) -> String {
    match name {
        "includes" => "Write item in list.".into(),
        "first" | "last" => "Use an index, as in list[?0].".into(),
        "distinct" => "Use x-kubernetes-list-type, or list.all(a, list.exists_one(b, a == b)).".into(),
        "sort" | "sortBy" => "Use isSorted(), min(), max() or sets.equivalent().".into(),
        _ if name.ends_with("variables") => "Use one variable, and look the value up with it.".into(),
        _ => format!("Do without {name}, or upgrade the cluster first."),
    }
}

pub(super) fn operands(function: &str, given: &[Type], is_method: bool) -> Refusal {
    let shown = function.trim_matches(['_', '@']).replace('_', "");
    let signatures = library::signatures(function);
    let is_optional = |of: &Type| matches!(of, Type::Optional(_));
    let remedy = match (function, given) {
        ("value" | "hasValue" | "orValue" | "or", [plain, ..]) if !is_optional(plain) => {
            "Select the value with .? to get an optional. For oldSelf, set optionalOldSelf: true.".into()
        }
        _ if signatures.iter().all(|signature| signature.is_method != is_method) => match is_method {
            true => format!("Write {shown}(value)."),
            false => format!("Write value.{shown}(...)."),
        },
        _ if given.iter().any(is_optional) => {
            "Take the value out of the optional, with orValue(...) or value().".into()
        }
        ("_&&_" | "_||_" | "!_", _) => "Make each condition a bool, with a comparison or has().".into(),
        ("_?_:_", [condition, ..]) if *condition != Type::Bool => {
            "Make the condition a bool, with a comparison or has().".into()
        }
        ("_?_:_", _) => "Give both branches the same type.".into(),
        ("_==_" | "_!=_", [Type::Null, _] | [_, Type::Null]) => "Test for a field with has().".into(),
        ("_==_" | "_!=_", [a, b]) if a.to_string() == b.to_string() => {
            "Compare their fields, because the objects at two places in a schema have different types.".into()
        }
        ("_[_]" | "_[?_]" | "@in", [Type::Object(_), _] | [_, Type::Object(_)]) => {
            "Write an object's field after a dot, and test for it with has().".into()
        }
        ("contains", [Type::List(_) | Type::Map(..), _]) => "Write item in list, or key in map.".into(),
        ("_+_", [Type::String, _] | [_, Type::String]) => "Convert the other value with string().".into(),
        (_, [Type::Library(_), _]) if function.starts_with('_') => {
            "Use its methods, such as isLessThan() or compareTo().".into()
        }
        _ if function.starts_with('_') && !function.contains('[') => {
            "Give both sides one type, with int(), double(), string(), duration() or timestamp().".into()
        }
        _ => {
            let open = [Type::Library("A"), Type::Library("B")];
            let usable = signatures.iter().filter(|signature| signature.is_method == is_method);
            let taken = usable
                .map(|signature| format!("({})", listed(signature.parameters.iter().map(|wanted| wanted.with(&open)))));
            format!("Give it one of {}.", listed(taken))
        }
    };
    Refusal::new(format!("{shown} cannot be applied to ({})", listed(given)), remedy)
}

pub(super) fn range(name: Option<String>, found: &Type) -> Refusal {
    let remedy = match found {
        Type::Optional(_) => "Take the value out of the optional, with orValue([]).",
        _ => "Apply the macro to a list or a map, or test the value itself.",
    };
    let name = shorten(name.as_deref().unwrap_or("this value"), 80);
    Refusal::new(format!("a macro such as all needs a list or a map, and {name} is {found}"), remedy)
}

pub(super) fn result(found: &Type, allowed: &[Type]) -> Refusal {
    let wanted = allowed.first().unwrap_or(&Type::Dyn);
    let remedy = match (wanted, found) {
        (_, Type::Optional(_)) => "Take the value out of the optional, with orValue(...).",
        (Type::Bool, Type::Dyn) => "Compare it, as in (...) == true.",
        (Type::Bool, _) => "Make it a condition, such as a comparison.",
        (Type::String, _) => "Convert it with string(...).",
        (Type::List(_), _) => "Write a list such as [JSONPatch{op: 'add', path: '/spec/a', value: 1}].",
        _ => "Write an object such as Object{spec: Object.spec{a: 1}}.",
    };
    Refusal::new(format!("its result must have the type {wanted}, and has {found}"), remedy)
}
