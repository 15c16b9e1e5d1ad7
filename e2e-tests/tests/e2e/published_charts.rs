//! Pulls charts from an HTTP repository and from an OCI registry, both on loopback.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use axum::extract::Path;
use axum::http::StatusCode;
use e2e_tests::documented::blocks;
use e2e_tests::registry::Registry;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::repositories::{Fleet, lines};

const GATE: &str = "diff --base HEAD --render .";
/// Moves the chart out of the repository into $SHELF, as two releases. The second changes the selector.
const PACKAGE: &str = r#"
    helm package charts/web --destination $SHELF > /dev/null
    sed -i 's/{app: /{part: web, app: /' charts/web/templates/web.yaml
    helm package charts/web --version 2.0.0 --destination $SHELF > /dev/null
    rm -r charts
"#;

/// A chart repository that counts its requests. It stops when it is dropped.
struct Shelf {
    url: String,
    folder: TempDir,
    requests: Arc<AtomicUsize>,
    _runtime: Runtime,
}

impl Shelf {
    fn start() -> Result<Self> {
        let (runtime, folder, requests) = (Runtime::new()?, TempDir::new()?, Arc::new(AtomicUsize::new(0)));
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))?;
        let url = format!("http://{}", listener.local_addr()?);
        let (files, counter) = (PathBuf::from(folder.path()), Arc::clone(&requests));
        let serve = move |Path(name): Path<String>| async move {
            counter.fetch_add(1, Ordering::Relaxed);
            std::fs::read(files.join(name)).map_err(|_| StatusCode::NOT_FOUND)
        };
        runtime.spawn(async {
            axum::serve(listener, axum::Router::new().route("/{name}", axum::routing::get(serve))).await
        });
        Ok(Self { url, folder, requests, _runtime: runtime })
    }

    /// Commits a repository whose chart has been published here. `with` finds this repository's address in $URL.
    fn fleet(&self, base: &str, with: &str) -> Result<Fleet> {
        let (folder, url) = (self.folder.path().display(), &self.url);
        Fleet::committed(
            base,
            &format!("SHELF='{folder}' URL={url}\n{PACKAGE}\nhelm repo index $SHELF --url $URL\n{with}"),
        )
    }
}

const FROM_HELM_REPOSITORY: &str = r#"
    sed -i 's/    spec: {chart:.*/    spec:\n      chart: web\n      version: 1.0.0\n      sourceRef: {kind: HelmRepository, name: shelf, namespace: flux-system}/' apps/till/release.yaml
    echo "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: shelf, namespace: flux-system}, spec: {url: '$URL'}}" > clusters/live/shelf.yaml
"#;
const AT_THE_VERSION: &str =
    "finding immutable-field: HelmRelease shop/till: Deployment till at apps/till/release.yaml:8";

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_chart_is_pulled_over_http_once() -> Result<()> {
    let shelf = Shelf::start()?;
    let fleet = shelf.fleet("flux", FROM_HELM_REPOSITORY)?;
    assert_eq!(fleet.report(GATE)?["units"], json!({"judged": 0, "unchanged": 4, "notChecked": 0}));
    fleet.run("sed -i s/1.0.0/2.0.0/ apps/till/release.yaml")?;
    let offline = fleet.report(&format!("{GATE} --offline"))?;
    assert_eq!(lines(&offline), ["notChecked not-checked: HelmRelease shop/till at apps/till/release.yaml:5"]);
    assert_eq!((&offline["units"]["notChecked"], shelf.requests.load(Ordering::Relaxed)), (&json!(1), 0));

    assert_eq!(lines(&fleet.report(GATE)?), [AT_THE_VERSION]);
    // Each of the two versions takes the index and the archive.
    assert_eq!(shelf.requests.load(Ordering::Relaxed), 4);
    let workflow: Value = serde_saphyr::from_str(&blocks("docs/ci.md", "GitHub Actions", "yaml")?[0])?;
    let cached_in_ci = workflow["jobs"]["write-guard"]["steps"][1]["with"]["path"].as_str().unwrap_or_default();
    assert_eq!(fleet.run(&format!("ls {cached_in_ci}/*.tgz"))?.lines().count(), 2);
    drop(shelf);
    for flags in ["", "--offline"] {
        assert_eq!(lines(&fleet.report(&format!("{GATE} {flags}"))?), [AT_THE_VERSION]);
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_failed_pull_is_an_error_that_names_the_unit() -> Result<()> {
    let shelf = Shelf::start()?;
    let fleet = shelf.fleet("flux", FROM_HELM_REPOSITORY)?;
    fleet.run("sed -i s/1.0.0/3.0.0/ apps/till/release.yaml; sed -i s/slow/fast/ clusters/live/settings.yaml")?;
    let report = fleet.report(GATE)?;
    let error = report["errors"][0]["message"].as_str().unwrap_or_default();
    assert!(error.starts_with("HelmRelease shop/till: cannot pull the chart web 3.0.0"), "{report}");
    assert_eq!(report["findings"][0]["unit"], "Kustomization flux-system/album");

    // A version that never existed was never deployed, but a repository that does not answer tells nothing.
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qam slip";
    fleet.run(&format!("{commit}; sed -i s/3.0.0/1.0.0/ apps/till/release.yaml"))?;
    let report = fleet.report(GATE)?;
    assert_eq!((&report["errors"], lines(&report).len()), (&json!([]), 1), "{report}");
    drop(shelf);
    let report = fleet.report(GATE)?;
    assert!(report["errors"][0]["message"].as_str().unwrap_or_default().contains("in OLD, cannot pull"), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_range_a_dependency_and_a_kustomizations_chart_are_pulled() -> Result<()> {
    let shelf = Shelf::start()?;
    let fleet = shelf.fleet(
        "plain",
        r#"mkdir mall; echo "{apiVersion: v2, name: mall, version: 0.1.0, dependencies: [{name: web, version: 1.x, repository: '$URL'}]}" > mall/Chart.yaml
           echo "helmCharts: [{name: web, releaseName: web, version: 1.0.0, repo: '$URL'}]" >> base/kustomization.yaml"#,
    )?;
    fleet.run("sed -i 's/1.x/2.x/' mall/Chart.yaml; sed -i s/1.0.0/2.0.0/ base/kustomization.yaml")?;
    let expected = [
        "finding immutable-field: chart mall: Deployment mall at mall/Chart.yaml:1",
        "finding immutable-field: kustomization overlays/north: Deployment web at base/kustomization.yaml:2",
    ];
    assert_eq!(lines(&fleet.report(GATE)?), expected);
    assert_eq!(fleet.run("git status --short")?, " M base/kustomization.yaml\n M mall/Chart.yaml\n");
    Ok(())
}

#[test]
#[ignore = "needs helm, kubectl and a registry: make e2e-tests"]
fn a_chart_is_pulled_from_a_registry() -> Result<()> {
    let (shelf, registry) = (Shelf::start()?, Registry::start()?);
    let push = format!(
        "REGISTRY={}; for file in $SHELF/*.tgz; do helm push $file oci://$REGISTRY/charts --plain-http; done",
        registry.address
    );
    let flux = shelf.fleet(
        "flux",
        &format!(
            r#"{push}
            sed -i '/^  chart:/,/sourceRef/c\  chartRef: {{kind: OCIRepository, name: web, namespace: flux-system}}' apps/till/release.yaml
            printf 'apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {{name: web, namespace: flux-system}}\nspec:\n  url: oci://%s/charts/web\n  ref: {{tag: 1.0.0}}\n' $REGISTRY > clusters/live/web.yaml"#
        ),
    )?;
    flux.run("sed -i s/1.0.0/2.0.0/ clusters/live/web.yaml")?;
    assert_eq!(
        lines(&flux.report(GATE)?),
        ["finding immutable-field: HelmRelease shop/till: Deployment till at clusters/live/web.yaml:6"]
    );

    let source = r#"sed -i "s,repoURL.*,repoURL: $REGISTRY/charts,; s,path: charts/web,chart: web\n    targetRevision: 1.0.0,; /helm:/,/valueFiles/d" argo/till.yaml"#;
    let argo = shelf.fleet("argo", &format!("{push}\n{source}"))?;
    argo.run("sed -i s/1.0.0/2.0.0/ argo/till.yaml")?;
    assert_eq!(
        lines(&argo.report(GATE)?),
        ["finding immutable-field: Application argocd/till: Deployment till at argo/till.yaml:9"]
    );
    Ok(())
}
