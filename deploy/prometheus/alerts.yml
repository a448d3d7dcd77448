# Give each group of workers (one --name) a Prometheus job of its own.
# docs/operations.md says what to do about each alert.
groups:
  - name: stream-er
    rules:
      - alert: StreamErDown
        expr: count by (job) (last_over_time(stream_er_role[1h])) unless count by (job) (stream_er_role)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No worker of {{ $labels.job }} answers.

      - alert: StreamErNoOwner
        expr: max by (job, shard) (stream_er_role{role="owner"}) < 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Shard {{ $labels.shard }} has no owner, so nothing is resolved there.

      - alert: StreamErStalled
        expr: stream_er_stalled > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has stopped consuming: {{ $labels.reason }}. See its /readyz."

      - alert: StreamErFallingBehind
        expr: >-
          sum by (job, shard) (stream_er_lag_messages) > 1000
          and sum by (job, shard) (deriv(stream_er_lag_messages[10m])) >= 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The lag of shard {{ $labels.shard }} is not shrinking.

      - alert: StreamErDeadLetters
        expr: sum by (job, cause) (increase(stream_er_dead_letters_total[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Messages were {{ $labels.cause }}. `stream-er follow dead-letters` shows why.

      - alert: StreamErMemoryNearLimit
        expr: process_resident_memory_bytes / stream_er_memory_limit_bytes > 0.85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} will stop consuming when it reaches its memory limit."

      - alert: StreamErOwnerKeepsChanging
        expr: sum by (job) (increase(stream_er_takeovers_total[15m])) > 4 * count by (job) (count by (job, shard) (stream_er_role))
        labels: { severity: warning }
        annotations:
          summary: Shards keep changing hands, and each change reloads one.

      - alert: StreamErEntityTakingOver
        expr: stream_er_largest_entity_records / stream_er_records > 0.05 and stream_er_largest_entity_records > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One entity holds over 5% of shard {{ $labels.shard }}.

      - alert: StreamErPrecisionLow
        expr: stream_er_estimated_precision < 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over a fifth of the pairs that shard {{ $labels.shard }} joins are likely wrong.

      - alert: StreamErResultLooksWrong
        expr: stream_er_quality_warnings{code!="unused-setting"} > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Shard {{ $labels.shard }} has the warning {{ $labels.code }}. See /v1/quality."
