// Package jvm builds the lab's Java code with Maven and runs it in processes that cannot outlive
// the program that started them.
package jvm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

const oldestJava = 17

var javacVersion = regexp.MustCompile(`javac (\d+)`)

// Project is a Maven project whose jar is called lab.jar.
type Project struct {
	Name    string   // Names the folder in the cache.
	Files   fs.FS    // Holds Root.
	Root    string   // The folder of pom.xml.
	Defines []string // Maven properties, each name=value.
}

// Jars is a built Project.
type Jars struct {
	Own          string // The project's jar.
	Dependencies string // A class path entry for all that it needs.
}

// CheckTools says which of the tools that Build and Start need is missing.
func CheckTools() error {
	for _, tool := range []string{"java", "javac", "mvn"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("the lab needs a JDK (%d or later) and Maven, but %s is not on the PATH", oldestJava, tool)
		}
	}
	return nil
}

// CacheDir is where the lab keeps what outlasts a run.
func CacheDir() (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, "whylag-lab")
	return dir, os.MkdirAll(dir, 0o700)
}

// Build returns the project's jars from the cache, and runs Maven if its sources are new.
func (p Project) Build(ctx context.Context, log *slog.Logger) (Jars, error) {
	if err := CheckTools(); err != nil {
		return Jars{}, err
	}
	cache, err := CacheDir()
	if err != nil {
		return Jars{}, err
	}
	sources, err := fs.Sub(p.Files, p.Root)
	if err != nil {
		return Jars{}, err
	}
	digest, err := digest(sources, p.Defines)
	if err != nil {
		return Jars{}, err
	}
	dir := filepath.Join(cache, p.Name+"-"+digest)
	jars := Jars{Own: filepath.Join(dir, "lab.jar"), Dependencies: filepath.Join(dir, "dependency", "*")}
	if exists(jars.Own) {
		return jars, nil
	}

	// One lock serves all projects: Maven's own repository is not safe for two writers.
	lock := flock.New(filepath.Join(cache, "build.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Jars{}, err
	}
	if !exists(jars.Own) {
		if log != nil {
			log.Info("fetching " + p.Name + " with Maven, on first use only")
		}
		err = p.runMaven(ctx, sources, filepath.Join(cache, "building"), dir)
	}
	return jars, errors.Join(err, lock.Unlock())
}

// runMaven builds in scratch and renames the result, so that dir is whole or absent.
func (p Project) runMaven(ctx context.Context, sources fs.FS, scratch, dir string) error {
	if err := checkJavaVersion(ctx); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(dir)); err != nil {
		return err
	}
	if err := os.CopyFS(scratch, sources); err != nil {
		return err
	}
	argv := []string{"mvn", "--batch-mode", "--quiet", "compiler:compile", "jar:jar",
		"dependency:copy-dependencies", "-DincludeScope=runtime"}
	for _, define := range p.Defines {
		argv = append(argv, "-D"+define)
	}
	maven, err := start("maven", scratch, argv)
	if err != nil {
		return err
	}
	if _, err := maven.Output(ctx); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(scratch, "target"), dir); err != nil {
		return err
	}
	return os.RemoveAll(scratch)
}

func checkJavaVersion(ctx context.Context) error {
	out, err := exec.CommandContext(ctx, "javac", "-version").CombinedOutput()
	if err != nil {
		return fmt.Errorf("javac -version: %w: %s", err, out)
	}
	if match := javacVersion.FindSubmatch(out); match != nil {
		if major, err := strconv.Atoi(string(match[1])); err == nil && major < oldestJava {
			return fmt.Errorf("the lab needs JDK %d or later, and found %s", oldestJava, out)
		}
	}
	return nil
}

func digest(sources fs.FS, defines []string) (string, error) {
	all := fmt.Appendf(nil, "%q", defines)
	err := fs.WalkDir(sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(sources, path)
		all = fmt.Appendf(all, "%q%q", path, content)
		return err
	})
	sum := sha256.Sum256(all)
	return fmt.Sprintf("%x", sum[:8]), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
