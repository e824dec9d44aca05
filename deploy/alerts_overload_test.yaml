# promtool test rules deploy/alerts_overload_test.yaml
# Refusals under overload.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'firn_overload_refusals_total{instance="always short",short_of="ids"}', values: 0+50x30}
      - {series: 'firn_overload_refusals_total{instance="one burst",short_of="memory"}', values: 0x26 900x3}
      - {series: 'firn_overload_refusals_total{instance="never",short_of="ids"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing",alertname!="FirnDown"})
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="FirnOverloaded",instance="always short"}', value: 1}
