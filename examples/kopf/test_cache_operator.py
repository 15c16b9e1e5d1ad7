"""An ordinary test of the operator, against the cluster in KUBECONFIG. It knows nothing of write-guard."""

import json
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from kopf.testing import KopfRunner

HERE = Path(__file__).parent
GATE = '.status.conditions[?(@.type=="example.com/serving")].status'


def run_kubectl(*arguments, stdin=None):
    return subprocess.run(["kubectl", *arguments], input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture
def kubectl():
    """kubectl in a new namespace, in which the operator is running."""
    namespace = f"test-{uuid.uuid4().hex[:6]}"
    run_kubectl("apply", "--filename", HERE / "crd.yaml")
    run_kubectl("wait", "--for=condition=Established", "crd/caches.example.com")
    run_kubectl("create", "namespace", namespace)
    with KopfRunner(["run", "--standalone", "--namespace", namespace, str(HERE / "cache_operator.py")]):
        yield lambda *arguments, **options: run_kubectl("--namespace", namespace, *arguments, **options)
    run_kubectl("delete", "namespace", namespace, "--wait=false")


def test_a_cache_serves_until_it_is_paused(kubectl):
    kubectl("run", "web-spare", "--image=valkey/valkey:8", "--labels=example.com/cache=web,track=canary")
    cache = {
        "apiVersion": "example.com/v1",
        "kind": "Cache",
        "metadata": {"name": "web", "finalizers": ["example.com/backup"]},
        "spec": {},
    }
    kubectl("create", "--filename=-", "--field-manager=backup-tool", stdin=json.dumps(cache))
    kubectl("wait", "pod/web-spare", f"--for=jsonpath={{{GATE}}}=True")

    kubectl("label", "pod/web-spare", "track=stable", "--overwrite")
    kubectl(
        "patch", "cache/web", "--type=merge", '--patch={"metadata":{"labels":{"team":"db"}},"spec":{"serving":false}}'
    )
    kubectl("wait", "pod/web-spare", f"--for=jsonpath={{{GATE}}}=False")

    kubectl("delete", "pod/web-spare", "--wait=false")
    # An autoscaler wants three replicas, and looks several times a second.
    for _ in range(24):
        kubectl("scale", "statefulset/web", "--replicas=3")
        time.sleep(0.25)

    kubectl("delete", "cache/web", "--wait=false")
    deadline = time.monotonic() + 30
    while "example.com/cache" in kubectl("get", "caches", "--output=jsonpath={.items[*].metadata.finalizers}"):
        assert time.monotonic() < deadline, "the operator did not release the cache"
        time.sleep(0.2)
    # The backup tool is done too.
    for name in kubectl("get", "caches", "--output=name").split():
        kubectl("patch", name, "--type=merge", '--patch={"metadata":{"finalizers":null}}')
