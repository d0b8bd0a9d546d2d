package clientprops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/auth/tokens"
	"github.com/whylag/whylag/kafka"
)

const (
	iamHandler  = "IAMOAuthBearerLoginCallbackHandler"
	endpointKey = "sasl.oauthbearer.token.endpoint.url"
)

var extensionSyntax = regexp.MustCompile(`^[A-Za-z]+=[ -~]+$`) // RFC 7628.

func (s settings) tokens(options settings, extensions map[string]string) (kafka.TokenSource, error) {
	source, err := s.tokenSource(options)
	if err != nil {
		return nil, err
	}
	all := map[string]string{}
	pairs := strings.FieldsFunc(s.get("sasl.oauthbearer.extensions"), func(r rune) bool { return r == ',' })
	for name, value := range extensions {
		pairs = append(pairs, name+"="+value)
	}
	for _, pair := range pairs {
		pair = strings.TrimSpace(pair)
		name, value, _ := strings.Cut(pair, "=")
		if !extensionSyntax.MatchString(pair) || name == "auth" {
			return nil, errors.New("a SASL extension is malformed; write name=value, with a name of letters only")
		}
		all[name] = value
	}
	if len(all) == 0 {
		return source, nil
	}
	return tokens.Extended{Source: source, Extensions: all}, nil
}

// tokenSource knows the spellings of Kafka, librdkafka and Strimzi.
func (s settings) tokenSource(options settings) (kafka.TokenSource, error) {
	endpoint := cmp.Or(s.get(endpointKey), options.get("oauth.token.endpoint.uri"))
	switch {
	case s.get(commandKey) != "":
		var command tokens.Command
		if json.Unmarshal([]byte(s.get(commandKey)), &command) != nil || len(command) == 0 || command[0] == "" {
			return nil, errors.New(commandKey + ` must be a list of arguments, such as ["gcloud", "auth", "print-access-token"]`)
		}
		return command, nil
	case className(s.get("sasl.login.callback.handler.class")) == iamHandler:
		return awsTokens(options), nil
	case options.get("oauth.access.token.location") != "":
		return tokens.File(s.locate(options.get("oauth.access.token.location"))), nil
	case options.get("oauth.access.token") != "":
		return tokens.Fixed(options.get("oauth.access.token")), nil
	case endpoint == "":
		return nil, fmt.Errorf("OAUTHBEARER needs %s or %s; unsigned tokens are not supported", endpointKey, commandKey)
	}
	address, err := url.Parse(endpoint)
	if err == nil && address.Scheme == "file" {
		return tokens.File(s.locate(cmp.Or(address.Path, address.Opaque))), nil
	}
	if err != nil || address.Host == "" || !slices.Contains([]string{"https", "http"}, address.Scheme) {
		return nil, errors.New(endpointKey + " must be an https, http or file URL")
	}
	return s.issuer(endpoint, options)
}

func (s settings) issuer(endpoint string, options settings) (kafka.TokenSource, error) {
	otherGrant, _ := options.find("oauth.refresh.token", "oauth.refresh.token.location", "oauth.client.assertion",
		"oauth.client.assertion.location", "oauth.password.grant.username", "ssl.keystore.location", "ssl.keystore.key")
	if grant := s.get("sasl.oauthbearer.grant.type"); grant != "" && grant != "client_credentials" {
		otherGrant = "this sasl.oauthbearer.grant.type"
	}
	if otherGrant != "" {
		return nil, fmt.Errorf("%s is not supported for getting a token; use a client id and secret, or %s", otherGrant, commandKey)
	}
	issuer := tokens.Issuer{
		URL:      endpoint,
		ClientID: cmp.Or(s.get("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"), options.get("clientId", "oauth.client.id")),
		Secret:   cmp.Or(s.get("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"), options.get("clientSecret", "oauth.client.secret")),
		Scope:    cmp.Or(s.get("sasl.oauthbearer.scope"), options.get("scope", "oauth.scope")),
		Audience: options.get("oauth.audience"),
	}
	if issuer.ClientID == "" || issuer.Secret == "" {
		return nil, errors.New(`the token endpoint needs a client: set clientId="..." and clientSecret="..." in sasl.jaas.config, or sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret`)
	}
	var err error
	if issuer.Encode, err = s.flag("sasl.oauthbearer.header.urlencode", false); err != nil {
		return nil, err
	}
	// The issuer's CAs are named apart from the brokers'.
	issuer.Roots, err = options.roots("ssl.truststore.certificates", "ssl.truststore.location", "oauth.ssl.truststore.certificates", "oauth.ssl.truststore.location")
	if err != nil {
		return nil, fmt.Errorf("in sasl.jaas.config, %w", err)
	}
	if issuer.Roots == nil {
		issuer.Roots, err = s.roots("https.ca.pem", "https.ca.location")
	}
	if issuer.Roots == nil && err == nil {
		issuer.Roots, err = s.jvmRoots()
	}
	return issuer, err
}

func awsTokens(options settings) kafka.TokenSource {
	return tokens.AWS{
		Profile: options.get("awsProfileName"),
		Role: tokens.Role{
			ARN:          options.get("awsRoleArn"),
			SessionName:  options.get("awsRoleSessionName"),
			ExternalID:   options.get("awsRoleExternalId"),
			Region:       options.get("awsStsRegion"),
			AccessKey:    options.get("awsRoleAccessKeyId"),
			SecretKey:    options.get("awsRoleSecretAccessKey"),
			SessionToken: options.get("awsRoleSessionToken"),
		},
	}
}
