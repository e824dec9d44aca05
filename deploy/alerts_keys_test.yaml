# promtool test rules deploy/alerts_keys_test.yaml
# Keys that can run out, and families. These take over a day, and so have a longer interval than the other alerts.
rule_files: [alerts.yaml]
evaluation_interval: 30m
tests:
  - interval: 30m
    input_series:
      - {series: 'firn_key_fullness_ratio{key="legacy"}', values: 0.75x52}
      - {series: 'firn_key_fullness_ratio{key="order"}', values: 0.95x52}
      - {series: 'firn_key_fullness_ratio{key="full yesterday"}', values: 0.95x47 0.01x4}
      - {series: 'firn_key_fullness_ratio{key="half"}', values: 0.5x52}
      - {series: 'firn_family_fullness_ratio{family="ticket:"}', values: 1x52}
      - {series: 'firn_family_fullness_ratio{family="cart:"}', values: 0x52}
      - {series: 'firn_family_keys_halted{family="ticket:"}', values: 0x52}
      - {series: 'firn_family_keys_halted{family="cart:"}', values: 2x52}
      - {series: 'firn_key_until_max_ids{key="80 days left"}', values: 3892-1x52}
      - {series: 'firn_key_until_max_ids{key="100 days left"}', values: 4852-1x52}
      - {series: 'firn_key_until_max_ids{key="max raised"}', values: 100-1x50 9000-1x1}
      - {series: 'firn_key_until_max_ids{key="idle"}', values: 5x52}
    promql_expr_test:
      - expr: count by (alertname, key) (ALERTS{alertstate="firing"})
        eval_time: 26h
        exp_samples:
          - {labels: '{alertname="FirnKeyFilling",key="legacy"}', value: 1}
          - {labels: '{alertname="FirnKeyFilling",key="order"}', value: 1}
          - {labels: '{alertname="FirnKeyFilling",key="ticket:*"}', value: 1}
          - {labels: '{alertname="FirnKeyNearlyFull",key="order"}', value: 1}
          - {labels: '{alertname="FirnKeyNearlyFull",key="ticket:*"}', value: 1}
          - {labels: '{alertname="FirnKeyEnding",key="80 days left"}', value: 1}
          - {labels: '{alertname="FirnKeyHalted",key="cart:*"}', value: 1}
