# Cases for `promtool test rules`, with one sample a minute. Each alert fires for its fault, and
# stays quiet for the harmless thing that looks most like it.
rule_files: [rules.yaml]
tests:
  - name: one node down is no outage, and all of them is
    interval: 1m
    input_series:
      - {series: 'up{job="barricade", pod="a"}', values: 0x20}
      - {series: 'up{job="barricade", pod="b"}', values: 1x10 0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeDown", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: [{value: 1}]

  - name: having no pods at all is an outage
    interval: 1m
    input_series:
      - {series: 'up{job="barricade"}', values: 1x5 stale}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeDown", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeDown", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{value: 1}]

  - name: actions are slow once over 1% of them pass 100 ms
    interval: 1m
    input_series:
      - {series: 'barricade_action_seconds_bucket{le="0.1"}', values: 0+995x20 20850+950x20}
      - {series: 'barricade_action_seconds_bucket{le="1"}', values: 0+1000x41}
      - {series: 'barricade_action_seconds_bucket{le="+Inf"}', values: 0+1000x41}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeActionsSlow", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeActionsSlow", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{value: 1}]

  - name: a failover passes, illegal actions are no fault, and lasting failures fire
    interval: 1m
    input_series:
      - {series: 'barricade_actions_total', values: 0+1000x30}
      - {series: 'barricade_refusals_total{code="illegal_action"}', values: 0+500x30}
      - {series: 'barricade_refusals_total{code="unavailable"}', values: 0x4 500x10 550+50x14}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeActionsFailing", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeActionsFailing", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeActionsFailing", alertstate="firing"})
        eval_time: 22m
        exp_samples: [{value: 1}]

  - name: actions that all fail fire
    interval: 1m
    input_series:
      - {series: 'barricade_actions_total', values: 1000x10}
      - {series: 'barricade_refusals_total{code="unavailable"}', values: 0+5x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeActionsFailing", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{value: 1}]

  - name: long waits count only when there are players to pair
    interval: 1m
    input_series:
      - {series: 'barricade_queue_wait_seconds_bucket{le="30"}', values: 0x60}
      - {series: 'barricade_queue_wait_seconds_bucket{le="60"}', values: 0+2x30 120+60x29}
      - {series: 'barricade_queue_wait_seconds_bucket{le="+Inf"}', values: 0+2x30 120+60x29}
      - {series: 'barricade_queue_wait_seconds_count', values: 0+2x30 120+60x29}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeQueueWaitLong", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeQueueWaitLong", alertstate="firing"})
        eval_time: 50m
        exp_samples: [{value: 1}]

  - name: the matchmaker may move to another node, but not stop
    interval: 1m
    input_series:
      - {series: 'barricade_matchmaker_waves_total{pod="a"}', values: 0+60x5 300x20}
      - {series: 'barricade_matchmaker_waves_total{pod="b"}', values: 0x5 60+60x5 360x14}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 16m
        exp_samples: [{value: 1}]

  - name: waves that seat nobody from a long queue are a stopped matchmaker
    interval: 1m
    input_series:
      - {series: 'barricade_matchmaker_waves_total', values: 0+60x20}
      - {series: 'barricade_queue_depth{bracket="1200"}', values: 1x10 40x10}
      - {series: 'barricade_queue_wait_seconds_count', values: 8x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{value: 1}]

  - name: a steady share of abandonment is a habit, and a rise is a fault
    interval: 1m
    input_series:
      - {series: 'barricade_matches_ended_total{reason="goal"}', values: 0+30x620}
      - {series: 'barricade_matches_ended_total{reason="abandonment"}', values: 0+10x600 6100+100x19}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeAbandonmentRising", alertstate="firing"})
        eval_time: 600m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeAbandonmentRising", alertstate="firing"})
        eval_time: 616m
        exp_samples: [{value: 1}]

  - name: a few abandonments on a quiet night are no rise
    interval: 1m
    input_series:
      - {series: 'barricade_matches_ended_total{reason="goal"}', values: 0+1x60 60x20}
      - {series: 'barricade_matches_ended_total{reason="abandonment"}', values: 0x60 3x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeAbandonmentRising", alertstate="firing"})
        eval_time: 74m
        exp_samples: []

  - name: matches may lack an owner for the length of an adoption
    interval: 1m
    input_series:
      - {series: 'barricade_matches_ownerless', values: 0 900 0x3 4x5}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchesOwnerless", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchesOwnerless", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchesOwnerless", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{value: 1}]

  - name: results may be unsettled for a moment
    interval: 1m
    input_series:
      - {series: 'barricade_results_unsettled', values: 0 3 3 0x3 1x5}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeResultsUnsettled", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeResultsUnsettled", alertstate="firing"})
        eval_time: 11m
        exp_samples: [{value: 1}]

  - name: one node that stays cut off from the store fires
    interval: 1m
    input_series:
      - {series: 'barricade_store_up{pod="a"}', values: 1x10}
      - {series: 'barricade_store_up{pod="b"}', values: 1 0 1x3 0x4}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreUnreachable", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreUnreachable", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{value: 1}]

  - name: one burst of store errors passes, and a trickle fires
    interval: 1m
    input_series:
      - {series: 'barricade_store_errors_total{op="append"}', values: 0 5000x9 5030+30x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreErrors", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreErrors", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreErrors", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{value: 1}]

  - name: the refusals of one stall pass, and lasting overload fires
    interval: 1m
    input_series:
      - {series: 'barricade_store_refused_total{priority="action"}', values: 0 5000x9 5600+600x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreOverloaded", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreOverloaded", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{value: 1}]

  - name: a replica may miss a moment, but not fall behind
    interval: 1m
    input_series:
      - {series: 'barricade_replica_timeouts_total', values: 0 20x9 22+2x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeReplicaLagging", alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeReplicaLagging", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeReplicaLagging", alertstate="firing"})
        eval_time: 18m
        exp_samples: [{value: 1}]

  - name: one node near its limit fires though the others have room
    interval: 1m
    input_series:
      - {series: 'barricade_sockets{pod="a"}', values: 16000x10 18000x10}
      - {series: 'barricade_sockets{pod="b"}', values: 100x21}
      - {series: 'barricade_sockets_limit{pod="a"}', values: 20000x21}
      - {series: 'barricade_sockets_limit{pod="b"}', values: 20000x21}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeSocketsNearLimit", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeSocketsNearLimit", alertstate="firing"})
        eval_time: 17m
        exp_samples: [{value: 1}]

  - name: one panic fires, and is forgotten
    interval: 1m
    input_series:
      - {series: 'barricade_match_panics_total', values: 0x5 1x25}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchPanicked", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchPanicked", alertstate="firing"})
        eval_time: 7m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeMatchPanicked", alertstate="firing"})
        eval_time: 30m
        exp_samples: []

  - name: an outage of three minutes in front of the nodes fires while it lasts
    interval: 1m
    input_series:
      - {series: 'barricade_sockets{pod="a"}', values: 50x19 0x2 50x10}
      - {series: 'barricade_sockets{pod="b"}', values: 50x19 0x2 50x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 19m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 21m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 23m
        exp_samples: []

  - name: a deploy, an evening and a quiet night are no collapse
    interval: 1m
    input_series:
      - {series: 'barricade_sockets{pod="a"}', values: 1000x9 0x10 0x60}
      - {series: 'barricade_sockets{pod="b"}', values: 1000x9 2000x10 2000-60x25 400 370 340 310 280 250 225 200 180 160 145 130 115 100 90 80 70 60 55 50 45 40 38 36 34 32 30 5x7}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 12m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 35m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 80m
        exp_samples: []

  - name: a proxy that restarts is no outage, and one that stays away is
    interval: 1m
    input_series:
      - {series: 'barricade_countdowns_held{pod="a"}', values: 0x4 1 0x4 1x4}
      - {series: 'barricade_countdowns_held{pod="b"}', values: 0x15}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeCountdownsHeld", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeCountdownsHeld", alertstate="firing"})
        eval_time: 6m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeCountdownsHeld", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{value: 1}]

  - name: a store that is away is not lost, and one that is lost is not called away
    interval: 1m
    input_series:
      - {series: 'barricade_store_up{pod="a"}', values: 0x20}
      - {series: 'barricade_store_lost{pod="a"}', values: 0x9 1x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreLost", alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreUnreachable", alertstate="firing"})
        eval_time: 9m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeStoreLost", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeStoreUnreachable", alertstate="firing"})
        eval_time: 12m
        exp_samples: []

  - name: a queue may stand still in a pause, but not after it
    interval: 1m
    input_series:
      - {series: 'barricade_matchmaker_waves_total', values: 0+60x30}
      - {series: 'barricade_queue_depth{bracket="1200"}', values: 40x30}
      - {series: 'barricade_queue_wait_seconds_count', values: 8x30}
      - {series: 'barricade_matches_paused{pod="a"}', values: 1x20 0x9}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 25m
        exp_samples: [{value: 1}]

  - name: waves must run even in a pause
    interval: 1m
    input_series:
      - {series: 'barricade_matchmaker_waves_total', values: 300x10}
      - {series: 'barricade_matches_paused', values: 1x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeMatchmakerStopped", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{value: 1}]

  - name: tickets that waited out a pause are no long wait, and those long after it are
    interval: 1m
    input_series:
      - {series: 'barricade_queue_wait_seconds_bucket{le="30"}', values: 0x60}
      - {series: 'barricade_queue_wait_seconds_bucket{le="60"}', values: 0x20 200+200x39}
      - {series: 'barricade_queue_wait_seconds_bucket{le="+Inf"}', values: 0x20 200+200x39}
      - {series: 'barricade_queue_wait_seconds_count', values: 0x20 200+200x39}
      - {series: 'barricade_matches_paused', values: 1x20 0x39}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeQueueWaitLong", alertstate="firing"})
        eval_time: 33m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeQueueWaitLong", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{value: 1}]

  - name: players who leave during a pause are no collapse, even once it is lifted
    interval: 1m
    input_series:
      - {series: 'barricade_sockets{pod="a"}', values: 1000x10 100x15}
      - {series: 'barricade_matches_paused{pod="a"}', values: 0x9 1x4 0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeSocketsCollapsed", alertstate="firing"})
        eval_time: 18m
        exp_samples: []

  - name: a pause may last an hour, through a deploy
    interval: 1m
    input_series:
      - {series: 'barricade_matches_paused{pod="a"}', values: 1x30 stale}
      - {series: 'barricade_matches_paused{pod="b"}', values: _x29 1x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadePauseLeftOn", alertstate="firing"})
        eval_time: 59m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadePauseLeftOn", alertstate="firing"})
        eval_time: 61m
        exp_samples: [{value: 1}]

  - name: a large undo takes minutes, and a stuck one fires
    interval: 1m
    input_series:
      - {series: 'barricade_undos_pending{pod="a"}', values: 1x10 0x4 1x20}
      - {series: 'barricade_undos_pending{pod="b"}', values: 0x36}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeUndoStuck", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeUndoStuck", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeUndoStuck", alertstate="firing"})
        eval_time: 32m
        exp_samples: [{value: 1}]

  - name: a Redis that fills in five hours warns in the first, and pages before the last is out
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes{pod="a"}', values: 120+12x300}
      - {series: 'barricade_store_memory_limit_bytes{pod="a"}', values: 4000x300}
      - {series: 'barricade_store_memory_bytes{pod="b"}', values: 0x300}
      - {series: 'barricade_store_memory_limit_bytes{pod="b"}', values: 0x300}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 25m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{value: 1}]
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"}[270m]))
        eval_time: 270m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"})
        eval_time: 280m
        exp_samples: [{value: 1}]
    alert_rule_test:
      - alertname: BarricadeStoreFilling
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Redis uses 15% of its memory, and will be full within 6 hours at this pace.
              runbook: docs/runbook.md#barricadestorefilling

  - name: memory that rises until the first matches leave, or jumps in a restore, is not filling
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes', values: 10+36x10 370x60 2000x60}
      - {series: 'barricade_store_memory_limit_bytes', values: 4000x132}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"}[130m]))
        eval_time: 130m
        exp_samples: []

  - name: slow growth warns only past 70%
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes', values: 2700+1x200}
      - {series: 'barricade_store_memory_limit_bytes', values: 4000x200}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"}[125m]))
        eval_time: 125m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 140m
        exp_samples: [{value: 1}]
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"}[200m]))
        eval_time: 200m
        exp_samples: []
    alert_rule_test:
      - alertname: BarricadeStoreFilling
        eval_time: 140m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Redis uses 71% of its memory.
              runbook: docs/runbook.md#barricadestorefilling

  - name: two nodes that report the memory do not double it
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes{pod="a"}', values: 2000x60}
      - {series: 'barricade_store_memory_limit_bytes{pod="a"}', values: 4000x60}
      - {series: 'barricade_store_memory_bytes{pod="b"}', values: 0x9 2000x50}
      - {series: 'barricade_store_memory_limit_bytes{pod="b"}', values: 0x9 4000x50}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []

  - name: the embedded store has no memory to fill
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes', values: 0x60}
      - {series: 'barricade_store_memory_limit_bytes', values: 0x60}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []
      - expr: count(max_over_time(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []

  - name: a nearly full Redis fires through a change of the reporting node, until it gets room
    interval: 1m
    input_series:
      - {series: 'barricade_store_memory_bytes{pod="a"}', values: 3800x39 stale}
      - {series: 'barricade_store_memory_limit_bytes{pod="a"}', values: 4000x39 stale}
      - {series: 'barricade_store_memory_bytes{pod="b"}', values: 0x42 3800x30}
      - {series: 'barricade_store_memory_limit_bytes{pod="b"}', values: 0x42 4000x6 8000x23}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 42m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"})
        eval_time: 42m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeStoreFilling", alertstate="firing"})
        eval_time: 52m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeStoreNearlyFull", alertstate="firing"})
        eval_time: 52m
        exp_samples: []

  - name: PostgreSQL may restart, but not stay away from a node
    interval: 1m
    input_series:
      - {series: 'barricade_archive_down{pod="a"}', values: 0x4 1x2 0x6 1x10}
      - {series: 'barricade_archive_down{pod="b"}', values: 0x4 1x2 0x17}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveUnreachable", alertstate="firing"}[18m]))
        eval_time: 18m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeArchiveUnreachable", alertstate="firing"})
        eval_time: 21m
        exp_samples: [{value: 1}]

  - name: a busy archive always has a backlog, which grows with the load
    interval: 1m
    input_series:
      - {series: 'barricade_archive_backlog', values: 3000+50x60}
      - {series: 'barricade_archive_copied_total', values: 0+360000x60}
      - {series: 'barricade_archive_moved_total', values: 0+360000x60}
      - {series: 'barricade_matches_ended_total', values: 0+360000x60}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveStuck", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []

  - name: an idle archive is not stuck, and one with a few waiting matches is, whichever node reports them
    interval: 1m
    input_series:
      - {series: 'barricade_archive_backlog{pod="a"}', values: 0x29 3x5 stale}
      - {series: 'barricade_archive_backlog{pod="b"}', values: 0x36 3x23}
      - {series: 'barricade_archive_copied_total{pod="b"}', values: 50x60}
      - {series: 'barricade_archive_moved_total{pod="b"}', values: 50x60}
      - {series: 'barricade_matches_ended_total{pod="b"}', values: 50x60}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveStuck", alertstate="firing"}[38m]))
        eval_time: 38m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeArchiveStuck", alertstate="firing"})
        eval_time: 41m
        exp_samples: [{value: 1}]
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"}[60m]))
        eval_time: 60m
        exp_samples: []

  - name: the first move of old matches is a large backlog that falls, through a change of the mover
    interval: 1m
    input_series:
      - {series: 'barricade_archive_backlog{pod="a"}', values: 0x9 5000000-50000x29 stale}
      - {series: 'barricade_archive_backlog{pod="b"}', values: 0x41 3400000-50000x38}
      - {series: 'barricade_archive_copied_total{pod="a"}', values: 0x9 0+53600x29 stale}
      - {series: 'barricade_archive_copied_total{pod="b"}', values: 0x41 0+53600x38}
      - {series: 'barricade_archive_moved_total{pod="a"}', values: 0x9 0+50000x29 stale}
      - {series: 'barricade_archive_moved_total{pod="b"}', values: 0x41 0+50000x38}
      - {series: 'barricade_matches_ended_total{pod="b"}', values: 0+3600x80}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveStuck", alertstate="firing"}[80m]))
        eval_time: 80m
        exp_samples: []
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"}[80m]))
        eval_time: 80m
        exp_samples: []

  - name: an archive that takes half of the matches falls behind, until it catches up
    interval: 1m
    input_series:
      - {series: 'barricade_archive_backlog', values: 60+1800x30 50000-4000x10}
      - {series: 'barricade_archive_copied_total', values: 0+1800x30 61600+7600x10}
      - {series: 'barricade_archive_moved_total', values: 0+1800x41}
      - {series: 'barricade_matches_ended_total', values: 0+3600x41}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"}[15m]))
        eval_time: 15m
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeArchiveBehind", alertstate="firing"})
        eval_time: 40m
        exp_samples: []
      - expr: count(max_over_time(ALERTS{alertname="BarricadeArchiveStuck", alertstate="firing"}[40m]))
        eval_time: 40m
        exp_samples: []

  - name: a daily backup is fresh, even while no node reports it
    interval: 5m
    input_series:
      - {series: 'barricade_backup_timestamp_seconds{pod="a"}', values: 0x11 3600x287 90000x29 stale}
      - {series: 'barricade_backup_timestamp_seconds{pod="b"}', values: 0x339 90000x20}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"}[30h]))
        eval_time: 30h
        exp_samples: []

  - name: a backup grows old through a change of the reporting node, until the next one
    interval: 5m
    input_series:
      - {series: 'barricade_backup_timestamp_seconds{pod="a"}', values: 0x11 3600x317 stale}
      - {series: 'barricade_backup_timestamp_seconds{pod="b"}', values: 0x333 3600x13 104400x5}
    promql_expr_test:
      - expr: count(max_over_time(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"}[27h]))
        eval_time: 27h
        exp_samples: []
      - expr: count(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"})
        eval_time: 27h15m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"})
        eval_time: 27h40m
        exp_samples: [{value: 1}]
      - expr: count(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"})
        eval_time: 29h5m
        exp_samples: []
    alert_rule_test:
      - alertname: BarricadeBackupOld
        eval_time: 27h40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The last good backup is over 26 hours old, from 1970-01-01 01:00:00 +0000 UTC.
              runbook: docs/runbook.md#barricadebackupold

  - name: a store that was never backed up says so
    interval: 5m
    input_series:
      - {series: 'barricade_backup_timestamp_seconds', values: 0x324}
    promql_expr_test:
      - expr: count(ALERTS{alertname="BarricadeBackupOld", alertstate="firing"})
        eval_time: 27h
        exp_samples: [{value: 1}]
    alert_rule_test:
      - alertname: BarricadeBackupOld
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No backup of this store has ever succeeded.
              runbook: docs/runbook.md#barricadebackupold
