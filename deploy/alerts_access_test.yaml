# promtool test rules deploy/alerts_access_test.yaml
# Tokens and certificates. Time starts at 0 here.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'firn_certificate_end_timestamp_seconds{instance="13 days"}', values: 1123200x70}
      - {series: 'firn_certificate_end_timestamp_seconds{instance="15 days"}', values: 1296000x70}
      - {series: 'firn_reload_failing{instance="bad file",what="tokens"}', values: 1x70}
      - {series: 'firn_reload_failing{instance="just changed",what="certificate"}', values: 0x68 1x1}
      - {series: 'firn_token_refusals_total{instance="over its rate",purpose="issuing"}', values: 0+5x70}
      - {series: 'firn_token_refusals_total{instance="one burst",purpose="issuing"}', values: 0x65 900x4}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing",alertname!="FirnDown"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="FirnCertificateEnding",instance="13 days"}', value: 1}
          - {labels: '{alertname="FirnReloadFailing",instance="bad file"}', value: 1}
          - {labels: '{alertname="FirnTokenRefused",instance="over its rate"}', value: 1}
