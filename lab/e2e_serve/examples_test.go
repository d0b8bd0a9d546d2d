package e2eserve

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestPromtoolPassesTheRules(t *testing.T) {
	needPrometheus(t)
	for _, args := range [][]string{{"check", "rules", "prometheus-rules.yaml"}, {"test", "rules", "prometheus-rules-test.yaml"}} {
		promtool := exec.CommandContext(t.Context(), "promtool", args...)
		promtool.Dir = examples
		out, err := promtool.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
}

func TestTheRescaleScriptNeverRaisesANarrowOperator(t *testing.T) {
	need(t, "curl", "curl")
	need(t, "jq", "jq")
	const bounds = `{
		"source": {"parallelism": {"lowerBound": 1, "upperBound": %d}},
		"map": {"parallelism": {"lowerBound": %d, "upperBound": %[1]d}},
		"sink": {"parallelism": {"lowerBound": 1, "upperBound": %[3]d}}
	}`
	for size, want := range map[string]string{"12": fmt.Sprintf(bounds, 12, 4, 3), "2": fmt.Sprintf(bounds, 2, 2, 2)} {
		asked := make(chan string, 1)
		flink := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			assert.Equal(t, "/jobs/0af3/resource-requirements", request.URL.Path)
			if body, _ := io.ReadAll(request.Body); request.Method == http.MethodPut {
				asked <- string(body)
			} else {
				_, _ = fmt.Fprintf(reply, bounds, 6, 4, 3)
			}
		}))
		t.Cleanup(flink.Close)
		script := exec.CommandContext(t.Context(), filepath.Join(examples, "rescale-flink.sh"))
		script.Env = []string{
			"PATH=" + os.Getenv("PATH"), "FLINK_URL=" + flink.URL,
			"WHYLAG_EVENT=resize", "WHYLAG_EVENT_JOB_ID=0af3", "WHYLAG_EVENT_RECOMMENDED_PARALLELISM=" + size,
		}
		out, err := script.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Len(t, asked, 1)
		assert.JSONEq(t, want, <-asked)
	}
}

func example(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join(examples, name))
	require.NoError(t, err)
	return content
}

// exampleQueries are the dashboard's, for every group of the default cluster, and KEDA's.
func exampleQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(example(t, "grafana-dashboard.json"), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.NewReplacer("$cluster", "default", "$group", ".*").Replace(target.Expr))
		}
	}
	var keda struct {
		Spec struct {
			Triggers []struct{ Metadata struct{ Query string } }
		}
	}
	require.NoError(t, yaml.Unmarshal(example(t, "keda-scaledobject.yaml"), &keda))
	require.NotEmpty(t, queries)
	return append(queries, keda.Spec.Triggers[0].Metadata.Query)
}
