package broker

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseGroupRows(t *testing.T) {
	rows, err := parseGroupRows("g", `
GROUP TOPIC  PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST       CLIENT-ID
g     orders 10        -              7              -   app-1       /127.0.0.1 app
g     orders 2         3              9              6   -           -          -
g     -      -         -              -              -   app-2       /127.0.0.1 app`)
	require.NoError(t, err)
	require.Equal(t, []GroupRow{
		{Group: "g", Topic: "orders", Partition: 2, Current: 3, End: 9, Lag: 6},
		{Group: "g", Topic: "orders", Partition: 10, Current: -1, End: 7, Lag: -1, ConsumerID: "app-1", Host: "/127.0.0.1", ClientID: "app"},
	}, rows)

	_, err = parseGroupRows("g", "Error: Consumer group 'g' does not exist.\n")
	require.ErrorContains(t, err, "does not exist")
}
