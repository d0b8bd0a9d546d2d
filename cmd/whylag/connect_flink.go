package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/whylag/whylag/internal/httpapi"
)

// flinkFlags say where Flink is, and how to get in.
type flinkFlags struct {
	flink, job string
	flinkLogin httpapi.Login
}

func (f *flinkFlags) register(flags *pflag.FlagSet) {
	login := &f.flinkLogin
	login.Flag = "--flink"
	flags.StringVar(&f.flink, "flink", "", "`URL` of Flink's REST API, or of any page of its web UI")
	flags.StringVar(&f.job, "job", "", "Flink job, by `name` or id (default: the URL's, the group's or the only one)")
	flags.Var(pathFlag{&login.CA}, "flink-ca", "PEM, JKS or PKCS12 `file` with the CAs to trust for Flink")
	flags.Var(secretFlag{&login.CAPassword}, "flink-ca-password", "password of --flink-ca, "+secretUsage)
	flags.Var(pathFlag{&login.Cert}, "flink-cert", "PEM, JKS or PKCS12 `file` with a client certificate for Flink")
	flags.Var(pathFlag{&login.Key}, "flink-key", "PEM `file` with the key of --flink-cert (default: the certificate's file)")
	flags.Var(secretFlag{&login.KeyPassword}, "flink-key-password", "password of the key or its store, "+secretUsage)
	flags.StringVar(&login.User, "flink-user", "", "user `name` for Flink's basic auth")
	flags.Var(secretFlag{&login.Password}, "flink-password", "password of --flink-user, "+secretUsage)
	flags.Var(secretFlag{&login.Token}, "flink-token", "bearer token for Flink, "+secretUsage)
	flags.StringArrayVar(&login.Headers, "flink-header", nil, "send Flink a header, as `name:value`; the value may be a source; may be repeated")
}

// acceptFlink lets a command that reads only Kafka take the same flags as the one typed before it.
func acceptFlink(cmd *cobra.Command) {
	cmd.Flags().String("flink", "", "`URL` of Flink; this command reads only Kafka, and says so")
	cmd.PreRun = func(*cobra.Command, []string) {
		if isTyped(cmd.Flags().Lookup("flink")) {
			cmd.PrintErrf("whylag: %s reads only Kafka, so --flink is not used; check reads both\n", cmd.Name())
		}
	}
}
