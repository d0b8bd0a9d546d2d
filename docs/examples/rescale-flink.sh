#!/bin/sh
# Applies whylag's recommended parallelism to the widest operators of a Flink job. One that was made
# narrower, say to spare a database, is never raised. It needs curl, jq, and a job under the adaptive
# scheduler.
#
#   FLINK_URL=http://flink:8081 whylag serve -b kafka:9092 --flink http://flink:8081 --job enrich-orders \
#     --run ./rescale-flink.sh --run-on resize --run-env FLINK_URL
set -eu

[ "$WHYLAG_EVENT" = resize ] && [ -n "${WHYLAG_EVENT_JOB_ID:-}" ] || exit 0
case $WHYLAG_EVENT_JOB_ID in *[!0-9a-f]*) echo "that is no job id" >&2; exit 1 ;; esac

url="$FLINK_URL/jobs/$WHYLAG_EVENT_JOB_ID/resource-requirements"
present=$(curl --silent --show-error --fail "$url")
wanted=$(printf '%s' "$present" | jq --argjson n "$WHYLAG_EVENT_RECOMMENDED_PARALLELISM" '
  (map(.parallelism.upperBound) | max) as $widest
  | map_values(.parallelism |= {
      lowerBound: ([.lowerBound, $n] | min),
      upperBound: (if .upperBound == $widest then $n else [.upperBound, $n] | min end)
    })')
curl --silent --show-error --fail --output /dev/null --request PUT \
  --header 'Content-Type: application/json' --data "$wanted" "$url"
echo "asked Flink for a parallelism of $WHYLAG_EVENT_RECOMMENDED_PARALLELISM"
