package e2eserve

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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
