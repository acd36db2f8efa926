package keys

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/internal/text/textfile"
)

const (
	privateKeySize = 32
	// A connect token has the version first, or after the client's id in renet's form.
	tokenVersion = "NETCODE 1.02\x00"
	renetIDSize  = 8
	minTokenSize = 1157
	maxTokenSize = 2048 + renetIDSize
	// maxLogged bounds the secrets of key logs, which a capture can supply.
	maxLogged = 1 << 20
)

var (
	bothDirections = []decode.Direction{decode.ClientToServer, decode.ServerToClient}
	keySizes       = []int{16, 24, 32}

	errNotAKey = errors.New("expected a key in hex, an id and a key in hex, or a line of a TLS key log")
)

// Add takes the content of a key file. The name is for errors.
func (r *Ring) Add(name string, content []byte) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	_, err := r.add(name, content)
	return err
}

// AddLog takes the lines of a TLS key log, and skips whatever else the text holds.
func (r *Ring) AddLog(text []byte) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.addLog(text)
}

func (r *Ring) addLog(text []byte) {
	for line := range bytes.Lines(text) {
		if fields := fieldsOf(string(line)); isLogLine(fields) {
			_ = r.addLogLine(fields) // A damaged line is a missing key, which the flow reports.
		}
	}
}

// add reports whether the file is a key log, or is empty and may become one.
func (r *Ring) add(name string, content []byte) (isLog bool, err error) {
	if isToken(content) {
		return false, inFile(name, r.addToken(content))
	}
	text := textfile.Decode(content)
	if len(content) == privateKeySize && !isASCIIText(content) {
		return false, r.addKeys("", bothDirections, content)
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return false, fmt.Errorf("%s is neither text, a key of %d bytes nor a netcode.io connect token", name, privateKeySize)
	}
	lines := strings.Split(string(text), "\n")
	if whole, ok := joinedHex(lines); ok && isToken(whole) {
		return false, inFile(name, r.addTokens(whole))
	}
	isLog = true
	for i, line := range lines {
		fields := fieldsOf(line)
		if len(fields) == 0 {
			continue
		}
		if isLogLine(fields) {
			err = r.addLogLine(fields)
			// The game may be in the middle of writing the last line.
			if i == len(lines)-1 && len(r.logged) > 0 {
				err = nil
			}
		} else {
			isLog = false
			err = r.addLine(fields)
		}
		if err != nil {
			return false, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
	}
	return isLog, nil
}

func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func isASCIIText(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b > '~' || (b < ' ' && !unicode.IsSpace(rune(b))) })
}

func fieldsOf(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

// fromHex drops the decoder's error, which would quote a byte of the key.
func fromHex(text string) ([]byte, bool) {
	data, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	return data, err == nil
}

// joinedHex reads all the lines as one run of hex.
func joinedHex(lines []string) ([]byte, bool) {
	var digits strings.Builder
	for _, line := range lines {
		digits.WriteString(strings.Join(fieldsOf(line), ""))
	}
	return fromHex(digits.String())
}

func isToken(data []byte) bool {
	version := []byte(tokenVersion)
	return bytes.HasPrefix(data, version) || (len(data) > renetIDSize && bytes.HasPrefix(data[renetIDSize:], version))
}

// addTokens takes one token, or several of the usual size that follow each other.
func (r *Ring) addTokens(data []byte) error {
	const usualSize = 2048
	for len(data) > usualSize && isToken(data[usualSize:]) {
		if err := r.addToken(data[:usualSize]); err != nil {
			return err
		}
		data = data[usualSize:]
	}
	return r.addToken(data)
}

func (r *Ring) addToken(token []byte) error {
	if len(token) < minTokenSize || len(token) > maxTokenSize {
		return fmt.Errorf("the connect token has %d bytes, where 2048 are usual", len(token))
	}
	r.tokens = withSecret(r.tokens, token)
	return nil
}

func isLogLine(fields []string) bool {
	if len(fields) == 0 {
		return false
	}
	label := fields[0]
	isUpper := label == strings.ToUpper(label)
	isKnown := label == "CLIENT_RANDOM" || label == "RSA" || strings.HasPrefix(label, "ECH_") || strings.Contains(label, "_SECRET")
	return isUpper && isKnown
}

func (r *Ring) addLogLine(fields []string) error {
	if fields[0] == "RSA" || fields[0] == "ECH_CONFIG" {
		return nil
	}
	malformed := errors.New("a line of a key log needs a label, a client random of 32 bytes and a secret of 32 or 48 bytes, both in hex")
	if len(fields) != 3 {
		return malformed
	}
	random, isRandom := fromHex(fields[1])
	secret, isSecret := fromHex(fields[2])
	fits := len(random) == 32 && slices.Contains([]int{32, 48, 64}, len(secret))
	if !isRandom || !isSecret || !fits {
		return malformed
	}
	if r.logged == nil {
		r.logged = make(map[logEntry]Secret)
	}
	if len(r.logged) < maxLogged {
		r.logged[logEntry{strings.Clone(fields[0]), [32]byte(random)}] = newSecret(secret)
	}
	return nil
}

// addLine reads "[ID] [c2s|s2c] HEX" or "ID HEX HEX", which has the client's key first.
func (r *Ring) addLine(fields []string) error {
	last := len(fields) - 1
	key, ok := fromHex(fields[last])
	if !ok || len(fields) > 3 {
		return errNotAKey
	}
	before := fields[:last]
	dirs := bothDirections
	var dir decode.Direction
	if last > 0 && dir.UnmarshalText([]byte(before[last-1])) == nil {
		dirs = []decode.Direction{dir}
		before = before[:last-1]
	}
	switch len(before) {
	case 0:
		return r.addKeys("", dirs, key)
	case 1:
		return r.addKeys(canonicalID(before[0]), dirs, key)
	}
	clientKey, ok := fromHex(before[1])
	if !ok {
		return errNotAKey
	}
	id := canonicalID(before[0])
	if err := r.addKeys(id, bothDirections[:1], clientKey); err != nil {
		return err
	}
	return r.addKeys(id, bothDirections[1:], key)
}

// canonicalID writes a number in decimal, and leaves any other id as it is.
func canonicalID(id string) string {
	digits, base := id, 10
	if rest, isHex := strings.CutPrefix(id, "0x"); isHex {
		digits, base = rest, 16
	}
	if number, err := strconv.ParseUint(digits, base, 64); err == nil {
		return strconv.FormatUint(number, 10)
	}
	return id
}

func (r *Ring) addKeys(id string, dirs []decode.Direction, key []byte) error {
	if !slices.Contains(keySizes, len(key)) {
		return fmt.Errorf("the key has %d bytes, and not 16, 24 or 32", len(key))
	}
	for _, dir := range dirs {
		r.addKey(owner{id, dir}, key)
	}
	return nil
}
