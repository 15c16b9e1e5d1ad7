//! Holds the filling in of `postBuild` variables to Flux's own.

use anyhow::Result;
use e2e_tests::documented::shell;
use write_guard_forecast::units::substitution::Variables;

const VALUES: [(&str, &str); 3] = [("APP", "till"), ("HOST", "North.shop.example.com"), ("EMPTY", "")];
const EXPRESSIONS: &str = r#"${APP} $APP $${APP} $$$${APP} $$ a$ $(APP) ${UNSET} ${#HOST}
${UNSET:=one} ${UNSET:-two} ${UNSET=three} ${EMPTY:=four} ${APP:=five} ${UNSET:=${APP}-x} ${UNSET:=} ${UNSET:="a b"}
${APP^} ${APP^^} ${HOST,} ${HOST,,} ${HOST:6} ${HOST:6:4} ${HOST:90} ${HOST:19:9}
${HOST#North.} ${HOST#*.} ${HOST##*.} ${HOST%.com} ${HOST%.*} ${HOST%%.*} ${HOST#none}
${HOST/./-} ${HOST//./-} ${HOST/#North/South} ${HOST/%com/org} ${HOST//./}
"#;

#[test]
#[ignore = "needs flux: make e2e-tests"]
fn every_expression_is_filled_in_as_by_flux() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("text"), EXPRESSIONS)?;
    let mut variables = Variables::default();
    let mut script = String::new();
    for (name, value) in VALUES {
        variables.set(name, Some(value));
        script += &format!("{name}='{value}' ");
    }
    let filled = variables.fill(EXPRESSIONS);
    assert!(filled.is_complete);
    assert_eq!(shell(&format!("{script} flux envsubst < text"), folder.path())?, (Some(0), filled.text));
    Ok(())
}

#[test]
#[ignore = "needs flux: make e2e-tests"]
fn what_is_taken_for_malformed_fails_flux() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for text in [
        "${list[0]}",
        "${__value.raw}",
        "${{ github.sha }}",
        "${a-b}",
        "${@}",
        "${!A}",
        "${}",
        "${A",
        "$${list[0]}",
        "${1}",
    ] {
        std::fs::write(folder.path().join("text"), text)?;
        let (status, printed) = shell("flux envsubst < text", folder.path())?;
        assert_eq!(Variables::default().fill(text).is_malformed, status != Some(0), "{text}: {printed}");
    }
    Ok(())
}
