"""The chart through helm, and the Compose files through Compose. No cluster or engine is needed."""

import base64
import json
import os
import shutil
import subprocess

import kubernetes_validate
import pytest
import typer
import yaml
from cloudcoil.models.keda.v1alpha1 import ScaledObject
from cloudcoil.models.prometheus_operator.v1 import ServiceMonitor

from nextok.cli.main import app
from tests.deploy.files import DEPLOY, KUBERNETES

CHART = DEPLOY / "helm" / "nextok"
CUSTOM_RESOURCES = {"ScaledObject": ScaledObject, "ServiceMonitor": ServiceMonitor}
LEAST = {"image": "example/nextok:cuda", "auth": {"keys": ["first-key", "second-key"]}}
OPEN = {"image": "example/nextok:cpu", "auth": {"disabled": True}, "gpu": False, "resources": None}
MOST = LEAST | {
    "auth": {"existingSecret": "mine"},
    "huggingFace": {"token": "hf_secret"},
    "args": ["--max-num-seqs", 32],
    "env": [{"name": "NEXTOK_ALIAS", "value": "small"}],
    "volumes": {"cacheClaim": "cache", "weightsClaim": "weights"},
    "drainSeconds": 120,
    "service": {"type": "LoadBalancer"},
    "serviceMonitor": {"enabled": True, "labels": {"release": "monitoring"}},
    "autoscaling": {"enabled": True, "prometheusUrl": "http://prometheus:9090"},
    "imagePullSecrets": [{"name": "registry"}],
    "nodeSelector": {"pool": "gpu"},
    "tolerations": [{"key": "nvidia.com/gpu", "operator": "Exists"}],
    "podAnnotations": {"team": "search"},
}


def helm(values, *command):
    return subprocess.run(
        ["helm", *command, CHART, "--values", "-"], input=json.dumps(values), capture_output=True, text=True
    )


def render(values):
    result = helm(values, "template", "nextok")
    assert result.returncode == 0, result.stderr
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(result.stdout) if item}


def pod_of(objects):
    return objects["Deployment", "nextok"]["spec"]["template"]["spec"]


@pytest.mark.parametrize("values", [LEAST, OPEN, MOST], ids=["least", "open", "most"])
def test_the_chart_lints_and_its_objects_fit_their_schemas(values):
    assert (lint := helm(values, "lint", "--strict")).returncode == 0, lint.stdout
    for (kind, _), item in render(values).items():
        if model := CUSTOM_RESOURCES.get(kind):  # a field that the schema lacks would be dropped
            assert model.model_validate(item).model_dump(by_alias=True, exclude_unset=True) == item
        else:
            kubernetes_validate.validate(item, KUBERNETES, strict=True)


@pytest.mark.parametrize("values", [LEAST, OPEN, MOST], ids=["least", "open", "most"])
def test_the_server_takes_the_pods_arguments_and_the_pod_outlasts_its_drain(values):
    pod = pod_of(render(values))
    [container] = pod["containers"]
    command, *arguments = container["args"]
    serve = typer.main.get_command(app).commands[command]
    options, unused, _ = serve.make_parser(typer.Context(serve)).parse_args(arguments)
    assert unused == []
    delay = int(container["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod["terminationGracePeriodSeconds"] > delay + int(options["drain_timeout"])
    assert {port["name"]: port["containerPort"] for port in container["ports"]}["metrics"] == int(
        options["metrics_port"]
    )
    assert (options["device"] == "cuda") == ("nvidia.com/gpu" in container["resources"].get("limits", {}))
    assert ("no_auth" in options) == (values is OPEN) != ("api_key_file" in options)
    assert pod["enableServiceLinks"] is False


@pytest.mark.parametrize("auth", [{}, {"keys": ["a"], "disabled": True}, {"keys": ["a"], "existingSecret": "b"}])
def test_one_choice_about_keys_is_required(auth):
    assert "exactly one of auth.keys" in helm(LEAST | {"auth": auth}, "template").stderr


def test_secrets_are_only_in_the_secret_and_metrics_are_never_published():
    objects = render(MOST | LEAST)
    secret = objects.pop(("Secret", "nextok"))["data"]
    decoded = {name: base64.b64decode(value) for name, value in secret.items()}
    assert decoded == {"api-keys": b"first-key\nsecond-key", "token": b"hf_secret"}
    assert not any(word in str(objects) for word in ("first-key", "hf_secret"))
    assert [port["name"] for port in objects["Service", "nextok"]["spec"]["ports"]] == ["http"]
    labels = objects["Service", "nextok-metrics"]["metadata"]["labels"]
    assert objects["ServiceMonitor", "nextok"]["spec"]["selector"]["matchLabels"].items() <= labels.items()
    assert "replicas" not in objects["Deployment", "nextok"]["spec"]


def test_compose_needs_both_secrets_and_publishes_on_loopback_alone():
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    files = [f"--file={DEPLOY}/compose{part}.yaml" for part in ("", ".gpu", ".webui")]
    secrets = {"NEXTOK_API_KEY": "key", "GRAFANA_PASSWORD": "password"}

    def config(variables):
        command = [*program, *files, "config", "--format=json"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    for name in secrets:
        refused = config(secrets | {name: ""})
        assert (refused.returncode != 0, name in refused.stderr) == (True, True)
    services = json.loads(config(secrets).stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}
    assert services["nextok"]["build"]["args"]["DEVICE"] == "cuda"
    [job] = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"] == [
        {"targets": [f"nextok:{services['nextok']['environment']['NEXTOK_METRICS_PORT']}"]}
    ]
