"""Runs a StatefulSet for each Cache, and opens or closes its pods' readiness gate."""

from typing import Any

import kopf
from kubernetes import client, config

FINALIZER = "example.com/cache"
OWNER_LABEL = "example.com/cache"
GATE = "example.com/serving"


@kopf.on.startup()
def configure(settings: kopf.OperatorSettings, memo: kopf.Memo, **_: Any) -> None:
    settings.persistence.finalizer = FINALIZER
    config.load_kube_config()
    memo.api = client.ApiClient()
    memo.api.user_agent = "cache-operator"


@kopf.on.create("example.com", "caches")
@kopf.on.update("example.com", "caches")
def reconcile(body: kopf.Body, patch: kopf.Patch, memo: kopf.Memo, **_: Any) -> None:
    name, namespace = body["metadata"]["name"], body["metadata"]["namespace"]
    is_serving = body.spec["serving"]
    patch.status["phase"] = "Serving" if is_serving else "Paused"

    core = client.CoreV1Api(memo.api)
    gate = {"type": GATE, "status": str(is_serving)}
    for pod in core.list_namespaced_pod(namespace, label_selector=f"{OWNER_LABEL}={name}").items:
        assert pod.metadata and pod.metadata.name
        core.patch_namespaced_pod_status(pod.metadata.name, namespace, {"status": {"conditions": [gate]}})

    apps = client.AppsV1Api(memo.api)
    if apps.list_namespaced_stateful_set(namespace, field_selector=f"metadata.name={name}").items:
        wanted = stateful_set(body)
        del wanted["spec"]["replicas"]  # From now on an autoscaler may own the count.
        apps.patch_namespaced_stateful_set(name, namespace, wanted)
    else:
        apps.create_namespaced_stateful_set(namespace, stateful_set(body))


@kopf.on.delete("example.com", "caches")
def release(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    """Deletes the claims, which outlive a StatefulSet."""
    client.CoreV1Api(memo.api).delete_collection_namespaced_persistent_volume_claim(
        body["metadata"]["namespace"], label_selector=f"{OWNER_LABEL}={body.metadata.name}"
    )


def stateful_set(cache: kopf.Body) -> Any:
    selector = {OWNER_LABEL: cache.metadata.name}
    labels = {**cache.metadata.labels, **selector}
    claim = {
        "metadata": {"name": "data", "labels": selector},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    pod = {"containers": [{"name": "cache", "image": "valkey/valkey:8"}], "readinessGates": [{"conditionType": GATE}]}
    return {
        "metadata": {"name": cache.metadata.name, "ownerReferences": [kopf.build_owner_reference(cache)]},
        "spec": {
            "replicas": cache.spec["replicas"],
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"labels": labels}, "spec": pod},
            "volumeClaimTemplates": [claim],
        },
    }
