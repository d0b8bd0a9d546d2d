package tokens

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/kafka"
)

// AWS signs tokens for MSK's IAM port, with the credentials that the AWS command line would find.
// Those belong to this machine, so they are not fetched through the reader's Dial.
type AWS struct {
	Profile string
	// Role, if its ARN is set, is assumed first.
	Role Role
}

// Role is an IAM role. The keys, if set, are those to assume it with.
type Role struct {
	ARN, SessionName, ExternalID, Region string
	AccessKey, SecretKey, SessionToken   string
}

var mskHost = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?\.?:\d+$`)

// Token implements kafka.TokenSource.
func (a AWS) Token(ctx context.Context, request kafka.TokenRequest) (kafka.Token, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(a.Profile), config.WithLogger(logging.Nop{}))
	if err != nil {
		return kafka.Token{}, advice.New("the AWS profile cannot be loaded", "check its name with aws configure list-profiles")
	}
	region := settings.Region
	if match := mskHost.FindStringSubmatch(strings.ToLower(request.Broker)); match != nil {
		region = match[1]
	}
	if region == "" {
		return kafka.Token{}, advice.New("the broker's name does not tell its AWS region", "set AWS_REGION")
	}
	found, err := a.credentials(ctx, settings, region)
	if err != nil {
		return kafka.Token{}, err
	}
	value, expiryMillis, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, region, credentials.StaticCredentialsProvider{Value: found})
	if err != nil {
		return kafka.Token{}, advice.New("the MSK token could not be signed", "check the AWS credentials and region")
	}
	token := kafka.Token{Value: value, Expires: time.UnixMilli(expiryMillis)}
	if found.CanExpire && found.Expires.Before(token.Expires) {
		token.Expires = found.Expires
	}
	return token, nil
}

// credentials are fetched afresh for each token: MSK refuses one signed with keys about to expire.
func (a AWS) credentials(ctx context.Context, settings aws.Config, region string) (aws.Credentials, error) {
	role := a.Role
	if role.AccessKey != "" {
		settings.Credentials = credentials.NewStaticCredentialsProvider(role.AccessKey, role.SecretKey, role.SessionToken)
	}
	found, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return found, advice.New("there are no AWS credentials, or they have expired", "check with aws sts get-caller-identity")
	}
	if role.ARN == "" {
		return found, nil
	}
	settings.Region = cmp.Or(role.Region, region)
	found, err = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), role.ARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName = cmp.Or(role.SessionName, "whylag")
		if role.ExternalID != "" {
			options.ExternalID = &role.ExternalID
		}
	}).Retrieve(ctx)
	if err != nil {
		return found, advice.New("the AWS role cannot be assumed", "check awsRoleArn and the role's trust policy")
	}
	return found, nil
}
