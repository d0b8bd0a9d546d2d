package control

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// socketDir is shorter than t.TempDir, since a socket's path may have only about 100 bytes.
func socketDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "lab")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func serve(t *testing.T, dir string, id int, apply Switch) {
	server, err := Serve(dir, id, apply)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
}

func TestRequestFindsTheLab(t *testing.T) {
	dir := socketDir(t)
	_, err := Request(t.Context(), dir, 0, "hot_key")
	require.ErrorContains(t, err, "no lab")

	serve(t, dir, 1, func(_ context.Context, fault string) (string, error) { return "saw " + fault, nil })
	measured, err := Request(t.Context(), dir, 0, "hot_key")
	require.NoError(t, err)
	require.Equal(t, "saw hot_key", measured)

	serve(t, dir, 2, func(context.Context, string) (string, error) { return "", errors.New("it never held") })
	_, err = Request(t.Context(), dir, 0, "hot_key")
	require.ErrorContains(t, err, "[1 2]")
	_, err = Request(t.Context(), dir, 2, "hot_key")
	require.EqualError(t, err, "it never held")
}

func TestALaterRequestEndsTheWaitOfAnEarlierOne(t *testing.T) {
	dir, waiting, first := socketDir(t), make(chan struct{}), make(chan error)
	serve(t, dir, 1, func(ctx context.Context, fault string) (string, error) {
		if fault == "hot_key" {
			close(waiting)
			<-ctx.Done()
		}
		return fault, ctx.Err()
	})
	go func() {
		_, err := Request(t.Context(), dir, 0, "hot_key")
		first <- err
	}()
	<-waiting
	_, err := Request(t.Context(), dir, 0, "healthy")
	require.NoError(t, err)
	require.ErrorContains(t, <-first, "switched to healthy")
}
