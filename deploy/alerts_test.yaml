# promtool test rules deploy/alerts_test.yaml
# Every alert fires for the server "ill", and none for "well", which has only just started or has recovered.
rule_files: [alerts.yaml]
evaluation_interval: 30s
tests:
  - interval: 30s
    input_series:
      - {series: 'up{job="firn",instance="ill"}', values: 0x150}
      - {series: 'up{job="firn",instance="well"}', values: 1x150}
      - {series: 'firn_ready{instance="ill"}', values: 0x150}
      - {series: 'firn_ready{instance="well"}', values: 1x150}
      - {series: 'firn_ceiling_remaining_seconds{instance="ill"}', values: 60x150}
      - {series: 'firn_ceiling_remaining_seconds{instance="well"}', values: 5x150}
      - {series: 'firn_lease_renewals_total{instance="ill"}', values: 9x150}
      - {series: 'firn_lease_renewals_total{instance="well"}', values: 0+3x150}
      - {series: 'firn_store_errors_total{operation="put",instance="ill"}', values: 0+1x150}
      - {series: 'firn_store_errors_total{operation="put",instance="well"}', values: 4x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="0.25",instance="ill"}', values: 0x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="0.25",instance="well"}', values: 0+3x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="1",instance="ill"}', values: 0+3x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="1",instance="well"}', values: 0+3x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="+Inf",instance="ill"}', values: 0+3x150}
      - {series: 'firn_store_duration_seconds_bucket{operation="put",le="+Inf",instance="well"}', values: 0+3x150}
      - {series: 'firn_lost_writes{instance="ill"}', values: 0x139 1x10}
      - {series: 'firn_lost_writes{instance="well"}', values: 1x138 0x11}
      - {series: 'firn_store_refused{instance="ill"}', values: 0x139 1x10}
      - {series: 'firn_store_refused{instance="well"}', values: 0x150}
      - {series: 'firn_mirror_losses_total{store="main",instance="ill"}', values: 0x130 1x20}
      - {series: 'firn_mirror_losses_total{store="mirror",instance="ill"}', values: _x130 1x20}
      - {series: 'firn_mirror_losses_total{store="main",instance="well"}', values: 1x150}
      - {series: 'firn_mirror_losses_total{store="mirror",instance="well"}', values: _x130 0x20}
      - {series: 'firn_mirror_in_sync{instance="ill"}', values: 0x150}
      - {series: 'firn_mirror_in_sync{instance="well"}', values: 1x137 0x12}
      - {series: 'firn_half_mirror{instance="ill"}', values: 1x150}
      - {series: 'firn_half_mirror{instance="well"}', values: 0x130 1x20}
      - {series: 'firn_leases_lost_total{instance="ill"}', values: 0x130 1x20}
      - {series: 'firn_leases_lost_total{instance="well"}', values: 1x150}
      - {series: 'firn_workers{state="free",instance="ill"}', values: 2x150}
      - {series: 'firn_workers{state="free",instance="well"}', values: 20x150}
      - {series: 'firn_workers{state="held",instance="ill"}', values: 30x150}
      - {series: 'firn_workers{state="held",instance="well"}', values: 12x150}
      - {series: 'firn_clock_alarm{instance="ill"}', values: 0x150}
      - {series: 'firn_clock_alarm{instance="well"}', values: 0x150}
      - {series: 'firn_clock_lead_seconds{instance="ill"}', values: 30x150}
      - {series: 'firn_clock_lead_seconds{instance="well"}', values: 0.002x150}
      - {series: 'firn_tick_waits_total{instance="ill"}', values: 0+27000x150}
      - {series: 'firn_tick_waits_total{instance="well"}', values: 0+30x150}
      - {series: 'firn_key_halted{key="invoice",instance="ill"}', values: 1x150}
      - {series: 'firn_key_halted{key="invoice",instance="well"}', values: 0x150}
      - {series: 'firn_key_halted{key="order",instance="ill"}', values: 0x150}
      - {series: 'firn_key_halted{key="order",instance="well"}', values: 0x150}
      - {series: 'firn_key_remaining_ids{key="order",instance="ill"}', values: 500x150}
      - {series: 'firn_key_remaining_ids{key="order",instance="well"}', values: 50000x150}
      - {series: 'firn_key_issued_total{key="order",instance="ill"}', values: 0+3000x150}
      - {series: 'firn_key_issued_total{key="order",instance="well"}', values: 0+3000x150}
      - {series: 'firn_key_halted{key="ordered",instance="well"}', values: 0x150}
      - {series: 'firn_key_issued_total{key="ordered",instance="well"}', values: 0+3000x150}
      - {series: 'firn_keys_starved_total{instance="ill"}', values: 0+1x150}
      - {series: 'firn_keys_starved_total{instance="well"}', values: 7x150}
      - {series: 'firn_request_errors_total{protocol="http",code="unavailable",instance="ill"}', values: 0+50x150}
      - {series: 'firn_request_errors_total{protocol="http",code="unavailable",instance="well"}', values: 0x150}
      - {series: 'firn_request_errors_total{protocol="http",code="invalid",instance="ill"}', values: 0x150}
      - {series: 'firn_request_errors_total{protocol="http",code="invalid",instance="well"}', values: 0+500x150}
      - {series: 'firn_request_duration_seconds_count{protocol="http",instance="ill"}', values: 0+1000x150}
      - {series: 'firn_request_duration_seconds_count{protocol="http",instance="well"}', values: 0+1000x150}
      - {series: 'firn_layout_remaining_seconds{instance="ill"}', values: 2592000x150}
      - {series: 'firn_layout_remaining_seconds{instance="well"}', values: 2000000000x150}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="FirnDown",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnNotReady",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnCeilingNear",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnStoreErrors",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnStoreSlow",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnLostWrites",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnStoreRefused",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnMirrorLostWrites",instance="ill"}', value: 2}
          - {labels: '{alertname="FirnMirrorOutOfSync",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnHalfMirror",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnLeaseLost",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnFewFreeWorkers",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnClockWrong",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnTicksFull",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnKeyHalted",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnKeyRunningDry",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnKeysStarving",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnRequestsFailing",instance="ill"}', value: 1}
          - {labels: '{alertname="FirnLayoutEnding",instance="ill"}', value: 1}
