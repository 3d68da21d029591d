# The server with Prometheus and Grafana. Set NEXTOK_API_KEY and GRAFANA_PASSWORD first: see docs/deploy.md.
name: nextok

services:
  nextok:
    image: nextok:cpu
    build:
      context: ..
      args:
        TORCH_SOURCE:
    environment:
      NEXTOK_API_KEY: ${NEXTOK_API_KEY:?choose a key for the API}
      NEXTOK_METRICS_PORT: 9400
      # These pass through where they are set.
      NEXTOK_MODEL:
      NEXTOK_QUANTIZE:
      HF_TOKEN:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - cache:/cache
      - ../weights:/weights:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 40s # the drain takes up to 30 s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for Grafana's admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/nextok.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  cache:
  prometheus:
  grafana:
