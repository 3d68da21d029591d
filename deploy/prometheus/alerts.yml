groups:
  - name: nextok
    rules:
      - alert: NextokDown
        expr: up{job="nextok"} == 0 or absent(up{job="nextok"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A server cannot be scraped, or is still loading its model.

      - alert: NextokEngineRestarted
        expr: increase(nextok:engine_restarts_total{job="nextok"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: An engine died or hung. Its replies were resumed; the log has its exit status.

      - alert: NextokRepliesFailing
        expr: |
          sum(rate(vllm:request_success_total{job="nextok", finished_reason="error"}[5m]))
            / sum(rate(vllm:request_success_total{job="nextok"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of replies end in an error.

      - alert: NextokRefusingRequests
        expr: rate(nextok:requests_refused_total{job="nextok"}[2m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The queue is full and requests get 429. Add replicas.

      - alert: NextokQueueSlow
        expr: |
          histogram_quantile(0.9, sum by (le) (rate(vllm:request_queue_time_seconds_bucket{job="nextok"}[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One request in ten waits over 5 s for the engine. Add replicas.

      - alert: NextokCacheTooSmall
        expr: rate(vllm:num_preemptions_total{job="nextok"}[5m]) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Sequences are often set aside for lack of pages. Raise --cache-memory or lower --max-num-seqs.
