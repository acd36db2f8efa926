package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tickscope/tickscope/internal/capture/container"
)

// captureName also matches rotated and compressed files, such as match.pcap3.gz.
var captureName = regexp.MustCompile(`(?i)\.(pcap|pcapng|cap)\d*(\.(gz|zst|lz4))?$`)

// found is a capture to read, or a path that gave none.
type found struct {
	path string
	err  error
}

// findCaptures replaces each folder by the captures beneath it, and gives each file once.
func findCaptures(names []string) []found {
	var all []found
	seen := map[string]bool{}
	for _, name := range expandPatterns(names) {
		some := []found{{path: name}}
		if info, err := stat(name); err == nil && info.IsDir() {
			some = capturesIn(name)
		}
		if len(some) == 0 {
			some = []found{{name, fmt.Errorf("%s has no captures in it", name)}}
		}
		for _, one := range some {
			absolute, _ := filepath.Abs(one.path)
			if !seen[absolute] {
				all = append(all, one)
			}
			seen[absolute] = true
		}
	}
	return all
}

// capturesIn leaves out hidden files, and follows no link to a folder.
func capturesIn(folder string) (all []found) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		all = append(all, found{folder, err})
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			all = append(all, capturesIn(path)...)
		case mayBeCapture(path):
			all = append(all, found{path: path})
		}
	}
	return all
}

// mayBeCapture goes by the name as well as the content, so that a damaged capture
// is reported and not passed over.
func mayBeCapture(path string) bool {
	if !areFiles(path) {
		// Opening a pipe could wait for ever.
		return false
	}
	if captureName.MatchString(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	defer file.Close()
	_, err = container.Open(file)
	return err == nil
}
