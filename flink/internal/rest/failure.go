package rest

import (
	"bytes"
	"fmt"
	"net/http"

	"github.com/whylag/whylag/model/sample"
)

// isOwnError knows Flink's errors, which are {"errors":[...]} with a stack trace.
func isOwnError(body []byte) bool { return bytes.Contains(body, []byte(`"errors"`)) }

// explain searches the body and does not decode it, since it may be cut short.
func explain(status int, body []byte) *sample.Failure {
	says := func(text string) bool { return bytes.Contains(body, []byte(text)) }
	switch {
	case says("Unable to load requested file"), status == http.StatusNotFound && says(`"Not found`):
		return &sample.Failure{Kind: sample.FailureOther, Detail: fmt.Sprintf("HTTP %d: wrong path prefix", status)}
	case says("Checkpointing has not been enabled"), says("Checkpointing is not enabled"):
		return &sample.Failure{Kind: sample.FailureUnsupported, Code: sample.CodeNoCheckpoints, Detail: "checkpointing is not enabled"}
	case says("UnknownTaskExecutorException"), says("Could not find TaskExecutor"):
		return &sample.Failure{Kind: sample.FailureNotFound, Detail: "no such TaskManager"}
	case status == http.StatusNotFound, status == http.StatusBadRequest && says("path parameter"):
		return &sample.Failure{Kind: sample.FailureNotFound, Detail: "no such job or vertex"}
	case status == http.StatusServiceUnavailable && says("leader election"):
		return &sample.Failure{Kind: sample.FailureMoved, Detail: "the JobManager is electing a leader"}
	}
	return nil
}
