package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"

	"github.com/whylag/whylag/lab/internal/wait"
)

// Get returns the body of a REST reply, for a path such as "/jobs/overview".
func (c *Cluster) Get(ctx context.Context, path string) ([]byte, error) {
	return c.call(ctx, http.MethodGet, path, "application/json", nil)
}

func get[Reply any](ctx context.Context, c *Cluster, path string) (Reply, error) {
	return decode[Reply](c.Get(ctx, path))
}

func send[Reply, Request any](ctx context.Context, c *Cluster, method, path string, request Request) (Reply, error) {
	body, err := json.Marshal(request)
	if err == nil {
		body, err = c.call(ctx, method, path, "application/json", body)
	}
	return decode[Reply](body, err)
}

func decode[Reply any](body []byte, err error) (Reply, error) {
	var reply Reply
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

func (c *Cluster) call(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, wait.Limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, nil
}

// upload returns the jar's id. Running a job's main method in the JobManager saves starting a JVM.
func (c *Cluster) upload(ctx context.Context, jar string) (string, error) {
	content, err := os.ReadFile(jar)
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("jarfile", filepath.Base(jar))
	if err != nil {
		return "", err
	}
	_, err = part.Write(content)
	if err := errors.Join(err, form.Close()); err != nil {
		return "", err
	}
	reply, err := decode[struct {
		Filename string `json:"filename"`
	}](c.call(ctx, http.MethodPost, "/jars/upload", form.FormDataContentType(), body.Bytes()))
	return filepath.Base(reply.Filename), err
}
