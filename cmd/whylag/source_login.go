package main

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/whylag/whylag/internal/httpapi"
)

// registerLogin adds the flags for the TLS and login of an HTTP source. They are named after url,
// the flag that gives its address.
func registerLogin(flags *pflag.FlagSet, login *httpapi.Login, url, name string) {
	login.Flag = "--" + url
	flags.Var(pathFlag{&login.CA}, url+"-ca", "PEM, JKS or PKCS12 `file` with the CAs to trust for "+name)
	flags.Var(secretFlag{&login.CAPassword}, url+"-ca-password", "password of "+login.Flag+"-ca, "+secretUsage)
	flags.Var(pathFlag{&login.Cert}, url+"-cert", "PEM, JKS or PKCS12 `file` with a client certificate for "+name)
	flags.Var(pathFlag{&login.Key}, url+"-key", "PEM `file` with the key of "+login.Flag+"-cert (default: the certificate's file)")
	flags.Var(secretFlag{&login.KeyPassword}, url+"-key-password", "password of the key or its store, "+secretUsage)
	flags.StringVar(&login.User, url+"-user", "", "user `name` for "+name+"'s basic auth")
	flags.Var(secretFlag{&login.Password}, url+"-password", "password of "+login.Flag+"-user, "+secretUsage)
	flags.Var(secretFlag{&login.Token}, url+"-token", "bearer token for "+name+", "+secretUsage)
	flags.StringArrayVar(&login.Headers, url+"-header", nil, "send "+name+" a header, as `name:value`; the value may be a source; may be repeated")
}

// loginCredentials are the flags of registerLogin that belong to one server. The passwords of the
// stores are never sent, and do nothing without their store.
func loginCredentials(url string) []string {
	return []string{url + "-user", url + "-password", url + "-token", url + "-header", url + "-cert", url + "-key", url + "-ca"}
}

// loginDependencies takes any other flags that do nothing without the source.
func loginDependencies(url string, others ...string) []dependency {
	login := flagNames(func(flags *pflag.FlagSet) { registerLogin(flags, new(httpapi.Login), url, "") })
	return []dependency{
		{url, slices.Concat(others, login)},
		{url + "-ca", []string{url + "-ca-password"}},
		{url + "-cert", []string{url + "-key-password"}},
	}
}

// loginChoices keep a token from being mixed with a user or password that is set elsewhere.
func loginChoices(url string) [][]string {
	return [][]string{{url + "-token", url + "-user"}, {url + "-token", url + "-password"}}
}
