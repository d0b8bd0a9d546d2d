package flink

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/whylag/whylag/flink/internal/job"
	"github.com/whylag/whylag/flink/internal/jvm"
	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const (
	defaultTimeout = 4 * time.Second
	// timeoutsPerPoll bounds a whole Poll, whose calls queue up when the JobManager is slow.
	timeoutsPerPoll = 3
)

// Config says where Flink is and how to read it. Fields will be added, so set them by name.
type Config struct {
	// URL is the address of the REST API or the web UI. The scheme defaults to http, a path prefix
	// is kept, a query or fragment is dropped, and user:password is sent as basic auth. With that, or
	// with a Header whose name suggests a credential, http is never guessed: New wants a scheme.
	URL string
	// Clock gives the elapsed time for every At, and is called from several goroutines. The
	// default counts from New.
	Clock func() time.Duration
	// Timeout is the deadline of each call. The default is 4 s.
	Timeout time.Duration
	// Dial, if set, makes every connection, as a tunnel or proxy would, and HTTP_PROXY is then
	// passed over. It gets the address unresolved, and TLS still checks that name. It must end when
	// ctx does. If its error has a method Detail() string, a Failure shows those words.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// TLS holds the CAs to trust and the client's certificate. With it, the scheme defaults to
	// https, and http is refused.
	TLS *tls.Config
	// Header gives further headers, such as Authorization. It is called before each request, from
	// several goroutines, and must not wait. refused says that the server has turned a request down
	// since the last call, which is the time to renew a token.
	//
	// Headers and the client's certificate go only to the URL's own host and port, never to another
	// that a redirect names.
	Header func(refused bool) http.Header
}

// JobInURL returns the id of the job whose page a URL shows, or "".
func JobInURL(url string) string {
	endpoint, _ := rest.ParseEndpoint(url, false) // New reports a bad URL.
	return endpoint.Job
}

// GuessesHTTP says whether the URL has no scheme, and so would be read over plain http.
func (c Config) GuessesHTTP() bool {
	endpoint, _ := rest.ParseEndpoint(c.URL, c.TLS != nil) // New reports a bad URL.
	return endpoint.GuessesHTTP
}

// ErrGuessedHTTP refuses a credential for a URL with no scheme.
var ErrGuessedHTTP = errors.New("the Flink URL has no scheme, so its login would be sent unencrypted: write https://, or http:// if that is meant")

// Reader reads one Flink cluster.
type Reader struct {
	client     *rest.Client
	clock      job.Clock
	pollBudget time.Duration
	watchers   map[string]*job.Watcher // By job id.
	// polledAt is when each job last had its turn, and lastPoll when any did.
	polledAt map[string]time.Duration
	lastPoll time.Duration
}

// New checks the Config and does not connect. Its errors never quote the URL.
func New(config Config) (*Reader, error) {
	endpoint, err := rest.ParseEndpoint(config.URL, config.TLS != nil)
	if err != nil {
		return nil, err
	}
	var header http.Header
	if endpoint.GuessesHTTP && config.Header != nil {
		header = config.Header(false)
	}
	if endpoint.GuessesHTTP && endpoint.HasCredential(header) {
		return nil, ErrGuessedHTTP
	}
	if config.Timeout < 0 {
		return nil, errors.New("the Flink timeout is negative")
	}
	if config.Clock == nil {
		start := time.Now()
		config.Clock = func() time.Duration { return time.Since(start) }
	}
	timeout := cmp.Or(config.Timeout, defaultTimeout)
	return &Reader{
		client:     rest.NewClient(endpoint, rest.Options{Timeout: timeout, Clock: config.Clock, Dial: config.Dial, TLS: config.TLS, Header: config.Header}),
		clock:      job.Clock{Now: config.Clock, Sleep: sleep},
		pollBudget: timeoutsPerPoll*timeout + 2*job.LandingTime,
	}, nil
}

// Close releases the connections. Call it once Poll and Dump have returned.
func (r *Reader) Close() { r.client.Close() }

// Poll returns the JobList and one JobReading for each id, sorted by id. Over 30 jobs take turns.
// What could not be read
// carries a Failure. Call it about once a second, and never concurrently with itself.
//
// A call that the server keeps refusing is made less and less often, and repeats its Failure meanwhile.
//
// A Poll that meets a refresh of the metric cache waits about half a second for it to land.
func (r *Reader) Poll(ctx context.Context, jobIDs []string) sample.Sample {
	ctx, cancel := context.WithTimeout(ctx, r.pollBudget)
	defer cancel()

	ids := slices.Compact(slices.Sorted(slices.Values(jobIDs)))
	r.watchOnly(ids)
	ids = r.whoseTurn(ids)

	var s sample.Sample
	if len(ids) > 0 {
		s.Jobs = make([]sample.JobReading, len(ids))
	}
	var calls sync.WaitGroup
	for i, id := range ids {
		calls.Go(func() { s.Jobs[i] = r.watchers[id].Poll(ctx) })
	}
	jobs, failure := job.List(ctx, r.client)
	s.JobList = &sample.JobList{At: r.clock.Now(), Failure: failure, Jobs: jobs}
	calls.Wait()
	return s
}

// Dump returns one ThreadDump: what the subtasks of a TaskManager are doing now. It pauses that JVM
// for as long as Took may show, so use it sparingly. It may run beside Poll.
func (r *Reader) Dump(ctx context.Context, workerID string) sample.Sample {
	var reply struct {
		Threads []jvm.Thread `json:"threadInfos"`
	}
	// mode=lite leaves out who holds each lock, which is the costly part and is not read here. A Flink
	// that does not know the parameter ignores it.
	took, failure := r.client.GetTimed(ctx, rest.Path("taskmanagers", workerID, "thread-dump")+"?mode=lite", &reply)
	if failure == nil && reply.Threads == nil {
		failure = r.client.NotFlink()
	}
	dump := sample.ThreadDump{At: r.clock.Now(), Worker: workerID, Failure: failure, Took: opt.Some(took)}
	if failure == nil {
		dump.Threads = jvm.TaskThreads(reply.Threads)
	}
	return sample.Sample{Dumps: []sample.ThreadDump{dump}}
}

// watchOnly forgets the jobs that are no longer asked for, so one that returns is read afresh.
func (r *Reader) watchOnly(ids []string) {
	watchers := make(map[string]*job.Watcher, len(ids))
	for _, id := range ids {
		watcher, ok := r.watchers[id]
		if !ok {
			watcher = job.NewWatcher(r.client, r.clock, id)
		}
		watchers[id] = watcher
	}
	r.watchers = watchers
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
