package rest

import (
	"regexp"
	"strings"

	"github.com/whylag/whylag/internal/httpapi"
)

var (
	// The web UI shows a job at #/job/running/ID/overview, and older ones at #/job/ID or #/jobs/ID.
	jobPage = regexp.MustCompile(`^/?jobs?/(?:[a-z]+/)?([0-9a-f]{32})(?:[/?]|$)`)
	// restPage is the end of a REST call's own address.
	restPage = regexp.MustCompile(`(?:/v1)?/jobs/(?:overview|([0-9a-f]{32})(?:/.*)?)$`)
	// yarnPage is the ResourceManager's page about an application, whose REST API is under /proxy.
	yarnPage = regexp.MustCompile(`/cluster/app/(application_\d+_\d+)$`)
)

// splitPath parts the path of a pasted URL into where the REST API is, and the job that it names, if any.
func splitPath(path string) (root, job string) {
	root = strings.TrimRight(strings.TrimSuffix(path, "/index.html"), "/")
	if page := restPage.FindStringSubmatch(root); page != nil {
		root = strings.TrimRight(strings.TrimSuffix(root, page[0]), "/")
		job = page[1]
	}
	return yarnPage.ReplaceAllString(root, "/proxy/$1"), job
}

func apiRoot(path string) string {
	root, _ := splitPath(path)
	return root
}

// JobOf is the id of the job whose page a URL showed, or "".
func JobOf(endpoint httpapi.Endpoint) string {
	if page := jobPage.FindStringSubmatch(endpoint.Fragment); page != nil {
		return page[1]
	}
	_, job := splitPath(endpoint.Path)
	return job
}
