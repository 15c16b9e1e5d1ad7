//! Holds the shortcut to the full evaluation.

use write_guard_value::json::Arena;

use super::Shortcut;
use crate::cel::{Evaluator, OldSelf, Operands};
use crate::origin::Origin;
use crate::shape::Shape;

const SCHEMA: &str = r#"{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {
    "on": {"type": "boolean"}, "n": {"type": "integer"}, "ratio": {"type": "number"},
    "name": {"type": "string", "nullable": true}, "a-b": {"type": "string"},
    "wait": {"type": "string", "format": "duration"}, "port": {"x-kubernetes-int-or-string": true},
    "tags": {"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"},
    "labels": {"type": "object", "additionalProperties": {"type": "string", "nullable": true}},
    "parts": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}}}}"#;

const OBJECTS: [&str; 4] = [
    r#"{"on": true, "n": 1, "ratio": 1, "name": "a", "a-b": "ab", "wait": "60s", "port": 1, "tags": ["a", "b"],
        "labels": {"a": "b"}, "parts": [{"n": 1}, {"n": 2}]}"#,
    r#"{"on": false, "n": 9223372036854775807, "ratio": 0.5, "name": "é", "wait": "1m", "port": "a", "tags": [],
        "labels": {"a": null, "b": "b"}, "parts": [{}, {"n": 1}], "stray": 1}"#,
    r#"{"on": "true", "n": "1", "name": null, "tags": ["a", 1], "labels": [], "parts": {"n": 1}}"#,
    "{}",
];

#[rustfmt::skip]
const OPERANDS: [&str; 29] = [
    "true", "1", "'a'", "'1m'", "['a', 'b']", "[1, 'a']", "self", "self.on", "self.n", "self.ratio", "self.name",
    "self.a__dash__b", "self.wait", "self.port", "self.tags", "self.labels", "self.parts", "self.stray",
    "has(self.name)", "has(self.stray)", "has(self.labels.a)", "size(self.name)", "self.labels.size()", "self.tags[1]",
    "self.labels['a']", "self.parts[0].n", "self.parts.map(p, p.n)", "self.tags.filter(t, t != 'a')", "self.n + 1",
];

#[rustfmt::skip]
const FORMS: [&str; 18] = [
    "(A) == (B)", "(A) != (B)", "(A) < (B)", "(A) >= (B)", "(A) in (B)", "(A) && (B)", "(A) || (B)", "(A) ? (B) : false",
    "(A) - (B) == 0", "size((A) + (B)) > 2", "(A)[B] == 'b'", "(A).startsWith(B)", "(A).contains(B)", "(A).matches(B)",
    "(A).all(x, x == (B))", "(A).exists(x, x == (B))", "(A).exists_one(x, (B).exists(y, x == y))",
    "(A).all(self, self != (B))",
];

#[test]
fn whatever_the_shortcut_proves_is_true_in_the_full_evaluation() {
    let arena = Arena::default();
    let shape = Shape::of_schema(arena.read(SCHEMA).unwrap());
    let objects = OBJECTS.map(|object| arena.read(object).unwrap());
    let mut proofs = 0;
    for form in FORMS {
        for (left, right) in OPERANDS.iter().flat_map(|left| OPERANDS.map(|right| (left, right))) {
            let rule = form.replace('A', left).replace('B', right);
            for rule in [format!("!({rule})"), rule] {
                let mut evaluator = Evaluator::new(Origin::Forecast);
                for object in objects.into_iter().filter(|object| Shortcut::new(shape, *object).proves(&rule)) {
                    let operands = Operands::new(shape, Default::default(), object).unwrap();
                    let verdict = evaluator.compile(&rule).and_then(|rule| rule.holds(&operands, OldSelf::Plain));
                    assert_eq!(verdict, Ok(true), "{rule} of {object}");
                    proofs += 1;
                }
            }
        }
    }
    assert!(proofs > 1_500, "only {proofs} rules were proved");
}

#[test]
fn a_transition_and_an_unknown_function_are_left_to_the_full_evaluation() {
    let arena = Arena::default();
    let (shape, object) = (Shape::of_schema(arena.read(SCHEMA).unwrap()), arena.read(OBJECTS[0]).unwrap());
    Evaluator::new(Origin::Forecast);
    let proved = ["self.on", "self.on || oldSelf.on", "self.on || self.unheardOf()"];
    assert_eq!(proved.map(|rule| Shortcut::new(shape, object).proves(rule)), [true, false, false]);
}
