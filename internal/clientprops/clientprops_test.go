package clientprops

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/kafka"
)

const login = `security.protocol = SASL_PLAINTEXT
sasl.mechanism: PLAIN
max.poll.records=5
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
    username="$ConnectionString" \
    password="Endpoint=sb://demo.invalid/;Key=a+b\\"c==${x}";
`

func TestALoginIsReadAsJavaReadsIt(t *testing.T) {
	want := kafka.SASL{User: "$ConnectionString", Password: `Endpoint=sb://demo.invalid/;Key=a+b"c==${x}`}
	for _, text := range []string{login, "\ufeff" + strings.ReplaceAll(login, "\n", "\r\n")} {
		config, err := parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, config.SASL)
	}
}

func TestLibrdkafkaSpellingsAreRead(t *testing.T) {
	config, err := parse("security.protocol=sasl_plaintext\nsasl.mechanisms=PLAIN\nsasl.username=u\nsasl.password=p\n")
	require.NoError(t, err)
	assert.Equal(t, kafka.SASL{User: "u", Password: "p"}, config.SASL)
}

func TestWhatCannotBeHonouredIsRefusedByNameAndQuotesNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(login, "SASL_PLAINTEXT", "SASL_SSL", 1): "security.protocol",
		strings.Replace(login, ": PLAIN", ": SCRAM-SHA-512", 1): "sasl.mechanism",
		strings.Replace(login, "username", "user", 1):           "incomplete",
		login + `x=\uZZZZ Key=a`:                                "not a Java properties file",
	} {
		_, err := parse(text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "Key=a")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(login)
	f.Fuzz(func(t *testing.T, text string) {
		config, _ := parse(text)
		require.Equal(t, config.SASL.User == "", config.SASL.Password == "")
	})
}
