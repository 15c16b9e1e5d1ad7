//! Runs the recipes of docs/ci.md on a repository whose pull request bumps a chart's version.

use anyhow::Result;
use e2e_tests::documented::{blocks, shell};
use e2e_tests::in_project;
use serde_json::Value;
use tempfile::TempDir;

/// Builds a repository with a chart and a kustomization, in both of which the version is a label of a claim template.
/// HEAD is the merge commit of the pull request.
const REPOSITORY: &str = r#"
    git init -q -b main && git config user.name dev && git config user.email dev@example.com
    mkdir -p charts/shop/templates apps/production
    echo 'resources: [set.yaml]' >apps/production/kustomization.yaml
    sed 's/zk-1.0.0/zk-{{ .Chart.Version }}/' "$SET" >charts/shop/templates/set.yaml
    release() {
        echo "{apiVersion: v2, name: shop, version: $1}" >charts/shop/Chart.yaml
        sed "s/zk-1.0.0/zk-$1/" "$SET" >apps/production/set.yaml
        git add apps charts && git commit -qm "$1"
    }
    release 1.0.0 && git update-ref refs/remotes/origin/main HEAD
    git switch -qc bump && release 1.1.0
    git switch -q main && git merge -q --no-ff --no-edit bump
"#;

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn each_recipe_names_the_label() -> Result<()> {
    let folder = TempDir::new()?;
    let (status, printed) =
        shell(&format!("SET='{}'{REPOSITORY}", in_project("test_data/upgrade/old.yaml").display()), folder.path())?;
    assert_eq!(status, Some(0), "{printed}");

    let workflow: Value = serde_saphyr::from_str(&blocks("docs/ci.md", "GitHub Actions", "yaml")?[0])?;
    let args = workflow["jobs"]["write-guard"]["steps"][2]["with"]["args"].as_str().unwrap();
    let in_workflow = format!("git clone -q --depth 2 \"file://$PWD\" shallow && cd shallow && write-guard {args}");
    let recipes = [vec![in_workflow], blocks("docs/ci.md", "One chart or kustomization", "sh")?].concat();
    assert_eq!(recipes.len(), 3);
    for recipe in recipes {
        let (status, printed) = shell(&recipe, folder.path())?;
        let is_named = printed.contains(r#"will refuse spec.volumeClaimTemplates[0].metadata.labels["chart"]"#);
        assert!(status == Some(1) && is_named, "{recipe}\n{printed}");
    }
    Ok(())
}
