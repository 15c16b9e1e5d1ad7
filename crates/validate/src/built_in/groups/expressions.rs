//! The CEL in admission policies, webhooks and device selectors.

use std::rc::Rc;

use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;

use crate::built_in::site::Site;
use crate::cel::{self, Checked, Declared, Environment, Era, Purpose, Sizes, Type};
use crate::refusal::Refusal;

const MOST_SELECTOR_COST: u64 = 1_000_000;

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::AdmissionregistrationV1MutatingWebhook | Go::AdmissionregistrationV1ValidatingWebhook => {
            match_conditions(site, &Environment::of_admission());
        }
        Go::AdmissionregistrationV1MutatingAdmissionPolicySpec
        | Go::AdmissionregistrationV1ValidatingAdmissionPolicySpec
        | Go::AdmissionregistrationV1alpha1MutatingAdmissionPolicySpec
        | Go::AdmissionregistrationV1beta1MutatingAdmissionPolicySpec
        | Go::AdmissionregistrationV1beta1ValidatingAdmissionPolicySpec => policy(site),
        Go::ResourceV1CELDeviceSelector
        | Go::ResourceV1alpha3CELDeviceSelector
        | Go::ResourceV1beta1CELDeviceSelector
        | Go::ResourceV1beta2CELDeviceSelector => device_selector(site),
        _ => {}
    }
}

fn report(site: &mut Site<'_, '_>, key: &'static str, refusal: Refusal) {
    site.report(refusal.at(&site.path_to(key), site.get(key)));
}

/// Compiles a member, unless it is blank. If `results` is empty, its result may have any type.
fn compile(site: &mut Site<'_, '_>, key: &'static str, environment: &Environment, results: &[Type]) -> Option<Checked> {
    let source = Some(site.text(key).trim()).filter(|source| !source.is_empty())?;
    let compiled = cel::compile(source, environment);
    let compiled = compiled.and_then(|checked| if results.is_empty() { Ok(checked) } else { checked.giving(results) });
    let checked = compiled.map_err(|refusal| report(site, key, refusal)).ok()?;
    if let Some(refusal) = checked.too_new(false) {
        report(site, key, refusal);
    }
    Some(checked)
}

fn match_conditions(site: &mut Site<'_, '_>, environment: &Environment) {
    let environment = environment.clone().with_authorizer();
    site.each("matchConditions", |condition| _ = compile(condition, "expression", &environment, &[Type::Bool]));
}

fn policy(site: &mut Site<'_, '_>) {
    let mut base = Environment::of_admission();
    if site.has("paramKind") {
        base = base.with("params", Type::Dyn);
    }
    match_conditions(site, &base);
    let mut variables = Declared::object([]);
    site.each("variables", |variable| {
        let earlier = base.clone().with("variables", variables.cel_type()).with_authorizer();
        let of = compile(variable, "expression", &earlier, &[]).map(|checked| as_variable(checked.result()));
        drop(earlier);
        Rc::make_mut(&mut variables).add_field(variable.text("name"), of.unwrap_or_default());
    });
    let for_messages = base.with("variables", variables.cel_type());
    let full = for_messages.clone().with_authorizer();
    site.each("validations", |validation| {
        compile(validation, "expression", &full, &[Type::Bool]);
        compile(validation, "messageExpression", &for_messages, &[Type::String]);
    });
    site.each("auditAnnotations", |note| _ = compile(note, "valueExpression", &full, &[Type::String, Type::Null]));
    let for_mutations = Environment { purpose: Purpose::Mutation, ..full };
    site.each("mutations", |mutation| {
        let (key, result) = match mutation.text("patchType") {
            "ApplyConfiguration" => ("applyConfiguration.expression", Type::Patch("Object".into())),
            "JSONPatch" => ("jsonPatch.expression", Type::list(Type::Patch("JSONPatch".into()))),
            _ => return,
        };
        compile(mutation, key, &for_mutations, &[result]);
    });
}

/// A variable keeps its type only as far as that is made of lists, maps and plain values.
fn as_variable(result: &Type) -> Type {
    match result {
        Type::Optional(_) | Type::Of(_) | Type::Library(_) | Type::Object(_) | Type::Patch(_) => Type::Dyn,
        other => other.with_parts(as_variable),
    }
}

fn device_selector(site: &mut Site<'_, '_>) {
    let device = Declared::of_device();
    let Some(checked) = compile(site, "expression", &Environment::of_device(&device), &[Type::Bool, Type::Any]) else {
        return;
    };
    let cost = checked.estimate(Sizes { root: &device, variable: Some("device"), caps: &[] }, Era::Since34).cost;
    if cost > MOST_SELECTOR_COST {
        let demand =
            format!("its estimated cost must be at most {MOST_SELECTOR_COST}, and is {}", cel::shown_cost(cost));
        let refusal = Refusal::new(demand, "Nest fewer loops, and name each attribute as in device.attributes['a'].b.");
        // 1.32 knows no sizes of a device, and its estimate is not modelled.
        report(site, "expression", refusal.only_in(Versions::since(33)));
    }
}
