//! Compares `check` with a real API server on CRDs, and on the CEL in admission policies and device selectors.

use anyhow::{Context, Result, bail, ensure};
use e2e_tests::cluster::{CRDS, Cluster, JSON, Reply};
use e2e_tests::differential::{Tally, Verdict, collection, documents, mutants, verdicts};
use e2e_tests::near_misses::Editor;
use e2e_tests::{in_project, read_value};
use fastrand::Rng;
use serde_json::{Value, json};

const MOST_COST: u64 = 10_000_000;

fn data(name: &str) -> Result<Value> {
    read_value(&in_project(&format!("test_data/schemas/crds/{name}.yaml")))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn lines(text: &Value) -> Vec<&str> {
    text.as_str().unwrap_or_default().lines().collect()
}

fn random() -> Result<Rng> {
    Ok(Rng::with_seed(std::env::var("WRITE_GUARD_SEED").map_or(Ok(1), |seed| seed.parse())?))
}

fn pick<'i, T>(random: &mut Rng, choices: &'i [T]) -> &'i T {
    &choices[random.usize(..choices.len())]
}

fn crd_with(schema: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "pots.example.com"},
        "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Pot", "plural": "pots"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

fn crd_with_spec(spec: Value) -> Value {
    crd_with(json!({"type": "object", "properties": {"spec": spec}}))
}

/// An object, with the words that name it in a failure.
type Case = (String, Value);

fn check(cluster: &Cluster, cases: &[Case]) -> Result<Vec<Verdict>> {
    cluster.workspace.write("new.yaml", documents(cases.iter().map(|(_, object)| object)))?;
    verdicts(cluster, "check new.yaml", cases.len())
}

fn compare(cluster: &Cluster, address: &str, cases: &[Case], tally: &mut Tally) -> Result<()> {
    for ((name, object), verdict) in cases.iter().zip(check(cluster, cases)?) {
        // Some schemas make the server's handler panic, and it then drops the connection.
        let reply = cluster.admin.send("POST", &format!("{address}?dryRun=All"), JSON, object).or_else(|error| {
            let body = json!({"message": error.to_string()});
            cluster.admin.get("/version").map(|_| Reply { code: 500, body, warnings: Vec::new() })
        })?;
        tally.add(name, &reply, &verdict);
    }
    Ok(())
}

fn require_agreement(cluster: &Cluster, cases: &[Case], share: f64) -> Result<()> {
    let mut tally = Tally::default();
    compare(cluster, CRDS, cases, &mut tally)?;
    ensure!(tally.tried - tally.refused > tally.tried / 10, "too few are valid: {tally}");
    tally.require(share)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_on_the_fields_of_a_crd() -> Result<()> {
    let crds = data("definitions")?;
    let (mut editor, mut cases) = (Editor::new(items(&crds)), Vec::new());
    for crd in items(&crds) {
        cases.extend(mutants(crd).into_iter().map(|mutant| (mutant.edit, mutant.object)));
        for edit in editor.edits_of(crd) {
            let mut object = crd.clone();
            if edit.apply(&mut object).is_some()
                && object["metadata"]["name"].as_str().is_some_and(|name| !name.is_empty())
            {
                cases.push((format!("{} = {:.150}", edit.pointer, edit.value.to_string()), object));
            }
        }
    }
    let mut crd = crds[0].clone();
    crd["spec"]["versions"][1] = crd["spec"]["versions"][0].clone();
    crd["spec"]["versions"][1]["name"] = "v2".into();
    crd["spec"]["versions"][1]["storage"] = false.into();
    cases.push(("equal versions".into(), crd.clone()));
    crd["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["title"] = "Pot".into();
    cases.push(("equal selectable fields over different schemas".into(), crd));
    require_agreement(&Cluster::start()?, &cases, 0.99)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_on_keywords_and_patterns() -> Result<()> {
    let (data, mut random, mut cases) = (data("keywords")?, random()?, Vec::new());
    let keywords = data["keywords"].as_object().context("keywords")?.iter();
    let keywords: Vec<_> =
        keywords.flat_map(|(name, values)| items(values).iter().map(move |value| (name, value))).collect();
    for _ in 0..5000 {
        let mut node = pick(&mut random, items(&data["nodes"])).clone();
        for _ in 0..random.usize(1..=2) {
            let &(name, value) = pick(&mut random, &keywords);
            node[name] = value.clone();
        }
        let schema = pick(&mut random, items(&data["places"])).to_string().replace("\"NODE\"", &node.to_string());
        let mut crd = crd_with(serde_json::from_str(&schema)?);
        if random.bool() {
            crd["spec"]["versions"][0]["subresources"] = json!({"status": {}});
        }
        cases.push((crd["spec"]["versions"][0].to_string(), crd));
    }
    for _ in 0..1500 {
        let parts = (0..random.usize(1..=5)).filter_map(|_| pick(&mut random, items(&data["patternParts"])).as_str());
        let pattern: String = parts.collect();
        cases.push((pattern.clone(), crd_with_spec(json!({"type": "string", "pattern": pattern}))));
    }
    require_agreement(&Cluster::start()?, &cases, 0.99)
}

/// Returns the expressions, and variants of each in which one word is swapped for one that stands alike in another.
fn with_swaps(expressions: &[&str], variants: usize, random: &mut Rng) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let words_of = |source: &str| {
        let characters: Vec<_> = source.chars().collect();
        let words =
            characters.chunk_by(|a, b| is_word(*a) && is_word(*b) || "=!<>&|".contains(*a) && "=&|".contains(*b));
        words.map(String::from_iter).collect::<Vec<_>>()
    };
    let role = |words: &[String], at: usize| {
        let is = |at: usize, mark: &str| words.get(at).is_some_and(|word| word == mark);
        (words[at].starts_with(is_word), is(at.wrapping_sub(1), "."), is(at + 1, "("), is(at + 1, "."), is(at + 1, " "))
    };
    let all: Vec<_> = expressions.iter().map(|source| words_of(source)).collect();
    let spare: Vec<_> =
        all.iter().flat_map(|words| (0..words.len()).map(move |at| (role(words, at), &words[at]))).collect();
    let mut found: Vec<_> = expressions.iter().map(|source| source.to_string()).collect();
    for words in all.iter().flat_map(|words| std::iter::repeat_n(words, variants)) {
        // Most swaps are of names, because other swaps seldom parse.
        let tries: Vec<_> = (0..3).map(|_| random.usize(..words.len())).collect();
        let at = tries.iter().copied().find(|at| words[*at].len() > 1 && words[*at] != "self").unwrap_or(tries[0]);
        let alike: Vec<_> = spare.iter().filter(|(other, _)| *other == role(words, at)).collect();
        found.push([&words[..at], std::slice::from_ref(pick(random, &alike).1), &words[at + 1..]].concat().concat());
    }
    found.sort();
    found.dedup();
    found
}

/// Puts each rule on the items of a list, so that the list's `maxItems` multiplies its cost. The server must accept the
/// most items that the command's estimate allows, and refuse one more.
#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_on_the_types_and_costs_of_rules() -> Result<()> {
    let (cluster, data, mut random) = (Cluster::start()?, data("rules")?, random()?);
    let case = |rule: &Value, runs: u64| {
        let mut item = data["schema"].clone();
        item["x-kubernetes-validations"] = json!([rule]);
        let list = json!({
            "type": "array", "maxItems": runs, "items": item,
            "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        });
        (format!("{runs} times {rule}"), crd_with_spec(list))
    };
    let mut sources = with_swaps(&lines(&data["rules"]), 8, &mut random);
    for (field, others) in data["alike"].as_object().context("alike")? {
        for (source, other) in lines(&data["rules"])
            .into_iter()
            .flat_map(|source| lines(others).into_iter().map(move |other| (source, other)))
        {
            let replace =
                |source: String, after| source.replace(&format!("{field}{after}"), &format!("{other}{after}"));
            sources.extend(
                Some([".", ")", ","].into_iter().fold(source.to_owned(), replace)).filter(|changed| changed != source),
            );
        }
    }
    let rules: Vec<_> = sources.iter().map(|rule| json!({"rule": rule})).collect();
    let probes: Vec<_> = rules.iter().map(|rule| case(rule, MOST_COST + 1)).collect();
    let mut cases = Vec::new();
    for (rule, verdict) in rules.iter().zip(check(&cluster, &probes)?) {
        let cost = verdict
            .invalid_values
            .iter()
            .find_map(|(_, message)| message.split_once(", and is ")?.1.split('.').next()?.parse::<u64>().ok());
        let runs = cost.map_or(0, |cost| MOST_COST / (cost / (MOST_COST + 1)));
        cases.extend([runs, runs + 1].into_iter().filter(|runs| *runs > 0).map(|runs| case(rule, runs)));
    }
    ensure!(cases.len() > rules.len() + 400, "too few estimates were read");
    for message in with_swaps(&lines(&data["messages"]), 8, &mut random) {
        cases.push(case(&json!({"rule": "true", "messageExpression": message}), 5));
    }
    // Each of these costs 10 million, and so ten reach the limit for a schema.
    for count in [10, 11] {
        let item = json!({"type": "boolean", "x-kubernetes-validations": vec![json!({"rule": "self"}); count]});
        cases.push((
            format!("{count} rules"),
            crd_with_spec(json!({"type": "array", "maxItems": MOST_COST, "items": item})),
        ));
    }
    require_agreement(&cluster, &cases, 1.0)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn check_agrees_on_the_cel_in_policies_and_selectors() -> Result<()> {
    let cluster =
        Cluster::start_with(&["--runtime-config=api/all=true", "--feature-gates=MutatingAdmissionPolicy=true"])?;
    let (data, mut tally) = (data("policies")?, Tally::default());
    let expressions = with_swaps(&lines(&data["expressions"]), 2, &mut random()?);
    for object in items(&data["objects"]) {
        let Some(address) = collection(&cluster, object)? else { continue };
        let (text, mut cases) = (object.to_string(), Vec::new());
        for (start, _) in text.match_indices("\"EXPRESSION:") {
            let end = start + 2 + text[start + 1..].find('"').context("a closing quote")?;
            for expression in &expressions {
                let filled =
                    format!("{}{}{}", &text[..start], json!(expression), &text[end..]).replace("EXPRESSION:", "");
                let name = format!("{} {}{expression}", object["kind"], &text[start.saturating_sub(40)..start]);
                cases.push((name, serde_json::from_str(&filled)?));
            }
        }
        compare(&cluster, &address, &cases, &mut tally)?;
    }
    tally.require(0.99)
}

/// Takes the bounds out of a schema, and sets those that each finding suggests.
#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn the_suggested_bounds_satisfy_the_server() -> Result<()> {
    let (cluster, data) = (Cluster::start()?, data("rules")?);
    let unbounded = data["schema"].to_string().replace("maxItems", "minItems").replace("maxLength", "minLength");
    let mut cases = Vec::new();
    for rule in lines(&data["rules"]).into_iter().filter(|rule| !rule.contains("oldSelf")) {
        let mut item: Value = serde_json::from_str(&unbounded)?;
        item["x-kubernetes-validations"] = json!([{"rule": rule}]);
        cases.push((rule.to_owned(), crd_with_spec(json!({"type": "array", "items": item}))));
    }
    let mut tried = 0;
    for ((rule, crd), verdict) in cases.iter().zip(check(&cluster, &cases)?) {
        let Some((_, advice)) = verdict.invalid_values.first().and_then(|(_, words)| words.split_once("example, set "))
        else {
            continue;
        };
        let mut crd = crd.clone();
        for bound in advice.trim_end_matches('.').split(", and ") {
            let [keyword, value, _, field] = bound.split(' ').collect::<Vec<_>>()[..] else { bail!("{bound}") };
            let mut node = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            for step in field.replace("[*]", ".*").split('.') {
                node = match step {
                    "*" if node["type"] == "array" => &mut node["items"],
                    "*" => &mut node["additionalProperties"],
                    name => &mut node["properties"][name],
                };
            }
            node[keyword.trim_end_matches(':')] = value.parse::<u64>()?.into();
        }
        cluster.admin.create(&format!("{CRDS}?dryRun=All"), &crd).with_context(|| format!("{rule}: {advice}"))?;
        tried += 1;
    }
    ensure!(tried >= 30, "only {tried} rules got advice");
    Ok(())
}
