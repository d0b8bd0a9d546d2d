// Package control lets one terminal switch the fault of a lab that runs in another. Each lab serves
// HTTP on a Unix socket, named by its process id, in a folder that only its user can open.
package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// Switch stages a fault, waits until it holds and describes what it measured.
type Switch func(ctx context.Context, fault string) (string, error)

// Serve offers the switch under dir until the result is closed.
func Serve(dir string, id int, apply Switch) (io.Closer, error) {
	path := socketPath(dir, id)
	// A killed lab may have had the same process id.
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("PUT /fault/{name}", &handler{apply: apply})
	server := &http.Server{Handler: routes}
	go func() { _ = server.Serve(listener) }() // It ends with an error on Close.
	return server, nil
}

type handler struct {
	apply Switch

	mu        sync.Mutex
	supersede context.CancelCauseFunc
}

// ServeHTTP ends any earlier request's wait, since its fault will now never hold.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	h.mu.Lock()
	if h.supersede != nil {
		h.supersede(fmt.Errorf("the lab was switched to %s meanwhile", name))
	}
	h.supersede = cancel
	h.mu.Unlock()

	measured, err := h.apply(ctx, name)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	_, _ = io.WriteString(w, measured) // A caller that has gone needs no answer.
}

// Request switches the fault of the lab with that id, or of the only one if id is 0.
func Request(ctx context.Context, dir string, id int, fault string) (string, error) {
	id, err := pick(dir, id)
	if err != nil {
		return "", err
	}
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socketPath(dir, id))
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://lab/fault/"+url.PathEscape(fault), nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("the lab did not answer: %w", err)
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", errors.New(strings.TrimSpace(string(body)))
	}
	return string(body), nil
}

func pick(dir string, wanted int) (int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	var running []int
	for _, entry := range entries {
		digits, isSocket := strings.CutSuffix(entry.Name(), ".sock")
		id, err := strconv.Atoi(digits)
		if isSocket && err == nil && (wanted == 0 || id == wanted) && listens(socketPath(dir, id)) {
			running = append(running, id)
		}
	}
	switch len(running) {
	case 0:
		return 0, errors.New("found no lab that is ready: start one with `go run ./lab up`")
	case 1:
		return running[0], nil
	default:
		return 0, fmt.Errorf("several labs are running: choose one of %v with --pid", running)
	}
}

// listens also clears away the socket of a lab that was killed.
func listens(path string) bool {
	connection, err := net.Dial("unix", path)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // If this fails, the next call tries again.
	}
	return err == nil && connection.Close() == nil
}

func socketPath(dir string, id int) string { return filepath.Join(dir, strconv.Itoa(id)+".sock") }
