package tokens_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/whylag/whylag/internal/auth/clientprops"
	"github.com/whylag/whylag/kafka"
	"github.com/whylag/whylag/model/sample"
)

// mskName is never looked up: the Dial of these tests leads to the mock, whatever the address.
const mskName = "b-1.made-up.abc123.c2.kafka.eu-west-1.amazonaws.com:9098"

var madeUpKeys = map[string]string{"AKIDUSER": "user-s3cret", "AKIDPROFILE": "profile-s3cret", "AKIDROLE": "role-s3cret"}

// isolateAWS leaves the SDK made-up keys, no instance metadata, and a mock for every service.
func isolateAWS(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || name == "KAFKA_OPTS" {
			t.Setenv(name, "")
		}
	}
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != "arn:aws:iam::000000000000:role/monitor" || !strings.Contains(r.Header.Get("Authorization"), "AKIDUSER") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_, _ = fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>AKIDROLE</AccessKeyId><SecretAccessKey>role-s3cret</SecretAccessKey>
			<SessionToken>session</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}))
	t.Cleanup(sts.Close)
	profiles := filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, os.WriteFile(profiles, []byte("[ops]\naws_access_key_id=AKIDPROFILE\naws_secret_access_key=profile-s3cret\n"), 0o600))
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": sts.URL, "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": profiles,
		"AWS_ACCESS_KEY_ID": "AKIDUSER", "AWS_SECRET_ACCESS_KEY": "user-s3cret",
	} {
		t.Setenv(name, value)
	}
}

// signerOf checks a token's Signature Version 4 without the SDK, and returns its key id and region.
func signerOf(token string) (signer string, genuine bool) {
	decoded, _ := base64.RawURLEncoding.DecodeString(token)
	signed, err := url.Parse(string(decoded))
	if err != nil {
		return "", false
	}
	query := signed.Query()
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	id, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	request := fmt.Sprintf("GET\n/\n%s\nhost:%s\n\nhost\n%x", query.Encode(), signed.Host, sha256.Sum256(nil))
	key := []byte("AWS4" + madeUpKeys[id])
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(request)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return id + " " + signed.Host, signature == fmt.Sprintf("%x", key) && query.Get("Action") == "kafka-cluster:Connect"
}

// serveIAM plays an MSK broker on one connection. It advertises, as its host, who has logged in.
func serveIAM(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	var signer string
	for {
		var size uint32
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(conn, frame); err != nil {
			return
		}
		request := kmsg.RequestForKey(int16(binary.BigEndian.Uint16(frame)))
		request.SetVersion(int16(binary.BigEndian.Uint16(frame[2:])))
		response := request.ResponseKind()
		switch response := response.(type) {
		case *kmsg.ApiVersionsResponse:
			response.ApiKeys = []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.Metadata.Int16(), MaxVersion: 4}}
		case *kmsg.SASLAuthenticateResponse:
			_, token, _ := strings.Cut(string(frame), "auth=Bearer ")
			var genuine bool
			if signer, genuine = signerOf(strings.TrimRight(token, "\x01")); !genuine {
				response.ErrorCode, response.ErrorMessage = 58, new("Access denied for "+token)
			}
		case *kmsg.MetadataResponse:
			response.Brokers = []kmsg.MetadataResponseBroker{{Host: signer, Port: 1}}
		}
		body := response.AppendTo(frame[4:8:8]) // After the correlation id.
		_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	}
}

func logInToMock(t *testing.T, address, options string) *sample.Topology {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go serveIAM(conn)
		}
	}()
	text, err := os.ReadFile("../clientprops/testdata/msk-iam.properties")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "client.properties")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), ";", " "+options+";", 1)), 0o600))
	config, err := clientprops.Load(path)
	require.NoError(t, err)

	config.Bootstrap, config.TLS, config.Timeout = []string{address}, nil, time.Minute
	config.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, listener.Addr().String())
	}
	reader, err := kafka.New(config)
	require.NoError(t, err)
	defer reader.Close()
	return reader.Poll(t.Context(), sample.KafkaScope{}).Topology
}

func TestIAMLogsInWithEachKindOfCredentials(t *testing.T) {
	isolateAWS(t)
	t.Setenv("AWS_REGION", "us-east-2")
	for _, c := range []struct{ address, options, signer string }{
		{mskName, "", "AKIDUSER kafka.eu-west-1."},
		{"localhost:9098", "", "AKIDUSER kafka.us-east-2."},
		{mskName, `awsProfileName="ops"`, "AKIDPROFILE kafka.eu-west-1."},
		{mskName, `awsRoleArn="arn:aws:iam::000000000000:role/monitor"`, "AKIDROLE kafka.eu-west-1."},
	} {
		topology := logInToMock(t, c.address, c.options)
		require.Nil(t, topology.Failure)
		assert.Contains(t, topology.Brokers[0].Address, c.signer)
	}
}

func TestIAMFailuresAreNamed(t *testing.T) {
	isolateAWS(t)
	expect := func(address, options, want string) {
		failure := logInToMock(t, address, options).Failure
		require.NotNil(t, failure)
		assert.Contains(t, failure.Detail, want)
		assert.NotContains(t, failure.Detail, "s3cret")
	}
	expect("localhost:9098", "", "set AWS_REGION")
	expect(mskName, `awsProfileName="gone"`, "the AWS profile cannot be loaded")
	expect(mskName, `awsRoleArn="arn:aws:iam::000000000000:role/other"`, "the AWS role cannot be assumed")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-s3cret")
	expect(mskName, "", "the token was refused")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	expect(mskName, "", "there are no AWS credentials")
}
