"""The rules through promtool, and the dashboard's queries against a real Prometheus."""

import json
import math
import subprocess
from contextlib import suppress

import httpx
import yaml

from tests.deploy.files import DEPLOY, dashboard_queries, free_port
from tests.servers import NEXTOK, SMOL, command_line_server, eventually

CONFIG = DEPLOY / "prometheus" / "prometheus.yml"
RULES = DEPLOY / "prometheus" / "alerts.yml"
# Each series in promtool's notation, a sample a minute: when all is well, and when its alert should fire.
SERIES = {
    'up{job="nextok"}': ("1x20", "0x20"),
    'nextok:engine_restarts_total{job="nextok"}': ("3x20", "3x15 4x4"),
    'nextok:requests_refused_total{job="nextok"}': ("0x9 5x10", "0+5x20"),
    'vllm:num_preemptions_total{job="nextok"}': ("0+1x20", "0+60x20"),
    'vllm:request_success_total{job="nextok", finished_reason="stop"}': ("0+500x20", "0+500x20"),
    'vllm:request_success_total{job="nextok", finished_reason="error"}': ("0+1x20", "0+50x20"),
    'vllm:request_queue_time_seconds_bucket{job="nextok", le="5.0"}': ("0+99x20", "0+50x20"),
    'vllm:request_queue_time_seconds_bucket{job="nextok", le="10.0"}': ("0+100x20", "0+100x20"),
    'vllm:request_queue_time_seconds_bucket{job="nextok", le="+Inf"}': ("0+100x20", "0+100x20"),
}


def test_the_rules_are_valid_and_fire_only_in_trouble(tmp_path):
    subprocess.run(["promtool", "check", "config", CONFIG], check=True)
    [group] = yaml.safe_load(RULES.read_text())["groups"]

    def case(trouble):
        firing = [{"labels": f'{{alertname="{rule["alert"]}"}}', "value": 1} for rule in group["rules"] if trouble]
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": series, "values": values[trouble]} for series, values in SERIES.items()],
            "promql_expr_test": [{"expr": query, "eval_time": "20m", "exp_samples": firing}],
        }

    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case(False), case(True)]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "cases.yml"], check=True)


def test_every_dashboard_query_has_data_under_load(tmp_path):
    metrics_port, address = free_port(), f"127.0.0.1:{free_port()}"
    config = CONFIG.read_text().replace("nextok:9400", f"127.0.0.1:{metrics_port}").replace(RULES.name, str(RULES))
    (tmp_path / CONFIG.name).write_text(config)
    options = [f"--config.file={tmp_path / CONFIG.name}", f"--web.listen-address={address}"]

    def has_data(query):
        with suppress(httpx.TransportError, httpx.HTTPStatusError):
            reply = httpx.get(
                f"http://{address}/api/v1/query", params={"query": query.replace("$__rate_interval", "2m")}
            )
            series = reply.raise_for_status().json()["data"]["result"]
            return series and all(math.isfinite(float(one["value"][1])) for one in series)

    with (
        command_line_server(SMOL, "--threads=1", "--api-key=secret", f"--metrics-port={metrics_port}") as server,
        subprocess.Popen(["prometheus", *options, f"--storage.tsdb.path={tmp_path / 'data'}"]) as prometheus,
    ):
        try:
            eventually(lambda: has_data('up{job="nextok"} == 1'))
            load = ["--api-key=secret", "--rounds=1", "--concurrency=4", "--max-tokens=16", "--workload=edit"]
            subprocess.run([NEXTOK, "bench", server.url, *load], check=True)
            for query in dashboard_queries():
                print(query)
                eventually(lambda query=query: has_data(query))
        finally:
            prometheus.terminate()
