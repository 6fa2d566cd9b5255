# Without the Operator, `sed '1,/^spec:/d' alerts.yaml` is a plain Prometheus rule file.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: barricade
  labels:
    app.kubernetes.io/name: barricade
spec:
  groups:
    - name: barricade-players
      rules:
        - alert: BarricadeDown
          expr: sum by (namespace) (up{job="barricade"}) == 0 or absent(up{job="barricade"})
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No node answers Prometheus.
            runbook: docs/runbook.md#barricadedown
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadedown

        - alert: BarricadeActionsSlow
          expr: |
            histogram_quantile(0.99, sum by (namespace, le) (rate(barricade_action_seconds_bucket[5m]))) > 0.1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One action in a hundred takes over {{ $value | humanizeDuration }}.
            runbook: docs/runbook.md#barricadeactionsslow
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadeactionsslow

        - alert: BarricadeActionsFailing
          expr: |
            sum by (namespace) (rate(barricade_refusals_total{code="unavailable"}[2m]))
              > 0.01 * sum by (namespace) (rate(barricade_actions_total[2m]))
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: Players are told "unavailable" for more than 1% of their actions.
            runbook: docs/runbook.md#barricadeactionsfailing
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadeactionsfailing

        - alert: BarricadeQueueWaitLong
          # With few players a long wait is nobody's fault, hence the floor on seatings. Tickets wait out a pause.
          expr: |
            histogram_quantile(0.9, sum by (namespace, le) (rate(barricade_queue_wait_seconds_bucket[10m]))) > 30
              and sum by (namespace) (rate(barricade_queue_wait_seconds_count[10m])) > 0.1
              unless max by (namespace) (max_over_time(barricade_matches_paused[10m])) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: One player in ten waits over {{ $value | humanizeDuration }} for a match.
            runbook: docs/runbook.md#barricadequeuewaitlong
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadequeuewaitlong

        - alert: BarricadeMatchmakerStopped
          # Either no waves run, or they run and seat nobody from a queue that must hold a pair. Waves run in a pause too.
          expr: |
            sum by (namespace) (rate(barricade_matchmaker_waves_total[1m])) == 0
              or (
                sum by (namespace) (barricade_queue_depth) >= 10
                and sum by (namespace) (rate(barricade_queue_wait_seconds_count[1m])) == 0
                unless max by (namespace) (barricade_matches_paused) == 1
              )
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Nobody is being paired.
            runbook: docs/runbook.md#barricadematchmakerstopped
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadematchmakerstopped

        - alert: BarricadeSocketsCollapsed
          # Players drift off over hours, and a deploy moves them within seconds. The floor spares a quiet night.
          # A pause sends players away, and BarricadeCountdownsHeld still watches over those who are seated.
          expr: |
            max_over_time(sum by (namespace) (barricade_sockets)[10m:15s]) - sum by (namespace) (barricade_sockets)
              >= 40 > sum by (namespace) (barricade_sockets)
              unless max by (namespace) (max_over_time(barricade_matches_paused[10m])) == 1
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value }} sockets, over half of them all, are gone within ten minutes."
            runbook: docs/runbook.md#barricadesocketscollapsed
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadesocketscollapsed

        - alert: BarricadeCountdownsHeld
          # A proxy that restarts holds them for a few seconds.
          expr: sum by (namespace) (barricade_countdowns_held) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: The seated players of {{ $value }} nodes vanished at once, and are not coming back.
            runbook: docs/runbook.md#barricadecountdownsheld
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadecountdownsheld

        - alert: BarricadeAbandonmentRising
          # Over a fifth of the endings, twice the past day's share, and enough of them to mean it.
          expr: |
            (
              sum by (namespace) (rate(barricade_matches_ended_total{reason="abandonment"}[15m]))
                / sum by (namespace) (rate(barricade_matches_ended_total[15m]))
            ) > 0.2 > 2 * (
              sum by (namespace) (rate(barricade_matches_ended_total{reason="abandonment"}[1d]))
                / sum by (namespace) (rate(barricade_matches_ended_total[1d]))
            )
              and sum by (namespace) (increase(barricade_matches_ended_total{reason="abandonment"}[15m])) >= 10
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanizePercentage }} of matches end by abandonment."
            runbook: docs/runbook.md#barricadeabandonmentrising
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadeabandonmentrising

        - alert: BarricadeMatchesOwnerless
          expr: sum by (namespace) (barricade_matches_ownerless) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value }} live matches have no node, and stand still."
            runbook: docs/runbook.md#barricadematchesownerless
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadematchesownerless

        - alert: BarricadeResultsUnsettled
          expr: sum by (namespace) (barricade_results_unsettled) > 0
          for: 3m
          labels: {severity: critical}
          annotations:
            summary: The players of {{ $value }} finished matches cannot queue again.
            runbook: docs/runbook.md#barricaderesultsunsettled
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricaderesultsunsettled

        - alert: BarricadePauseLeftOn
          expr: max by (namespace) (barricade_matches_paused) == 1
          for: 1h
          labels: {severity: critical}
          annotations:
            summary: New matches have been paused for over an hour.
            runbook: docs/runbook.md#barricadepauselefton
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadepauselefton

        - alert: BarricadeUndoStuck
          expr: max by (namespace) (barricade_undos_pending) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} voids or refunds are half done."
            runbook: docs/runbook.md#barricadeundostuck
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadeundostuck

    - name: barricade-causes
      rules:
        - alert: BarricadeStoreLost
          expr: sum by (namespace) (barricade_store_lost) > 0
          labels: {severity: critical}
          annotations:
            summary: The store has lost its data. Nothing is served until a restore, or an accepted loss.
            runbook: docs/runbook.md#barricadestorelost
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestorelost

        - alert: BarricadeStoreUnreachable
          expr: count by (namespace) (barricade_store_up == 0 unless barricade_store_lost == 1)
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value }} nodes cannot reach the store."
            runbook: docs/runbook.md#barricadestoreunreachable
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestoreunreachable

        - alert: BarricadeStoreErrors
          # `for` outlasts the window, so one failover does not fire it.
          expr: sum by (namespace) (rate(barricade_store_errors_total[2m])) > 0.1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanize }} store calls a second fail."
            runbook: docs/runbook.md#barricadestoreerrors
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestoreerrors

        - alert: BarricadeStoreOverloaded
          # `for` outlasts the window, so one stall does not fire it.
          expr: sum by (namespace) (rate(barricade_store_refused_total[2m])) > 0.1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanize }} store calls a second are refused, since Redis cannot keep up."
            runbook: docs/runbook.md#barricadestoreoverloaded
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestoreoverloaded

        - alert: BarricadeStoreFilling
          # Over 70%, or full within 6 hours. `for` outlasts the window and the rise that ends when the first matches
          # leave for the archive. The last reading stands while no node reports one.
          expr: |
            last_over_time(
              max by (namespace) (barricade_store_memory_bytes / (barricade_store_memory_limit_bytes > 0))[15m:30s]
            ) > 0.7
              or last_over_time(
                max by (namespace) (barricade_store_memory_bytes / (barricade_store_memory_limit_bytes > 0))[15m:30s]
              ) and predict_linear(
                max by (namespace) (barricade_store_memory_bytes / (barricade_store_memory_limit_bytes > 0))[10m:30s],
                6 * 3600
              ) > 1
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: >-
              Redis uses {{ $value | humanizePercentage }} of its memory
              {{- if le $value 0.7 }}, and will be full within 6 hours at this pace{{ end }}.
            runbook: docs/runbook.md#barricadestorefilling
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestorefilling

        - alert: BarricadeStoreNearlyFull
          expr: |
            last_over_time(
              max by (namespace) (barricade_store_memory_bytes / (barricade_store_memory_limit_bytes > 0))[15m:30s]
            ) > 0.85
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: Redis uses {{ $value | humanizePercentage }} of its memory. Play stops when it is full.
            runbook: docs/runbook.md#barricadestorenearlyfull
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadestorenearlyfull

        - alert: BarricadeReplicaLagging
          expr: sum by (namespace) (rate(barricade_replica_timeouts_total[2m])) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: No Redis replica confirms writes in time, so a failover could lose some.
            runbook: docs/runbook.md#barricadereplicalagging
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadereplicalagging

        - alert: BarricadeSocketsNearLimit
          expr: barricade_sockets / barricade_sockets_limit > 0.85
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.instance }} holds {{ $value | humanizePercentage }} of the sockets it may."
            runbook: docs/runbook.md#barricadesocketsnearlimit
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadesocketsnearlimit

        - alert: BarricadeMatchPanicked
          expr: sum by (namespace) (increase(barricade_match_panics_total[15m])) > 0
          labels: {severity: warning}
          annotations:
            summary: A match hit a bug, and was reloaded from the store.
            runbook: docs/runbook.md#barricadematchpanicked
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadematchpanicked

    - name: barricade-archive-and-backups
      rules:
        - alert: BarricadeArchiveUnreachable
          expr: sum by (namespace) (barricade_archive_down) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value }} nodes cannot read the archive, so they show no archived match or history."
            runbook: docs/runbook.md#barricadearchiveunreachable
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadearchiveunreachable

        - alert: BarricadeArchiveStuck
          # The backlog's window bridges a change of the node that reports it.
          expr: |
            max by (namespace) (max_over_time(barricade_archive_backlog[2m])) > 0
              and sum by (namespace) (rate(barricade_archive_copied_total[5m])) == 0
              and sum by (namespace) (rate(barricade_archive_moved_total[5m])) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanize }} matches wait for the archive, and none is copied or moved."
            runbook: docs/runbook.md#barricadearchivestuck
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadearchivestuck

        - alert: BarricadeArchiveBehind
          # A second's worth of endings is normal. `for` outlasts the window, so the jump at the first move does not fire it.
          expr: |
            max by (namespace) (max_over_time(barricade_archive_backlog[2m]))
              > 1000 > 60 * sum by (namespace) (rate(barricade_matches_ended_total[5m]))
              and deriv((max by (namespace) (barricade_archive_backlog) > 0)[10m:30s]) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $value | humanize }} matches wait for the archive, and their number grows."
            runbook: docs/runbook.md#barricadearchivebehind
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadearchivebehind

        - alert: BarricadeBackupOld
          # A daily backup, and two hours for it to run. The window keeps the time while no node reports it.
          expr: max by (namespace) (max_over_time(barricade_backup_timestamp_seconds[26h])) < time() - 26 * 3600
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: >-
              {{ if eq $value 0.0 }}No backup of this store has ever succeeded.
              {{- else }}The last good backup is over 26 hours old, from {{ $value | humanizeTimestamp }}.{{ end }}
            runbook: docs/runbook.md#barricadebackupold
            runbook_url: https://git.example/barricade/blob/main/docs/runbook.md#barricadebackupold
