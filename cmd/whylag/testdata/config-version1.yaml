version: 1
context: prod              # used when --context is not given

slo: 60s                   # keys up here hold for every context
webhook: {env: SLACK_WEBHOOK}

contexts:
  prod:
    ssh: sre@bastion.example.com
    bootstrap-server: [kafka-0.internal:9093, kafka-1.internal:9093]
    command-config: prod.properties
    flink: https://flink.internal:8081
    flink-token: {command: [vault, read, -field=token, secret/flink]}
    flink-header:
      X-Team: sre
    run: [./scale.sh, --cluster, prod]
    alerts:
      behind: {for: 5m}
      skew: off
    groups:
      orders-enricher:
        job: enrich-orders
        slo: 30s
        normal-rate: 5k
      billing-*:
        slo: 15m
        alerts:
          slow: {share: 60%}

  staging:
    bootstrap-server: localhost:19092
    address-map:
      broker-0.kafka.svc:9092: localhost:19092
    slo: 5m
