//! Checks the entries of `x-kubernetes-validations`.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::costs::Costs;
use super::field_path::{self, Brackets};
use super::node::{Finding, Node, Sort};
use crate::cel::{self, Checked, Declared, Environment, Type};

pub(super) const VALIDATIONS: &str = "x-kubernetes-validations";
const REASONS: [&str; 4] = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

pub(super) struct Rules<'a> {
    stored_crd: Json<'a>,
    stored_expressions: OnceCell<FxHashSet<&'a str>>,
    pub costs: Costs<'a>,
}

pub(super) fn is_about_rules(found: &Finding<'_>) -> bool {
    found.violation.path.0.iter().rev().take(3).any(|step| *step == Step::Key(VALIDATIONS))
}

fn each_rule<'a>(node: &mut Node<'_, 'a>, mut check: impl FnMut(&mut Node<'_, 'a>)) {
    for (index, rule) in node.get(VALIDATIONS).items().iter().enumerate() {
        node.within(&[Step::Key(VALIDATIONS), Step::Index(index)], *rule, &mut check);
    }
}

/// Checks all but the expressions.
pub(super) fn check_fields(node: &mut Node<'_, '_>) {
    let schema = node.value;
    let has_lines = |text: &str| text.trim().contains(['\n', '\r']);
    each_rule(node, |rule| {
        let [source, message, field] = ["rule", "message", "fieldPath"].map(|key| rule.get(key).text());
        if source.trim().is_empty() {
            rule.refuse(&["rule"], "it is required", "Write a CEL expression, or remove this entry.");
        } else if has_lines(message) {
            rule.refuse(&["message"], "it must be one line", "Join its lines, as >- does in YAML.");
        } else if has_lines(source) && message.is_empty() {
            rule.refuse(&["message"], "it is required for a rule of several lines", "Add a message.");
        }
        for key in ["message", "messageExpression"] {
            if rule.has(key) && rule.get(key).as_text().is_some_and(|text| text.trim().is_empty()) {
                rule.refuse(&[key], "it must not be blank", "Fill it in, or remove it.");
            }
        }
        rule.among("reason", &REASONS);
        if !field.is_empty()
            && let Err(refusal) = field_path::follow(field, schema, Brackets::Allowed)
        {
            rule.report(Sort::Plain, refusal.at(&rule.path_to(&["fieldPath"]), rule.get("fieldPath")));
        }
    });
}

pub(super) fn refuse_untyped(node: &mut Node<'_, '_>) {
    let demand = "rules need a type for their value, for its items, and for each level up to the outermost rule";
    let violation = Violation::new(Cause::Value, &node.path_to(&[VALIDATIONS]), Json::Null, demand);
    node.report(Sort::Plain, violation.advising("Give each of those a type, such as object."));
}

impl<'a> Rules<'a> {
    pub fn new(stored_crd: Json<'a>, costs: Costs<'a>) -> Self {
        Self { stored_crd, stored_expressions: OnceCell::new(), costs }
    }

    pub fn compile(&mut self, node: &mut Node<'_, 'a>, own: &Rc<Declared>, is_uncorrelated: bool) {
        let node_depth = node.path.0.len();
        each_rule(node, |rule| {
            let environment = Environment::of_rule(own.cel_type(), rule.get("optionalOldSelf").is_true());
            let checked = self.expression(rule, "rule", &environment, own);
            self.expression(rule, "messageExpression", &environment, own);
            match checked.map(|checked| checked.mentions("oldSelf")) {
                Some(true) if is_uncorrelated => {
                    let demand = "it may not use oldSelf within a list without keys";
                    let violation = Violation::new(Cause::Value, &rule.path_to(&["rule"]), rule.get("rule"), demand)
                        .advising("Make the list a map list, or move the rule to the list.");
                    rule.found.push(Finding { violation, sort: Sort::Breaking, node_depth });
                }
                Some(false) if rule.get("optionalOldSelf").is_set() => {
                    rule.refuse(&["optionalOldSelf"], "it is allowed only if the rule uses oldSelf", "Remove it.");
                }
                _ => {}
            }
        });
    }

    fn expression(
        &mut self,
        rule: &mut Node<'_, 'a>,
        key: &'static str,
        environment: &Environment,
        own: &Declared,
    ) -> Option<Checked> {
        let source = Some(rule.get(key).text()).filter(|source| !source.trim().is_empty())?;
        let result = if key == "rule" { Type::Bool } else { Type::String };
        let compiled = cel::compile(source, environment).and_then(|checked| checked.giving(&[result]));
        let refusal = match &compiled {
            Ok(checked) => checked.too_new(false).and_then(|_| checked.too_new(self.is_stored(source))),
            Err(refusal) => Some(refusal.clone()),
        };
        if let Some(refusal) = refusal {
            rule.report(Sort::Plain, refusal.at(&rule.path_to(&[key]), rule.get(key)));
        }
        compiled.ok().inspect(|checked| self.costs.add(rule, key, checked, own))
    }

    fn is_stored(&self, source: &str) -> bool {
        let all = self.stored_expressions.get_or_init(|| {
            let (mut all, mut pending) = (FxHashSet::default(), vec![self.stored_crd.at("spec.versions")]);
            while let Some(value) = pending.pop() {
                let rules = value.get(VALIDATIONS).items();
                all.extend(rules.iter().flat_map(|rule| ["rule", "messageExpression"].map(|key| rule.get(key).text())));
                pending.extend(value.items().iter().chain(value.members().iter().map(|(_, member)| member)));
            }
            all
        });
        all.contains(source)
    }
}
