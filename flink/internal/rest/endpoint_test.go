package rest

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/internal/httpapi"
)

func TestParseEndpoint(t *testing.T) {
	for text, base := range map[string]string{
		"flink:8081":                                "http://flink:8081",
		" HTTPS://flink/ ":                          "https://flink",
		"[::1]:8081":                                "http://[::1]:8081",
		"http://flink:8081/#/job/running/1%":        "http://flink:8081",
		"flink:8081/index.html#/overview":           "http://flink:8081",
		"yarn:8088/proxy/app_1/?proxyapproved=true": "http://yarn:8088/proxy/app_1",
		"ingress/team%2Fa/job?from=http://portal":   "http://ingress/team%2Fa/job",
		"sre:p@ss@flink:8081":                       "http://flink:8081",
	} {
		endpoint, err := Service().ParseEndpoint(text, false)
		require.NoError(t, err, text)
		assert.Equal(t, base, endpoint.Base())
	}
}

func TestAPastedPageNamesItsJob(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef"
	for text, want := range map[string]struct{ base, job string }{
		"flink:8081/#/job/running/" + id + "/overview/" + strings.Repeat("f", 32) + "/detail": {"https://flink:8081", id},
		"ingress/prod/orders/#/job/completed/" + id:                                           {"https://ingress/prod/orders", id},
		"flink/index.html#/job/" + id + "/checkpoints":                                        {"https://flink", id},
		"ingress/jobs/v1/jobs/" + id + "/exceptions":                                          {"https://ingress/jobs", id},
		"flink/jobs/overview":                                                                 {"https://flink", ""},
		"flink/#/task-manager/" + id + "/metrics":                                             {"https://flink", ""},
		"yarn:8088/cluster/app/application_1700000000_0042/":                                  {"https://yarn:8088/proxy/application_1700000000_0042", ""},
	} {
		endpoint, err := Service().ParseEndpoint(text, true)
		require.NoError(t, err, text)
		assert.Equal(t, want.base, endpoint.Base())
		assert.Equal(t, want.job, JobOf(endpoint), text)
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for _, seed := range []string{"flink:8081", "https://a:b@flink/x/#/y", "[fe80::1%25eth0]:1/%2F?q", "a:1/b@c", "a/jobs/overview", "a/cluster/app/application_1_2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		endpoint, err := Service().ParseEndpoint(text, false)
		if err != nil {
			return
		}
		request, err := url.Parse(endpoint.Base() + "/jobs")
		require.NoError(t, err)
		assert.Nil(t, request.User)
		plain, err := httpapi.Service{}.ParseEndpoint(text, false)
		require.NoError(t, err)
		pasted, err := url.Parse(plain.Base())
		require.NoError(t, err)
		assert.Equal(t, pasted.Host, request.Host)
		assert.True(t, strings.HasSuffix(request.Path, "/jobs"))
	})
}
