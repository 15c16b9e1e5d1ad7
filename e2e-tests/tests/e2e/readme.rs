//! Checks that the README shows what the programs really print, and settings that the module accepts.

use anyhow::Result;
use e2e_tests::documented::blocks;
use e2e_tests::engine::{Engine, no_lookups};
use e2e_tests::{module, recorded};
use serde_json::json;

#[test]
fn the_warning_and_the_settings_are_the_modules() -> Result<()> {
    let engine = Engine::load(&module())?;
    let response = engine.validate(&recorded("statefulset-claim-label"), &json!({}), no_lookups())?.response;
    let warning = format!("Warning: {}\n", response["warnings"][0].as_str().unwrap());
    assert_eq!(blocks("README.md", "The policy", "text")?, [warning]);
    let settings = serde_saphyr::from_str(&blocks("README.md", "Settings", "yaml")?[0])?;
    assert_eq!(engine.settings_error(&settings)?, None);
    Ok(())
}

/// Other tests run the commands on those pages, so the README is right if it repeats them.
#[test]
fn the_commands_and_their_output_are_those_of_the_docs() -> Result<()> {
    for (section, page, heading) in
        [("The gate", "docs/gate.md", "One line"), ("The test runner", "docs/test-suites.md", "Tutorial")]
    {
        for language in ["sh", "text"] {
            let shown = &blocks("README.md", section, language)?[0];
            assert!(blocks(page, heading, language)?.concat().contains(shown), "{page} lacks {shown}");
        }
    }
    Ok(())
}

#[test]
fn the_lock_gives_the_denial_that_is_shown() -> Result<()> {
    let engine = Engine::load(&module())?;
    let mut request = recorded("statefulset-claim-label");
    request["oldObject"]["metadata"]["labels"] = json!({"tier": "db"});
    request["oldObject"]["spec"]["replicas"] = 3.into();
    request["object"] = request["oldObject"].clone();
    request["object"]["spec"]["replicas"] = 1.into();
    let settings = serde_saphyr::from_str(&blocks("README.md", "Locks", "yaml")?[0])?;
    let response = engine.validate(&request, &settings, no_lookups())?.response;
    assert_eq!(blocks("README.md", "Locks", "text")?, [format!("{}\n", response["message"].as_str().unwrap())]);
    let reference = serde_saphyr::from_str(&blocks("docs/locks.md", "Keys", "yaml")?[0])?;
    assert_eq!(engine.settings_error(&reference)?, None);
    Ok(())
}
