package cli

import (
	"os"
	"path/filepath"
	"strings"
)

// expandPatterns does what the shells of Windows leave to the program: it replaces
// game-*.pcap by the files that match. A name that exists, or matches nothing, stays.
func expandPatterns(names []string) []string {
	var paths []string
	for _, name := range names {
		var matches []string
		if _, err := os.Lstat(name); err != nil && strings.ContainsAny(name, "*?") {
			// On Windows a bracket is an ordinary character.
			matches, _ = filepath.Glob(strings.ReplaceAll(name, "[", "[[]"))
		}
		if len(matches) == 0 {
			matches = []string{name}
		}
		paths = append(paths, matches...)
	}
	return paths
}
