// Package corpustest finds the large collection of recordings that a clone does
// not have. The variable TICKSCOPE_CORPUS names its folder. If it is unset, a
// test that asks for a recording is skipped; if it is set, a missing one fails.
package corpustest

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const variable = "TICKSCOPE_CORPUS"

func root(tb testing.TB) string {
	tb.Helper()
	folder := os.Getenv(variable)
	if folder == "" {
		tb.Skip(variable + " is not set")
	}
	return folder
}

// Path returns where a file of the corpus is, given its name with slashes.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(root(tb), filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("%s is set, but: %v", variable, err)
	}
	return path
}

// Glob returns the files that the patterns match. Each must match at least one.
func Glob(tb testing.TB, patterns ...string) (paths []string) {
	tb.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(root(tb), filepath.FromSlash(pattern)))
		if err != nil || len(matches) == 0 {
			tb.Fatalf("%s is set, but has nothing like %s (error %v)", variable, pattern, err)
		}
		paths = append(paths, matches...)
	}
	return paths
}

// Captures returns the capture files in the folders that the patterns match.
func Captures(tb testing.TB, folders ...string) (paths []string) {
	tb.Helper()
	for _, folder := range folders {
		paths = append(paths, Glob(tb, folder+"/*.pcap*")...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".tsv") })
}

// Lines reads a gzipped file of JSON Lines, such as a game's own log.
func Lines[T any](tb testing.TB, path string) (all []T) {
	tb.Helper()
	file, err := os.Open(path)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		tb.Fatal(err)
	}
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var line T
		if err := lines.Decode(&line); err != nil {
			tb.Fatal(err)
		}
		all = append(all, line)
	}
	return all
}
