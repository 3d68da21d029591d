apiVersion: 1
providers:
  - name: nextok
    type: file
    options:
      path: /etc/grafana/dashboards
