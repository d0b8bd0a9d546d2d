package main

import (
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"

	"github.com/whylag/whylag/lab/internal/jvm"
)

// buildWhylag builds the checkout's whylag in a temporary folder.
func buildWhylag(ctx context.Context, log *slog.Logger) (binary string, remove func(), err error) {
	scratch, err := jvm.NewScratch("bin")
	if err != nil {
		return "", nil, err
	}
	log.Info("building whylag")
	binary = filepath.Join(scratch.Path, "whylag")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/whylag/whylag/cmd/whylag")
	if out, err := build.CombinedOutput(); err != nil {
		scratch.Remove()
		return "", nil, fmt.Errorf("building whylag: %w\n%s", err, out)
	}
	return binary, scratch.Remove, nil
}
