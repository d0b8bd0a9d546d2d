# Alert rules for whylag serve. They expect a scrape job named whylag.
#
# whylag has already applied each alert's hold time, so the rules that pass its alerts on have no
# "for". Names from the cluster stay in labels, and out of annotations, which are often shown as markup.
groups:
  - name: whylag-consumers
    rules:
      - alert: WhylagPage
        expr: >-
          max by (cluster_name, group, flink_job, alert)
          (whylag_alert{state="firing", alert=~"behind|latency|expiry|checkpoints|no_consumer"})
        labels:
          severity: page
        annotations:
          summary: "whylag's {{ $labels.alert }} alert is firing"

      - alert: WhylagWarning
        expr: >-
          max by (cluster_name, group, flink_job, alert)
          (whylag_alert{state="firing", alert!~"behind|latency|expiry|checkpoints|no_consumer"})
        labels:
          severity: warning
        annotations:
          summary: "whylag's {{ $labels.alert }} alert is firing"

      - alert: WhylagScalingCannotHelp
        expr: >-
          max by (cluster_name, group, flink_job) (whylag_alert{state="firing", alert="behind"})
          and on (cluster_name, group, flink_job) whylag_scaling{scaling=~"wasted|unlikely|capped"}
        for: 2m
        labels:
          severity: page
        annotations:
          summary: Behind, and no autoscaler will mend it; whylag_cause names the cause

      - alert: WhylagRecommendationNotApplied
        expr: max by (cluster_name, group, flink_job) (whylag_recommended_parallelism > whylag_parallelism)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A parallelism of {{ $value }} is recommended, and has not been applied"

  # What is unknown has no series, so without these rules an outage would look like peace.
  - name: whylag-itself
    rules:
      - alert: WhylagDown
        expr: up{job="whylag"} == 0 or whylag_polling == 0 or absent(up{job="whylag"})
        for: 2m
        labels:
          severity: page
        annotations:
          summary: whylag cannot be scraped or has stopped polling, so lag is not watched

      - alert: WhylagSourceDown
        expr: max by (cluster_name, source) (whylag_source_up) == 0
        for: 2m
        labels:
          severity: page
        annotations:
          summary: "whylag cannot read {{ $labels.source }}"

      - alert: WhylagRunbookFailing
        expr: sum by (cluster_name, action) (increase(whylag_runbook_actions_total{result=~"failed|dropped"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "The runbook's {{ $labels.action }} has failed; whylag's log says why"

      - alert: WhylagPartitionSeriesOmitted
        expr: max by (cluster_name) (whylag_partition_series_omitted) > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: Some groups have no series per partition; raise --max-partition-series
