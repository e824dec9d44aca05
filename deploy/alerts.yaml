# Prometheus rules. Each alert has a runbook entry in docs/monitoring.md.
groups:
  - name: firn
    rules:
      - alert: FirnDown
        expr: up{job="firn"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot reach {{ $labels.instance }}."
          runbook: docs/monitoring.md#firndown

      - alert: FirnNotReady
        expr: firn_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot issue snowflake IDs."
          runbook: docs/monitoring.md#firnnotready

      - alert: FirnServerSilent
        # Every server of a space counts the same ones.
        expr: max without (instance, pod, state) (firn_servers{state="silent"}) > 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of Firn's servers stopped leaving signs of life without having shut down."
          runbook: docs/monitoring.md#firnserversilent

      - alert: FirnSignOfLifeFailing
        expr: firn_sign_of_life_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write its sign of life."
          runbook: docs/monitoring.md#firnsignoflifefailing

      - alert: FirnCeilingNear
        expr: firn_ceiling_remaining_seconds < 120 and increase(firn_lease_renewals_total[1m]) == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not renewing, and has under two minutes of snowflake IDs left."
          runbook: docs/monitoring.md#firnceilingnear

      - alert: FirnStoreErrors
        expr: sum without (operation) (rate(firn_store_errors_total[1m])) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Calls from {{ $labels.instance }} to the store keep failing."
          runbook: docs/monitoring.md#firnstoreerrors

      - alert: FirnStoreSlow
        expr: histogram_quantile(0.9, rate(firn_store_duration_seconds_bucket{operation="put"}[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writes from {{ $labels.instance }} to the store are slow."
          runbook: docs/monitoring.md#firnstoreslow

      - alert: FirnLostWrites
        expr: firn_lost_writes == 1
        labels: {severity: critical}
        annotations:
          summary: "The store of {{ $labels.instance }} has lost writes, so IDs may have been repeated. Run firn store recover --by N."
          runbook: docs/monitoring.md#firnlostwrites

      - alert: FirnStoreRefused
        expr: firn_store_refused == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} reserves nothing more: its ID space has moved, or is not in its store."
          runbook: docs/monitoring.md#firnstorerefused

      - alert: FirnMirrorLostWrites
        # The second part catches a loss that was found before the first scrape.
        expr: increase(firn_mirror_losses_total[15m]) > 0 or (firn_mirror_losses_total > 0 unless firn_mirror_losses_total offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.store }} store of {{ $labels.instance }} lost or missed writes that the other one has."
          runbook: docs/monitoring.md#firnmirrorlostwrites

      - alert: FirnMirrorOutOfSync
        expr: firn_mirror_in_sync == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot bring the two stores of its mirror up to date."
          runbook: docs/monitoring.md#firnmirroroutofsync

      - alert: FirnHalfMirror
        expr: firn_half_mirror == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} writes to only one store of a mirrored space."
          runbook: docs/monitoring.md#firnhalfmirror

      - alert: FirnLeaseLost
        expr: increase(firn_leases_lost_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lost a worker; the store may have lost writes."
          runbook: docs/monitoring.md#firnleaselost

      - alert: FirnFewFreeWorkers
        expr: sum without (state) (firn_workers{state=~"free|pinned"}) / sum without (state) (firn_workers) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Under a tenth of the worker numbers open to {{ $labels.instance }} are free."
          runbook: docs/monitoring.md#firnfewfreeworkers

      - alert: FirnClockWrong
        expr: firn_clock_alarm == 1 or firn_clock_lead_seconds > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The time in the IDs of {{ $labels.instance }} differs from its wall clock."
          runbook: docs/monitoring.md#firnclockwrong

      - alert: FirnTicksFull
        expr: rate(firn_tick_waits_total[5m]) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Callers of {{ $labels.instance }} often wait for the next tick."
          runbook: docs/monitoring.md#firnticksfull

      - alert: FirnKeyHalted
        expr: firn_key_halted == 1 or label_replace(firn_family_keys_halted > 0, "key", "$1*", "family", "(.*)")
        labels: {severity: critical}
        annotations:
          summary: "Key {{ $labels.key }} is halted on {{ $labels.instance }}. Run firn store recover --by N."
          runbook: docs/monitoring.md#firnkeyhalted

      - alert: FirnKeyFilling
        expr: firn_key_fullness_ratio > 0.7 or label_replace(firn_family_fullness_ratio > 0.7, "key", "$1*", "family", "(.*)")
        labels: {severity: warning}
        annotations:
          summary: "Key {{ $labels.key }} has used {{ $value | humanizePercentage }} of its IDs."
          runbook: docs/monitoring.md#firnkeyfilling

      - alert: FirnKeyNearlyFull
        expr: firn_key_fullness_ratio > 0.9 or label_replace(firn_family_fullness_ratio > 0.9, "key", "$1*", "family", "(.*)")
        labels: {severity: critical}
        annotations:
          summary: "Key {{ $labels.key }} has used {{ $value | humanizePercentage }} of its IDs, and gives errors once they are gone."
          runbook: docs/monitoring.md#firnkeynearlyfull

      - alert: FirnKeyEnding
        expr: firn_key_until_max_ids < 90 * (firn_key_until_max_ids offset 1d - firn_key_until_max_ids)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "At the last day's rate, key {{ $labels.key }} reaches its max within 90 days."
          runbook: docs/monitoring.md#firnkeyending

      - alert: FirnKeyRunningDry
        # An ordered key has no series of remaining IDs, and never counts as starved.
        expr: firn_key_remaining_ids < 30 * rate(firn_key_issued_total[5m]) and firn_key_halted == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Key {{ $labels.key }} has under 30 seconds of IDs in hand on {{ $labels.instance }}."
          runbook: docs/monitoring.md#firnkeyrunningdry

      - alert: FirnKeysStarving
        expr: rate(firn_keys_starved_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Callers of {{ $labels.instance }} keep waiting for new ranges."
          runbook: docs/monitoring.md#firnkeysstarving

      - alert: FirnCertificateEnding
        expr: firn_certificate_end_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} ends within 14 days."
          runbook: docs/monitoring.md#firncertificateending

      - alert: FirnReloadFailing
        expr: firn_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reload its {{ $labels.what }}, and may not start again."
          runbook: docs/monitoring.md#firnreloadfailing

      - alert: FirnTokenRefused
        expr: rate(firn_token_refusals_total{purpose="issuing"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing token {{ $labels.token }}: {{ $labels.code }}."
          runbook: docs/monitoring.md#firntokenrefused

      - alert: FirnRequestsFailing
        expr: sum without (code) (rate(firn_request_errors_total{code=~"unavailable|exhausted|internal"}[5m])) / rate(firn_request_duration_seconds_count[5m]) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the {{ $labels.protocol }} requests to {{ $labels.instance }} fail."
          runbook: docs/monitoring.md#firnrequestsfailing

      - alert: FirnOverloaded
        expr: rate(firn_overload_refusals_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps refusing requests, since it is short of {{ $labels.short_of }}."
          runbook: docs/monitoring.md#firnoverloaded

      - alert: FirnLayoutEnding
        expr: firn_layout_remaining_seconds < 365 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The layout of {{ $labels.instance }} ends within a year."
          runbook: docs/monitoring.md#firnlayoutending
