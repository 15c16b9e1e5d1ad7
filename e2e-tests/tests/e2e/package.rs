//! Pushes the module to a real registry, pulls it again and runs it.

use anyhow::Result;

#[test]
#[ignore = "needs a registry and oras: make e2e-tests"]
fn the_module_runs_after_a_push_with_oras() -> Result<()> {
    e2e_tests::registry::assert_round_trip("oras")
}
