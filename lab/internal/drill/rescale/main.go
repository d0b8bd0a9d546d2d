// Rescale is the drill's runbook command. It applies the number that whylag recommends to the Flink
// cluster at FLINK_URL, and decides nothing itself.
package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/whylag/whylag/lab/internal/cluster"
)

func main() {
	parallelism, err := strconv.Atoi(os.Getenv("WHYLAG_EVENT_RECOMMENDED_PARALLELISM"))
	if err == nil {
		err = cluster.RequestRescale(context.Background(), os.Getenv("FLINK_URL"), os.Getenv("WHYLAG_EVENT_JOB_ID"), parallelism)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "rescale:", err)
		os.Exit(1)
	}
	fmt.Println("asked Flink for a parallelism of", parallelism)
}
