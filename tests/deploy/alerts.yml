# For `promtool test rules`. Instances a and b are two managers, which export the same series.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: a dead worker is told of once, without the spiders that died with it
    interval: 1m
    input_series:
      - {series: 'longline_worker_up{instance="a",role="spiders",worker="s",machine="m"}', values: 1 0x5}
      - {series: 'longline_worker_up{instance="b",role="spiders",worker="s",machine="m"}', values: 1 0x5}
      - {series: 'longline_worker_up{instance="a",role="spider",worker="child",machine="m"}', values: 1 0x5}
      - {series: 'longline_worker_up{instance="a",role="spiders",worker="t",machine="n"}', values: 1x6}
      - {series: 'longline_worker_up{instance="a",role="spider",worker="frozen",machine="n"}', values: 1 0x5}
    alert_rule_test:
      - {alertname: LonglineWorkerDead, eval_time: 1m}
      - alertname: LonglineWorkerDead
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, role: spiders, worker: s, machine: m}
            exp_annotations: {summary: s has stopped sending heartbeats; see its log.}
          - exp_labels: {severity: warning, role: spider, worker: frozen, machine: "n"}
            exp_annotations: {summary: frozen has stopped sending heartbeats; see its log.}

  - name: a role is missing only if it is neither scraped nor heard from
    interval: 1m
    input_series:
      - {series: 'longline_ready{role="manager"}', values: 1x5}
      - {series: 'longline_ready{role="generator"}', values: 0x5}
      - {series: 'longline_worker_up{role="spiders",worker="far"}', values: 1x5}
      - {series: 'longline_worker_up{role="writer",worker="w"}', values: 0x5}
    alert_rule_test:
      - alertname: LonglineRoleMissing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, role: writer}
            exp_annotations: {summary: No `longline writer` is alive.}

  - name: a role that waits is told of once, and a short wait not at all
    interval: 1m
    input_series:
      - {series: 'longline_ready{role="spiders",worker="s"}', values: 0x5}
      - {series: 'longline_ready{role="spiders",worker="t"}', values: 0x5}
      - {series: 'longline_ready{role="spider",worker="child"}', values: 0x5}
      - {series: 'longline_ready{role="writer",worker="w"}', values: 1 1 0 0 1}
    alert_rule_test:
      - alertname: LonglineRoleWaiting
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, role: spiders}
            exp_annotations:
              summary: "`longline spiders` is held up by Redis, the bus or the store; its log says which."

  - name: a writer may hold results for a minute
    interval: 1m
    input_series:
      - {series: 'longline_lag_seconds{role="writer",worker="healthy"}', values: 65x10}
      - {series: 'longline_lag_seconds{role="writer",worker="slow"}', values: 60+60x10}
    alert_rule_test:
      - alertname: LonglineWriterLagging
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, worker: slow}
            exp_annotations: {summary: "slow is over two minutes behind; add writers, or look at the store."}

  - name: a run that is slow, paused or idle is not stalled, and a manager's exit is no progress
    interval: 1m
    input_series:
      - {series: 'longline_run_requests{instance="a",run="stuck",collector="c",outcome="saved"}', values: 9x20}
      - {series: 'longline_run_requests{instance="b",run="stuck",collector="c",outcome="saved"}', values: 9x7 stale}
      - {series: 'longline_run_remaining{instance="a",run="stuck"}', values: 5x20}
      - {series: 'longline_run_requests{run="slow",collector="c",outcome="saved"}', values: 0+1x20}
      - {series: 'longline_run_remaining{run="slow"}', values: 5x20}
      - {series: 'longline_run_requests{run="paused",collector="c",outcome="saved"}', values: 9x20}
      - {series: 'longline_run_remaining{run="paused"}', values: 5x20}
      - {series: 'longline_run_paused{run="paused"}', values: 1x20}
      - {series: 'longline_run_requests{run="idle",collector="c",outcome="saved"}', values: 9x20}
      - {series: 'longline_run_remaining{run="idle"}', values: 0x20}
    alert_rule_test:
      - {alertname: LonglineRunStalled, eval_time: 9m}
      - alertname: LonglineRunStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, run: stuck, collector: c}
            exp_annotations: {summary: A run of c makes no progress; see `longline logs stuck`.}

  - name: a store in trouble
    interval: 1m
    input_series:
      - {series: 'longline_run_troubled{instance="a",run="r",collector="c"}', values: 1x5}
      - {series: 'longline_run_troubled{instance="b",run="r",collector="c"}', values: 1x5}
      - {series: 'longline_run_troubled{instance="a",run="well",collector="c"}', values: 0x5}
    alert_rule_test:
      - alertname: LonglineStoreInTrouble
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, run: r, collector: c}
            exp_annotations: {summary: Results of c cannot be stored; see `longline status r`.}

  - name: Redis is not full while it has no limit, or is half used
    interval: 1m
    input_series:
      - {series: 'longline_redis_memory_bytes{instance="a"}', values: 50x19 90x10}
      - {series: 'longline_redis_memory_bytes{instance="b"}', values: 50x19 90x10}
      - {series: 'longline_redis_memory_limit_bytes{instance="a"}', values: 0x9 100x20}
    alert_rule_test:
      - {alertname: LonglineRedisNearlyFull, eval_time: 9m}
      - {alertname: LonglineRedisNearlyFull, eval_time: 19m}
      - alertname: LonglineRedisNearlyFull
        eval_time: 27m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Redis uses 90% of its maxmemory; raise it.}

  - name: failures count when they are recent, many and a large share
    interval: 1m
    input_series:
      - {series: 'longline_run_requests{run="bad",collector="c",outcome="saved"}', values: 0+70x20}
      - {series: 'longline_run_requests{run="bad",collector="c",outcome="failed"}', values: 0+30x20}
      - {series: 'longline_run_requests{run="mended",collector="c",outcome="saved"}', values: 0+90x20}
      - {series: 'longline_run_requests{run="mended",collector="c",outcome="failed"}', values: 9000+10x20}
      - {series: 'longline_run_requests{instance="a",run="few",collector="c",outcome="failed"}', values: 0+3x20}
      - {series: 'longline_run_requests{instance="b",run="few",collector="c",outcome="failed"}', values: 0+3x20}
    alert_rule_test:
      - alertname: LonglineManyFailures
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, run: bad, collector: c}
            exp_annotations: {summary: Over a fifth of c's requests fail; see `longline logs bad`.}
