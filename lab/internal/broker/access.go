package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
)

// User is a SASL/PLAIN login. Its name is letters and digits.
type User struct{ Name, Password string }

// ClientProperties is the content of a Kafka client properties file that logs in as the user.
func (u User) ClientProperties() string {
	login := fmt.Sprintf("org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;",
		u.Name, u.Password)
	return "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=" +
		strings.ReplaceAll(login, `\`, `\\`) + "\n"
}

// Rights names resources and what may be done with them. The name "*" means all.
type Rights struct {
	Topics, Groups []string
	Cluster        bool
	// Operations is Describe alone when empty.
	Operations []kadm.ACLOperation
}

// Grant adds to a user's rights, and waits until a broker lists them.
func (c *Cluster) Grant(ctx context.Context, user string, rights Rights) error {
	if len(rights.Operations) == 0 {
		rights.Operations = []kadm.ACLOperation{kadm.OpDescribe}
	}
	acls := kadm.NewACLs().Allow("User:" + user).AllowHosts("*").Operations(rights.Operations...).
		MaybeTopics(rights.Topics...).MaybeGroups(rights.Groups...).MaybeClusters(rights.Cluster).
		ResourcePatternType(kadm.ACLPatternLiteral)
	created, err := c.Admin.CreateACLs(ctx, acls)
	for _, result := range created {
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		return fmt.Errorf("granting rights to %s: %w", user, err)
	}
	return c.until(ctx, "the rights of "+user, func(ctx context.Context) error {
		results, err := c.Admin.DescribeACLs(ctx, acls)
		for _, result := range results {
			if len(result.Described) == 0 {
				return errors.Join(errors.New("a right is not listed yet"), result.Err)
			}
		}
		return err
	})
}

// LogDenials is the Java flag that makes a broker log each denial, as Kafka's own logging setup does.
const LogDenials = "-Dorg.slf4j.simpleLogger.log.kafka.authorizer.logger=info"

// Denials counts those in broker 1's log, which needs LogDenials.
func (c *Cluster) Denials() (int, error) {
	log, err := c.nodes[0].process.Log()
	return strings.Count(log, " is Denied "), err
}
