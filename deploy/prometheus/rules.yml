# Every manager exports the same longline_worker_up, longline_run_* and longline_redis_* series, so take their max.
# A "spiders" role repeats the pages, leases and problem of its "spider" processes, so count only one of the two.
groups:
  - name: longline
    rules:
      - record: worker:longline_worker_up:max
        expr: max by (role, worker, machine) (longline_worker_up)
      - record: outcome:longline_run_requests:max
        expr: max by (run, collector, outcome) (longline_run_requests)
      - record: run:longline_run_requests:sum
        expr: sum by (run, collector) (outcome:longline_run_requests:max)

      - alert: LonglineWorkerDead
        # Spiders that died with their role are not news of their own.
        expr: |
          worker:longline_worker_up:max{role!="spider"} == 0
          or (
            worker:longline_worker_up:max{role="spider"} == 0
            unless on (machine) worker:longline_worker_up:max{role="spiders"} == 0
          )
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.worker }} has stopped sending heartbeats; see its log."

      - alert: LonglineRoleMissing
        # A worker lives if it is scraped, or if a manager hears from it: either source may be lacking.
        expr: |
          (
            absent(longline_ready{role="manager"})
            or absent(longline_ready{role="generator"})
            or absent(longline_ready{role="writer"})
            or absent(longline_ready{role="spiders"})
          )
          unless on (role) worker:longline_worker_up:max == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No `longline {{ $labels.role }}` is alive."

      - alert: LonglineRoleWaiting
        expr: count by (role) (longline_ready{role!="spider"} == 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "`longline {{ $labels.role }}` is held up by Redis, the bus or the store; its log says which."

      - alert: LonglineWriterLagging
        # A healthy writer holds results for up to 60 s.
        expr: max by (worker) (longline_lag_seconds{role="writer"}) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.worker }} is over two minutes behind; add writers, or look at the store."

      - alert: LonglineRunStalled
        expr: |
          changes(run:longline_run_requests:sum[5m]) == 0
          and on (run) (longline_run_remaining > 0 or longline_run_unwritten_bytes > 0 or longline_run_sealing == 1)
          unless on (run) longline_run_paused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A run of {{ $labels.collector }} makes no progress; see `longline logs {{ $labels.run }}`."

      - alert: LonglineStoreInTrouble
        expr: max by (run, collector) (longline_run_troubled) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Results of {{ $labels.collector }} cannot be stored; see `longline status {{ $labels.run }}`."

      - alert: LonglineRedisNearlyFull
        expr: max(longline_redis_memory_bytes) / max(longline_redis_memory_limit_bytes > 0) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Redis uses {{ $value | humanizePercentage }} of its maxmemory; raise it."

      - alert: LonglineManyFailures
        expr: |
          sum by (run, collector) (delta(outcome:longline_run_requests:max{outcome="failed"}[10m]))
          / (delta(run:longline_run_requests:sum[10m]) >= 50)
          > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of {{ $labels.collector }}'s requests fail; see `longline logs {{ $labels.run }}`."
