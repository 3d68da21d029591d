import re

from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.files import alert_queries, dashboard_queries


def test_the_dashboard_and_the_alerts_read_metrics_that_the_server_exports(smol):
    families = text_string_to_metric_families(smol.http.get("/metrics").text)
    exported = {"up", *(sample.name for family in families for sample in family.samples)}
    for query in dashboard_queries() + alert_queries():
        assert set() < set(re.findall(r"([\w:]+)\{", query)) <= exported, query
