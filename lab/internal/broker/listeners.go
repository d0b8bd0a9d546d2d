package broker

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/whylag/whylag/lab/internal/jvm"
)

// Listener is a further port of broker 1.
type Listener struct {
	// Name is letters and digits, in upper case.
	Name string
	// Protocol is SSL, SASL_SSL, SASL_PLAINTEXT or PLAINTEXT.
	Protocol string
	// Advertised is the host:port that clients are given. The default is ListenerAddr.
	Advertised string
	// Properties are key=value lines that hold for this listener alone.
	Properties []string
}

// ListenerAddr is where a Listener can be reached. Its host is localhost, for certificates to name.
func (c *Cluster) ListenerAddr(name string) string { return c.nodes[0].listenerAddr(name) }

func (n *node) listenerAddr(name string) string {
	return net.JoinHostPort("localhost", strconv.Itoa(n.listenerPorts[name]))
}

// furtherListeners returns what to add to listeners, advertised.listeners and the protocol map, and
// the listeners' own properties.
func (n *node) furtherListeners(all []Listener) (bound, advertised, protocols string, lines []string) {
	if n.id != 1 {
		return "", "", "", nil
	}
	for _, listener := range all {
		bound += "," + listener.Name + "://" + jvm.Loopback(n.listenerPorts[listener.Name])
		advertised += "," + listener.Name + "://" + cmp.Or(listener.Advertised, n.listenerAddr(listener.Name))
		protocols += "," + listener.Name + ":" + listener.Protocol
		for _, property := range listener.Properties {
			lines = append(lines, "listener.name."+strings.ToLower(listener.Name)+"."+property)
		}
	}
	return bound, advertised, protocols, lines
}

// Access is a way in: an address, and the path of a client properties file.
type Access struct{ Addr, Properties string }

// DescribeGroupThrough runs `kafka-consumer-groups --describe --command-config` once for each Access,
// all in one JVM with the given flags. For each it returns the rows, or what the tool said instead.
func (c *Cluster) DescribeGroupThrough(ctx context.Context, group string, flags []string, ways []Access) ([][]GroupRow, []error, error) {
	args := []string{group}
	for _, way := range ways {
		args = append(args, way.Addr, way.Properties)
	}
	jars, err := kraft().project.Build(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	tool, err := c.javaWith(jars, flags, "kafka-consumer-groups", "lab.DescribeThroughEach", args...)
	if err != nil {
		return nil, nil, err
	}
	output, err := tool.Output(ctx)
	if err != nil {
		return nil, nil, err
	}
	parts := strings.Split(output, "--- next way in\n")[1:]
	if len(parts) != len(ways) {
		return nil, nil, fmt.Errorf("kafka-consumer-groups ran %d times, not %d:\n%s", len(parts), len(ways), output)
	}
	rows, refusals := make([][]GroupRow, len(ways)), make([]error, len(ways))
	for i, part := range parts {
		rows[i], refusals[i] = parseGroupRows(group, part)
	}
	return rows, refusals, nil
}
