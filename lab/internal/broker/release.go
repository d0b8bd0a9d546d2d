package broker

import (
	"embed"
	"fmt"
	"strconv"

	"github.com/whylag/whylag/lab/internal/jvm"
)

//go:embed java
var javaFiles embed.FS

const clusterID = "d2h5bGFnLWxhYi1rYWZrYQ"

// release is what differs between the generations of Kafka. In both, broker 1 also serves the
// cluster's metadata on the controller port.
type release struct {
	project        jvm.Project
	main           string
	authorizer     string
	sessionTimeout string // The property that says when a silent broker is dropped.
	// args follow the properties file on the command line.
	args func(n *node, controllerPort int) []string
	// membership gives the properties that place a node in its cluster.
	membership func(n *node, listeners string, controllerPort int) []string
}

func (o Options) release() release {
	if o.Kafka21 {
		return zooKeeper()
	}
	return kraft()
}

func kraft() release {
	return release{
		project:        jvm.Project{Name: "kafka", Files: javaFiles, Root: "java/kafka"},
		main:           "lab.FormatAndStart",
		authorizer:     "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		sessionTimeout: "broker.session.timeout.ms",
		args:           func(*node, int) []string { return []string{clusterID} },
		membership: func(n *node, listeners string, controllerPort int) []string {
			roles := "broker"
			if n.id == 1 {
				roles += ",controller"
				listeners += ",CONTROLLER://" + jvm.Loopback(controllerPort)
			}
			return []string{
				fmt.Sprintf("node.id=%d", n.id), "process.roles=" + roles, "listeners=" + listeners,
				"controller.listener.names=CONTROLLER", "controller.quorum.voters=1@" + jvm.Loopback(controllerPort),
			}
		},
	}
}

func zooKeeper() release {
	return release{
		project:        jvm.Project{Name: "kafka-2.1", Files: javaFiles, Root: "java/kafka-2.1"},
		main:           "lab.StartWithZooKeeper",
		authorizer:     "kafka.security.auth.SimpleAclAuthorizer",
		sessionTimeout: "zookeeper.session.timeout.ms",
		args: func(n *node, controllerPort int) []string {
			if n.id == 1 {
				return []string{strconv.Itoa(controllerPort)}
			}
			return nil
		},
		membership: func(n *node, listeners string, controllerPort int) []string {
			return []string{
				fmt.Sprintf("broker.id=%d", n.id), "listeners=" + listeners,
				"zookeeper.connect=" + jvm.Loopback(controllerPort), "zookeeper.connection.timeout.ms=60000",
			}
		},
	}
}
