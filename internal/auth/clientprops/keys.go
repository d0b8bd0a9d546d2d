package clientprops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// commandKey is whylag's own. Kafka's tools pass over it.
const commandKey = "sasl.oauthbearer.token.command"

// The security keys that are honoured. Any other is refused, unless it is harmless.
var (
	javaKeys = strings.Fields(`
		ssl.truststore.location ssl.truststore.password ssl.truststore.type ssl.truststore.certificates
		ssl.keystore.location ssl.keystore.password ssl.keystore.type ssl.keystore.key ssl.keystore.certificate.chain
		ssl.key.password ssl.endpoint.identification.algorithm ssl.protocol ssl.enabled.protocols ssl.cipher.suites
		sasl.mechanism sasl.jaas.config sasl.kerberos.service.name
		sasl.login.callback.handler.class sasl.client.callback.handler.class
		sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.scope sasl.oauthbearer.header.urlencode
		sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.client.credentials.client.secret
		sasl.oauthbearer.jwt.retriever.class ` + commandKey)
	librdkafkaKeys = strings.Fields(`
		ssl.ca.location ssl.ca.pem ssl.certificate.location ssl.certificate.pem ssl.key.location ssl.key.pem
		enable.ssl.certificate.verification https.ca.location https.ca.pem
		sasl.mechanisms sasl.username sasl.password sasl.kerberos.principal sasl.kerberos.keytab
		sasl.oauthbearer.method sasl.oauthbearer.client.id sasl.oauthbearer.client.secret
		sasl.oauthbearer.extensions sasl.oauthbearer.grant.type`)
)

// harmless are prefixes of keys that tune another client's workings, or that only a broker reads.
var harmless = strings.Fields(`
	ssl.keymanager.algorithm ssl.trustmanager.algorithm ssl.secure.random.implementation ssl.ca.certificate.stores
	ssl.client.auth ssl.principal.mapping.rules ssl.allow.
	sasl.login.refresh. sasl.login.retry. sasl.login.connect.timeout.ms sasl.login.read.timeout.ms
	sasl.kerberos.kinit.cmd sasl.kerberos.min.time.before.relogin sasl.kerberos.ticket.renew. sasl.kerberos.principal.to.local.rules
	sasl.oauthbearer.jwks. sasl.oauthbearer.expected. sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.jwt.validator.class
	sasl.oauthbearer.scope.claim.name sasl.oauthbearer.sub.claim.name sasl.oauthbearer.config
	sasl.enabled.mechanisms sasl.mechanism.inter.broker.protocol sasl.mechanism.controller.protocol sasl.server.`)

func isLibrdkafkaKey(key string) bool { return slices.Contains(librdkafkaKeys, key) }

func isSecurityKey(key string) bool {
	return hasAnyPrefix(key, "ssl.", "sasl.", "security.") || isLibrdkafkaKey(key)
}

func hasAnyPrefix(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// refuseOthers names the first key with one of the prefixes that would otherwise go unheeded.
func (s settings) refuseOthers(prefixes ...string) error {
	known := slices.Concat(javaKeys, librdkafkaKeys)
	for _, key := range s.keys() {
		if s.values[key] == "" || !hasAnyPrefix(key, prefixes...) || hasAnyPrefix(key, harmless...) || slices.Contains(known, key) {
			continue
		}
		// The revocation list is a real setting, two letters from another.
		distance := func(to string) int { return levenshtein.ComputeDistance(nameOf(key), to) }
		if nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }); distance(nearest) <= 2 && key != "ssl.crl.location" {
			return fmt.Errorf("%s is not a setting; did you mean %s?", nameOf(key), nearest)
		}
		return fmt.Errorf("%s is not supported; remove it only if it is safe to connect without it", nameOf(key))
	}
	return nil
}

var keyShape = regexp.MustCompile(`^(?:[a-z._-]*(?:password|secret)|[a-z._-]{0,80})`)

// nameOf cuts a key short where a missing = may have made a secret part of it.
func nameOf(key string) string { return keyShape.FindString(key) }

// checkMeantAsPlaintext is for a file with no security.protocol. Kafka's tools would connect without
// security whatever else it says.
func (s settings) checkMeantAsPlaintext() error {
	const wanted = "security.protocol"
	for _, key := range s.keys() {
		dotted := strings.NewReplacer("_", ".", "-", ".", `"`, "").Replace(key)
		alike := strings.HasSuffix(dotted, wanted) || len(key) < 2*len(wanted) && levenshtein.ComputeDistance(dotted, wanted) <= 2
		if alike && key != wanted && !strings.EqualFold(s.values[key], "PLAINTEXT") {
			return fmt.Errorf("there is no %s, only a key like it; write the keys as Kafka does, with dots and no prefix", wanted)
		}
	}
	if key, _ := s.find("sasl.jaas.config", "sasl.username", "sasl.mechanism", "sasl.mechanisms", "ssl.truststore.location", "ssl.truststore.certificates",
		"ssl.keystore.location", "ssl.keystore.key", "ssl.ca.location", "ssl.ca.pem", "ssl.key.location", "ssl.key.pem"); key != "" {
		return fmt.Errorf("%s is set but %s is not; add it as SSL, SASL_SSL or SASL_PLAINTEXT, or as PLAINTEXT to do without security", key, wanted)
	}
	return nil
}
