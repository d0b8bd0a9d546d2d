package rest

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
		endpoint, err := ParseEndpoint(text, false)
		require.NoError(t, err, text)
		assert.Equal(t, base, endpoint.base())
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
		endpoint, err := ParseEndpoint(text, true)
		require.NoError(t, err, text)
		assert.Equal(t, want.base, endpoint.base())
		assert.Equal(t, want.job, endpoint.Job, text)
	}
}

func TestParseEndpointRefusesWithoutQuoting(t *testing.T) {
	for _, text := range []string{
		"ftp://sre:hunter2@flink", "sre:hunter2@", "sre:hunter2", "sre:hunter2@flink:99999", "sre:hunter2%zz@flink",
		"sre:123/hunter2@flink", "sre:123#hunter2@flink", "sre:a@hunter2?b@flink", "sre:hunter2://a@flink", ":8081",
	} {
		_, err := ParseEndpoint(text, false)
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	endpoint, err := ParseEndpoint("https://sre:hunter2@flink.test", false)
	require.NoError(t, err)
	for text, want := range map[string]bool{
		"https://FLINK.test/a": true, "https://flink.test:443": true, "http://flink.test:443": false,
		"http://flink.test": false, "https://flink.test:8443": false, "https://a.flink.test": false,
	} {
		target, err := url.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, endpoint.mayAuthenticate(target), text)
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for _, seed := range []string{"flink:8081", "https://a:b@flink/x/#/y", "[fe80::1%25eth0]:1/%2F?q", "a:1/b@c", "a/jobs/overview", "a/cluster/app/application_1_2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		endpoint, err := ParseEndpoint(text, false)
		if err != nil {
			return
		}
		request, err := url.Parse(endpoint.base() + "/jobs")
		require.NoError(t, err)
		assert.Nil(t, request.User)
		assert.Equal(t, endpoint.host, request.Host)
		assert.True(t, strings.HasSuffix(request.Path, "/jobs"))
	})
}
