# Keeps the Deployment billing at the parallelism that whylag recommends for the group billing.
# It assumes one consumer in each pod. Change the names, the address and maxReplicaCount.
# whylag must be given the group by name, as in kubernetes.yaml, or have autoscale on for it.
#
# KEDA owns the replica count, and puts back a change made with `kubectl scale` before whylag can see
# it. To cut or stop the consumers, pause it at the size that you want:
#
#   kubectl annotate scaledobject billing autoscaling.keda.sh/paused-replicas=4
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: billing
spec:
  scaleTargetRef:
    name: billing
  minReplicaCount: 1
  maxReplicaCount: 24 # The partition count, or less.
  # There is no fallback on purpose: while whylag has no number, the replicas stay as they are.
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # whylag has its own thresholds and cooldown. The minute covers the time between scrapes.
        scaleUp:
          stabilizationWindowSeconds: 0
        scaleDown:
          stabilizationWindowSeconds: 60
  triggers:
    - type: prometheus
      # An average value of 1 for each replica makes the query's result the number of replicas.
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(whylag_recommended_parallelism{cluster_name="default", group="billing"})
        threshold: "1"
        # Otherwise KEDA reads a missing series as 0, and scales down during an outage.
        ignoreNullValues: "false"
