import pytest

from tests.operations.rig import fake_server


@pytest.fixture(scope="package")
def keyless():
    """Every option at its default."""
    with fake_server() as server:
        yield server


@pytest.fixture(scope="package")
def keyed(tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "keys.txt"
    file.write_text("# saved on Windows\r\n\r\n  carol-secret \r\n", encoding="utf-8-sig")
    keys = ["--api-key", "alice-secret", "--api-key", "bob-secret", "--api-key-file", file]
    options = ["--metrics-port", 0, "--allowed-origin", "https://App.example/", "--log-format", "json"]
    with fake_server(*keys, *options, "--max-num-seqs", 8, "--max-queue", 200, key="alice-secret") as server:
        yield server
