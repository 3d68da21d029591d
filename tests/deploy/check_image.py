"""Builds the image with buildah and runs it as a runtime would. Needs root, but no daemon.

BUILD_ARGS holds further options for `buildah bud`, such as another base image.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import openai
import psutil
import pytest

from tests.deploy.files import ROOT, free_port
from tests.servers import PATIENCE, SMOL, eventually

# New mount and process namespaces, a read-only root and one volume. Arguments: the root, the volume, the command.
SANDBOX = """
set -e
root=$1 volume=$2; shift 2
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount --bind "$volume" "$root/cache"
mount -o remount,bind,ro "$root"
exec "$@"
"""


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


class Container:
    def __init__(self, name, volume):
        self.root = Path(buildah("mount", name))
        self.config = json.loads(buildah("inspect", name))["Docker"]["config"]
        self.port = free_port()
        self._volume = volume
        shutil.chown(volume, (self.root / "cache").stat().st_uid)

    def command(self, *program):
        user, group = self.config["User"].split(":")
        enter = ["unshare", f"--root={self.root}", f"--wd={self.config['WorkingDir']}", "-S", user, "-G", group]
        variables = [*self.config["Env"], "NEXTOK_HOST=127.0.0.1", f"NEXTOK_PORT={self.port}"]
        namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
        return [
            *namespaces,
            "sh",
            "-c",
            SANDBOX,
            "sh",
            self.root,
            self._volume,
            *enter,
            "env",
            "-i",
            *variables,
            *program,
        ]

    def run(self, *program):
        return subprocess.run(self.command(*program), capture_output=True, text=True)


@pytest.fixture
def container(request, smol_folder, tmp_path):
    with tempfile.TemporaryDirectory(dir=ROOT / "weights") as baked:
        shutil.copytree(smol_folder, Path(baked) / SMOL.partition("/")[2])
        arguments = [f"--build-arg=DEVICE={request.param}", f"--build-arg=BAKE={Path(baked).name}"]
        arguments += shlex.split(os.environ.get("BUILD_ARGS", ""))
        buildah("bud", "--format=docker", "--isolation=chroot", f"--iidfile={tmp_path}/id", *arguments, ROOT)
    image = (tmp_path / "id").read_text()
    name = buildah("from", "--pull-never", image)
    try:
        (tmp_path / "volume").mkdir()
        yield Container(name, tmp_path / "volume")
    finally:
        buildah("rm", name)
        buildah("rmi", image)


@pytest.mark.parametrize("container", ["cpu"], indirect=True)
def test_the_cpu_image_streams_from_baked_weights_and_drains_on_sigterm(container, tmp_path):
    assert container.run("id", "-u").stdout == "10001\n"
    assert "Read-only" in container.run("touch", "/tmp/file").stderr

    def healthy():
        return container.run("sh", "-c", container.config["Healthcheck"]["Test"][1]).returncode == 0

    assert not healthy()
    model = SMOL.partition("/")[2]
    program = [*container.config["Entrypoint"], *container.config["Cmd"], model, "--api-key=secret", "--threads=1"]
    with (
        subprocess.Popen(container.command(*program)) as server,
        openai.OpenAI(base_url=f"http://127.0.0.1:{container.port}/v1", api_key="secret", timeout=PATIENCE) as client,
    ):
        try:
            eventually(lambda: server.poll() is not None or healthy())
            question = {"role": "user", "content": "What is the capital of France?"}
            with client.chat.completions.create(
                model=model,
                messages=[question],
                stream=True,
                temperature=0,
                max_tokens=64,
                extra_body={"min_tokens": 64},
            ) as stream:
                next(stream)
                psutil.Process(server.pid).children()[0].send_signal(signal.SIGTERM)  # process 1
                choices = [chunk.choices[0] for chunk in stream]
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()
    assert "Paris" in "".join(choice.delta.content or "" for choice in choices)
    assert (len(choices) > 1, choices[-1].finish_reason) == (True, "length")
    assert any((tmp_path / "volume" / "nextok").iterdir())


@pytest.mark.parametrize("container", ["cuda"], indirect=True)
def test_the_cuda_image_can_build_tritons_launchers_and_refuses_to_serve_without_a_gpu(container):
    build = (
        "from triton.runtime.build import compile_module_from_src as build;"
        """build('#include <Python.h>\\nstatic PyModuleDef m = {PyModuleDef_HEAD_INIT, "m"};"""
        """PyMODINIT_FUNC PyInit_m(void) { return PyModule_Create(&m); }', 'm')"""
    )
    assert (built := container.run("python", "-c", build)).returncode == 0, built.stderr
    refused = container.run(*container.config["Entrypoint"], "serve", SMOL.partition("/")[2])
    assert (refused.returncode, "cuda" in refused.stderr.splitlines()[-1].lower()) == (1, True), refused.stderr
