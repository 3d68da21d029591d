import json

import pytest

from nextok.cluster.ingress import routing_text
from nextok.cluster.settings import ClusterSettings
from nextok_model.errors import LoadError
from nextok_model.options import ModelOptions


def test_every_wire_format_is_routed_by_its_text_alone():
    parts = [{"type": "text", "text": "Hi"}]
    for body in (
        {"prompt": "Be brief.Hi"},
        {"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": parts}]},
        {"messages": [{"role": "user", "content": "Hi"}], "system": [{"type": "text", "text": "Be brief."}]},
        {"input": [{"role": "user", "content": parts}], "instructions": "Be brief.", "model": "any"},
    ):
        assert routing_text("key-1", json.dumps(body).encode()) == "key-1Be brief.Hi"


def test_a_bad_body_is_left_for_the_replica_to_refuse():
    for body in (b"", b"[]", b"{", b"\xff", b'{"prompt": "\\ud800"}', b'{"prompt": ' + b"[" * 100_000):
        assert routing_text("", body) == ""


def test_a_cluster_has_keys_unless_told_otherwise(monkeypatch):
    monkeypatch.delenv("NEXTOK_API_KEY_FILE", raising=False)
    for keys, no_auth in (("", False), ("one", True)):
        monkeypatch.setenv("NEXTOK_API_KEY", keys)
        with pytest.raises(LoadError, match="NEXTOK_API_KEY"):
            ClusterSettings(device="cpu", no_auth=no_auth).policy()
    assert ClusterSettings(device="cpu").policy().keys == ("one",)


def test_the_cluster_takes_the_models_options():
    assert set(ModelOptions.__dataclass_fields__) - set(ClusterSettings.options()) == {
        "folder",
        "draft_folder",
        "vocabulary",
    }
    settings = ClusterSettings.read({"device": "cpu", "cache_memory": "1GiB", "max_num_seqs": "3"})
    assert settings.model_options("folder") == ModelOptions(
        "folder", None, "cpu", max_num_seqs=3, cache_memory=1 << 30, threads=2
    )


@pytest.mark.parametrize("wrong", [{"device": "auto"}, {"threads": 0}, {"metrics_port": 1 << 16}, {"thread": 1}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(LoadError, match=f"^{next(iter(wrong))}: "):
        ClusterSettings.read({"device": "cpu"} | wrong)
