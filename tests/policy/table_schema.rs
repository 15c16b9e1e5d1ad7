//! Holds the table of built-in kinds against their shapes.

use write_guard_server::kinds;
use write_guard_server::shape::{self, Shape, Type};
use write_guard_value::glob;
use write_guard_value::pattern::{Pattern, Token};

fn leads_somewhere(shape: Shape<'_>, tokens: &[Token<'_>]) -> bool {
    let Some((token, rest)) = tokens.split_first() else { return true };
    match (shape.value_type(), token) {
        (Type::Struct, Token::Key(key)) => {
            shape.fields().any(|(name, field)| glob::matches(key, name) && leads_somewhere(field, rest))
        }
        (Type::Map, Token::Key(_) | Token::Any) => leads_somewhere(shape.member("").unwrap(), rest),
        (Type::List, Token::Index(_) | Token::Any) => leads_somewhere(shape.items(), rest),
        _ => false,
    }
}

#[test]
fn every_path_of_the_table_is_in_its_kinds_shape() {
    let mut unknown = Vec::new();
    for kind in kinds::kinds() {
        for path in kind.paths() {
            let tokens = Pattern::parse(&path).expect(&path).0;
            if !shape::versions_of(kind.group, kind.name).any(|version| leads_somewhere(version.shape(), &tokens)) {
                unknown.push(format!("{}: {path}", kind.name));
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn every_kind_with_a_status_has_its_endpoints() {
    for kind in kinds::kinds() {
        let has_status =
            shape::versions_of(kind.group, kind.name).any(|version| version.shape().member("status").is_some());
        assert_eq!(kind.describe().contains("Through /status"), has_status, "{}", kind.name);
    }
}

#[test]
fn no_built_in_kind_is_taken_for_a_custom_one() {
    let custom = shape::resources().filter(|resource| !kinds::is_builtin_group(resource.group));
    assert_eq!(custom.map(|resource| resource.kind).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn descriptions_spell_every_field_out() {
    let pages = kinds::kinds()
        .map(kinds::Kind::describe)
        .chain([kinds::Kind::describe_shared(kinds::kinds())])
        .collect::<String>();
    assert!(pages.contains("`status.attachError.errorCode`, `status.detachError.errorCode`"));
    // `[*]` is any item, and a key in quotes is the user's.
    let has_glob = |path: &&str| path.is_empty() || path.split('"').next().unwrap().replace("[*]", "").contains('*');
    assert_eq!(pages.split('`').skip(1).step_by(2).filter(has_glob).collect::<Vec<_>>(), [""; 0]);
}
