package mirror

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tickscope/tickscope/internal/text/textfile"
)

const (
	signaturesVersion = "1"
	maxSignaturesSize = 4 << 20
)

// Signatures names a game's commands, RPCs and message types, of which the wire has only hashes.
type Signatures struct {
	functions, types [hashings]map[uint16]signature
}

type signature struct{ full, label string }

var (
	functionPattern = regexp.MustCompile(`^\S+ (?:\S*[./])?([^\s./:]+)::([^\s:(]+)\(\S*\)$`)
	typePattern     = regexp.MustCompile(`^(?:[\pL_][\pL\pN_]*[.+])*([\pL_][\pL\pN_]*)$`)
	// Mirror hashes a signature that has no spaces in its list of parameters.
	tighten = strings.NewReplacer(", ", ",", " ,", ",", " (", "(", "( ", "(", " )", ")")
)

// ReadSignatures reads a text file with one signature or one message type on each
// line. It may have blank lines, comments after #, and the line "version 1".
// name is for errors.
func ReadSignatures(name string, r io.Reader) (*Signatures, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSignaturesSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxSignaturesSize {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a list of signatures", name, maxSignaturesSize>>20)
	}
	var functions, types []entry
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(textfile.Decode(data))), "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = tighten.Replace(strings.Join(strings.Fields(line), " "))
		function := functionPattern.FindStringSubmatch(line)
		messageType := typePattern.FindStringSubmatch(line)
		version, statesVersion := strings.CutPrefix(line, "version ")
		switch {
		case line == "" || (statesVersion && version == signaturesVersion):
		case statesVersion:
			return nil, fmt.Errorf("%s:%d: the list has version %.20q, and this tickscope reads version %s", name, i+1, version, signaturesVersion)
		case strings.ContainsRune(strings.ToValidUTF8(line, "\uFFFD"), '\uFFFD'):
			return nil, fmt.Errorf("%s:%d: the line is not UTF-8; save the file in that encoding", name, i+1)
		case function != nil:
			functions = append(functions, entry{line, function[2], function[1] + "." + function[2]})
		case messageType != nil:
			types = append(types, entry{line, messageType[1], line})
		default:
			return nil, fmt.Errorf("%s:%d: %.80q is neither a signature, such as System.Void Game.Player::CmdFire(System.Single), "+
				"nor a message type, such as Game.ChatMessage", name, i+1, line)
		}
	}
	if len(functions)+len(types) == 0 {
		return nil, fmt.Errorf("%s lists no signature and no message type", name)
	}
	return &Signatures{functions: byHash(functions), types: byHash(types)}, nil
}

// entry is one line of the list. qualified is its label where another class has the same short one.
type entry struct{ full, short, qualified string }

func byHash(entries []entry) (tables [hashings]map[uint16]signature) {
	owner := map[string]string{}
	shared := map[string]bool{}
	for _, e := range entries {
		if other, ok := owner[e.short]; ok && other != e.qualified {
			shared[e.short] = true
		}
		owner[e.short] = e.qualified
	}
	for h := range hashings {
		tables[h] = map[uint16]signature{}
		for _, e := range entries {
			named := signature{e.full, e.short}
			if shared[e.short] {
				named.label = e.qualified
			}
			hash := h.of(e.full)
			// Either of two names with one hash would be a guess.
			if other, taken := tables[h][hash]; taken && other != named {
				named = signature{}
			}
			tables[h][hash] = named
		}
	}
	return tables
}
