//! The label selector with which an ApplicationSet filters what a generator gives.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fields::Fields;

pub fn selects(selector: &Value, labels: &BTreeMap<String, String>) -> bool {
    let mut pairs = selector.at("matchLabels").as_object().into_iter().flatten();
    let holds = |expression: &Value| {
        let label = labels.get(expression.text("key"));
        let is_listed = label.is_some_and(|label| expression.texts("values").contains(&label.as_str()));
        match expression.text("operator") {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            _ => label.is_none(),
        }
    };
    pairs.all(|(key, wanted)| labels.get(key).map(String::as_str) == wanted.as_str())
        && selector.items("matchExpressions").iter().all(holds)
}
