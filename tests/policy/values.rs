//! Reading JSON lazily, and fitting words into a line.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use write_guard_value::abridge;
use write_guard_value::bytes::same_bytes;
use write_guard_value::json::{Arena, Json};

use crate::support::Case;

/// Strings full of what the index looks for, of lengths that put it on every edge of a block.
fn tricky_json() -> impl Strategy<Value = Value> {
    let text = || r#"[a\\"{}\[\]é\n]{0,70}"#;
    let leaves = prop_oneof![
        text().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        Just(json!(null)),
        Just(json!(0.5))
    ];
    leaves.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn depth(value: Json<'_>) -> usize {
    let parts = value.items().iter().copied().chain(value.members().iter().map(|member| member.1));
    usize::from(value.is_list() || value.is_map()) + parts.map(depth).max().unwrap_or(0)
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn skimming_gives_what_parsing_does(value in tricky_json(), is_pretty in any::<bool>()) {
        let (arena, value) = (Arena::default(), json!({"a": value}));
        let text = if is_pretty { format!(" {value:#}\n") } else { value.to_string() };
        let (skimmed, parsed) = (arena.skim(&text).unwrap(), arena.read(&text).unwrap());
        prop_assert!(skimmed.root == parsed);
        prop_assert_eq!(skimmed.depth, depth(parsed));
    }

    #[test]
    fn texts_that_differ_in_any_one_byte_are_not_the_same(text in "[a-y]{1,70}", at in any::<prop::sample::Index>()) {
        let (at, mut other) = (at.index(text.len()), text.clone());
        prop_assert!(same_bytes(&text, &other) && !same_bytes(&text, &other[1..]));
        other.replace_range(at..=at, "z");
        prop_assert!(!same_bytes(&text, &other));
    }

    #[test]
    fn a_text_cut_short_is_an_error(value in tricky_json(), end in any::<prop::sample::Index>()) {
        let text = json!({"a": value}).to_string();
        let text = &text[..text.floor_char_boundary(end.index(text.len()))];
        prop_assert!(Arena::default().skim(text).is_err());
    }

    #[test]
    fn a_long_warning_keeps_the_fields_name_and_whole_sentences(steps in prop::collection::vec("[a-z]{1,40}", 0..12), name in "[a-z]{3,60}") {
        let path = format!("/spec/{}{name}", steps.iter().map(|step| format!("{step}/")).collect::<String>());
        let case = Case::update("apps/StatefulSet", "", &format!("{path}: a long value that will not fit"))
            .settings(&format!("locks: [{{paths: [spec], message: '{}'}}]", "Ask the storage team first. ".repeat(8)));
        let warning = case.run().warnings.remove(0);
        let (problem, remedy) = warning.split_once(". Ask").unwrap();
        prop_assert!(warning.len() <= 256 && problem.contains("a lock forbids changing "), "{}", warning);
        let problem = problem.trim_end_matches(r#" (unset -> "a long value that will not fit")"#);
        prop_assert!(problem.ends_with(&format!(".{name}")), "{}", warning);
        prop_assert!(remedy.ends_with("the storage team first.") && !remedy.contains("..."), "{}", warning);
    }
}

#[test]
fn a_path_loses_its_outer_steps_first() {
    let clause =
        r#"it will refuse spec.jobTemplate.spec.template.containers[0].labels["a.b/c"] ("x) y" -> "z"), as (a) says"#;
    let shortened = r#"it will refuse ...containers[0].labels["a.b/c"] ("x) y" -> "z"), as (a) says"#;
    assert_eq!(abridge::with_shorter_paths(clause, 80).as_deref(), Some(shortened));
    assert_eq!(abridge::with_shorter_paths(clause, 60), None);
    let through_list = "spec.aListWithAVeryLongName[*].template.spec.hostname is lost";
    assert_eq!(abridge::with_shorter_paths(through_list, 50).as_deref(), Some("...template.spec.hostname is lost"));
    assert_eq!(abridge::without_values(shortened), r#"it will refuse ...containers[0].labels["a.b/c"], as (a) says"#);
    assert_eq!(abridge::sentences("Keep it, or delete it. Then wait.", 25), "Keep it, or delete it.");
    assert_eq!(abridge::sentences("Keep it, or delete it. Then wait.", 15), "");
}

#[test]
fn a_secrets_type_is_shown() {
    let warning = Case::update("/Secret", "type: Opaque", "/type: kubernetes.io/tls").run().warnings.remove(0);
    assert!(warning.contains(r#"("Opaque" -> "kubernetes.io/tls")"#), "{warning}");
}
