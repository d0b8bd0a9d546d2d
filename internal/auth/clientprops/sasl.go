package clientprops

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/auth/smallfile"
	"github.com/whylag/whylag/kafka"
)

// modules gives the mechanisms that each login module can serve, the usual one first.
var modules = map[string][]string{
	"PlainLoginModule":       {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"},
	"ScramLoginModule":       {"SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"},
	"OAuthBearerLoginModule": {"OAUTHBEARER"},
	"IAMLoginModule":         {"AWS_MSK_IAM"},
	"Krb5LoginModule":        {"GSSAPI"},
}

// classes are those whose work whylag does itself, by the key that names them.
var classes = []struct {
	key   string
	known []string
}{
	{"sasl.login.callback.handler.class", []string{"OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler", iamHandler}},
	{"sasl.client.callback.handler.class", []string{"SaslClientCallbackHandler", "OAuthBearerSaslClientCallbackHandler", "IAMClientCallbackHandler", iamHandler}},
	{"sasl.oauthbearer.jwt.retriever.class", []string{"DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "FileJwtRetriever"}},
}

func (s settings) sasl() (kafka.SASL, error) {
	if err := s.refuseOthers("sasl.", "security.providers"); err != nil {
		return kafka.SASL{}, err
	}
	for _, class := range classes {
		if name := className(s.get(class.key)); name != "" && !slices.Contains(class.known, name) && s.get(commandKey) == "" {
			return kafka.SASL{}, fmt.Errorf("this %s is not supported, as whylag runs no Java; for a token, set %s", class.key, commandKey)
		}
	}
	entry, err := s.jaas()
	if err != nil {
		return kafka.SASL{}, err
	}
	mechanism, err := s.mechanism(entry)
	if err != nil {
		return kafka.SASL{}, err
	}

	options := settings{values: entry.options, dir: s.dir}
	login := kafka.SASL{Mechanism: mechanism}
	switch mechanism {
	case "GSSAPI":
		login.Kerberos, err = s.kerberos(options)
	case "AWS_MSK_IAM": // MSK's IAM port takes the same signature as a bearer token.
		login.Mechanism = "OAUTHBEARER"
		login.Tokens = awsTokens(options)
	case "OAUTHBEARER":
		login.Tokens, err = s.tokens(options, entry.extensions)
	default:
		login.User = cmp.Or(options.get("username"), s.get("sasl.username"))
		login.Password = cmp.Or(options.get("password"), s.get("sasl.password"))
		login.Delegated, err = options.flag("tokenauth", false)
		if login.User == "" || login.Password == "" {
			err = errors.New(`the login is incomplete: set username="..." and password="..." in sasl.jaas.config, or sasl.username and sasl.password`)
		}
	}
	return login, err
}

func (s settings) mechanism(entry jaasEntry) (string, error) {
	key, stated := s.find("sasl.mechanism", "sasl.mechanisms")
	mechanism := strings.ToUpper(cmp.Or(stated, "GSSAPI")) // Kafka's default.
	serves, known := modules[className(entry.class)]
	switch other := s.get("sasl.mechanisms"); {
	case !slices.Contains([]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM"}, mechanism):
		return "", fmt.Errorf("this %s is not supported; use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI or AWS_MSK_IAM", key)
	case other != "" && !strings.EqualFold(other, mechanism):
		return "", errors.New("sasl.mechanism and sasl.mechanisms disagree; keep one")
	case entry.class != "" && !known:
		return "", errors.New("the login module in sasl.jaas.config is not supported; use Kafka's Plain, Scram or OAuthBearer module, Krb5LoginModule or IAMLoginModule")
	case known && !slices.Contains(serves, mechanism):
		return "", fmt.Errorf("sasl.mechanism is missing or does not fit %s; set it to the broker's, such as %s", className(entry.class), serves[0])
	case stated == "" && s.get(endpointKey, commandKey) != "":
		return "", errors.New("sasl.mechanism is missing; set it to OAUTHBEARER")
	case stated == "" && s.get("sasl.username") != "":
		return "", errors.New("sasl.mechanism is missing; set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	return mechanism, nil
}

// jaas falls back on the file that KAFKA_OPTS names, as Kafka's tools do. The entry may be empty.
func (s settings) jaas() (jaasEntry, error) {
	if text := s.get("sasl.jaas.config"); text != "" {
		entry, err := parseJAAS(text)
		if err != nil {
			return jaasEntry{}, fmt.Errorf("sasl.jaas.config: %w", err)
		}
		return entry, nil
	}
	path := strings.TrimPrefix(javaProperty("java.security.auth.login.config"), "=")
	if path == "" || s.get(commandKey) != "" || slices.ContainsFunc(s.keys(), isLibrdkafkaKey) {
		return jaasEntry{}, nil
	}
	content, err := smallfile.Read(strings.TrimPrefix(path, "file:"), maxFileBytes)
	var entry jaasEntry
	if err == nil {
		entry, err = parseJAASFile(string(content))
	}
	if err != nil {
		return jaasEntry{}, fmt.Errorf("the JAAS file in KAFKA_OPTS: %w", err)
	}
	return entry, nil
}

// javaProperty is the value of a -D option in KAFKA_OPTS.
func javaProperty(name string) (value string) {
	for option := range strings.FieldsSeq(os.Getenv("KAFKA_OPTS")) {
		if given, found := strings.CutPrefix(option, "-D"+name+"="); found {
			value = given
		}
	}
	return value
}

func (s settings) kerberos(options settings) (kafka.Kerberos, error) {
	login := kafka.Kerberos{
		Service:    cmp.Or(options.get("serviceName"), s.get("sasl.kerberos.service.name"), "kafka"),
		Principal:  cmp.Or(options.get("principal"), s.get("sasl.kerberos.principal")),
		Keytab:     s.locate(s.get("sasl.kerberos.keytab")),
		Cache:      s.locate(options.get("ticketCache")),
		ConfigFile: javaProperty("java.security.krb5.conf"),
	}
	useKeytab, err := options.flag("useKeyTab", false)
	if useKeytab {
		login.Keytab = s.locate(strings.TrimPrefix(cmp.Or(options.get("keyTab"), os.Getenv("KRB5_KTNAME"), "/etc/krb5.keytab"), "FILE:"))
	}
	if orCache, _ := options.flag("useTicketCache", false); orCache {
		if _, missing := os.Stat(login.Keytab); missing != nil || login.Principal == "" {
			login.Keytab = ""
		}
	}
	if login.Keytab != "" && login.Principal == "" {
		err = errors.New(`a keytab needs its principal; set principal="..." in sasl.jaas.config, or sasl.kerberos.principal`)
	}
	return login, err
}
