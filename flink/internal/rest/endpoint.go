package rest

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Endpoint is where a JobManager's REST API is served.
type Endpoint struct {
	// Job is the id of the job whose page the URL showed, if any.
	Job string
	// GuessesHTTP says that the URL had no scheme, and nothing suggested https.
	GuessesHTTP bool

	scheme string
	host   string        // With the port, if one was given.
	prefix string        // Percent-encoded. It is empty, or starts with a slash and ends without.
	user   *url.Userinfo // Kept apart, so that no request URL holds it.
}

var (
	// The web UI shows a job at #/job/running/ID/overview, and older ones at #/job/ID or #/jobs/ID.
	jobPage = regexp.MustCompile(`^/?jobs?/(?:[a-z]+/)?([0-9a-f]{32})(?:[/?]|$)`)
	// restPage is the end of a REST call's own address.
	restPage = regexp.MustCompile(`(?:/v1)?/jobs/(?:overview|([0-9a-f]{32})(?:/.*)?)$`)
	// yarnPage is the ResourceManager's page about an application, whose REST API is under /proxy.
	yarnPage = regexp.MustCompile(`/cluster/app/(application_\d+_\d+)$`)
)

// ParseEndpoint reads a URL as people type it or paste it from a browser. The text may hold a
// password, so no error quotes any of it. With secure, the scheme must be https or left out.
func ParseEndpoint(text string, secure bool) (Endpoint, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Endpoint{}, errors.New("the Flink URL is empty")
	}
	scheme, location, hasScheme := strings.Cut(text, "://")
	hasScheme = hasScheme && !strings.ContainsAny(scheme, "/?#")
	if !hasScheme {
		scheme, location = "http", text
		if secure {
			scheme = "https"
		}
	}
	scheme = strings.ToLower(scheme)
	if scheme != "http" && scheme != "https" {
		return Endpoint{}, errors.New("the Flink URL must start with http:// or https://")
	}
	if secure && scheme == "http" {
		return Endpoint{}, errors.New("a CA or certificate is given for Flink, but its URL starts with http://: write https://")
	}
	// Otherwise the start of such a password would pass for a host, and be dialled and shown.
	if end := strings.IndexAny(location, "/?#"); end >= 0 && strings.Contains(location[end:], "@") {
		return Endpoint{}, errors.New(
			"the Flink URL is ambiguous: write / ? # in a password as %2F %3F %23, and @ in a path as %40")
	}
	location, fragment, _ := strings.Cut(location, "#")

	parsed, err := url.Parse(scheme + "://" + location)
	if err == nil { // net/url reads some IPv6 zones that it cannot write.
		_, err = url.Parse(Endpoint{scheme: scheme, host: parsed.Host}.base())
	}
	if err != nil || parsed.Hostname() == "" || !validPort(parsed.Port()) {
		return Endpoint{}, errors.New("the Flink URL is not of the form [http://][user:password@]host[:port][/path]")
	}
	prefix := strings.TrimRight(strings.TrimSuffix(parsed.EscapedPath(), "/index.html"), "/")
	var job string
	if page := restPage.FindStringSubmatch(prefix); page != nil {
		prefix, job = strings.TrimRight(strings.TrimSuffix(prefix, page[0]), "/"), page[1]
	}
	if page := jobPage.FindStringSubmatch(fragment); page != nil {
		job = page[1]
	}
	prefix = yarnPage.ReplaceAllString(prefix, "/proxy/$1")
	return Endpoint{Job: job, GuessesHTTP: !hasScheme && !secure, scheme: scheme, host: parsed.Host, prefix: prefix, user: parsed.User}, nil
}

// credentialHeader errs on the wide side: the cure for a false match is to write the scheme.
var credentialHeader = regexp.MustCompile(`(?i)auth|cookie|token|secret|pass|pwd|key|jwt|session|credential|sign|assert|ticket|login`)

// HasCredential says whether requests with these headers would carry one.
func (e Endpoint) HasCredential(header http.Header) bool {
	for name := range header {
		if credentialHeader.MatchString(name) {
			return true
		}
	}
	return e.user != nil
}

func validPort(port string) bool {
	number, err := strconv.ParseUint(port, 10, 16)
	return port == "" || (err == nil && number > 0)
}

// base is the URL that paths are appended to.
func (e Endpoint) base() string {
	return (&url.URL{Scheme: e.scheme, Host: e.host}).String() + e.prefix
}

// mayAuthenticate says whether a redirect's target may be sent the credentials. Another port is
// another server, and a step down from HTTPS would send them in the clear.
func (e Endpoint) mayAuthenticate(target *url.URL) bool {
	sameAddress := strings.EqualFold(addressOf(target), e.address())
	if target.Scheme == e.scheme {
		return sameAddress
	}
	return target.Scheme == "https" && (sameAddress || strings.EqualFold(target.Host, e.host))
}

func (e Endpoint) address() string { return addressOf(&url.URL{Scheme: e.scheme, Host: e.host}) }

// addressOf gives the host:port that a URL is dialled at.
func addressOf(target *url.URL) string {
	port := target.Port()
	switch {
	case port != "":
	case target.Scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	return net.JoinHostPort(target.Hostname(), port)
}

// Path joins segments into a percent-encoded path.
func Path(segments ...string) string {
	var path strings.Builder
	for _, segment := range segments {
		path.WriteByte('/')
		path.WriteString(url.PathEscape(segment))
	}
	return path.String()
}
