package keys_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/keys"
)

var (
	keyA   = bytes.Repeat([]byte{0xa7}, 32)
	keyB   = bytes.Repeat([]byte{0xb9}, 32)
	hexA   = hex.EncodeToString(keyA)
	hexB   = hex.EncodeToString(keyB)
	token  = append([]byte("NETCODE 1.02\x00"), make([]byte, 2035)...)
	logged = "CLIENT_TRAFFIC_SECRET_0 " + hexA + " " + hexB + "\n"
)

func ringOf(t *testing.T, content string) *keys.Ring {
	t.Helper()
	ring := new(keys.Ring)
	if err := ring.Add("game.keys", []byte(content)); err != nil {
		t.Fatal(err)
	}
	return ring
}

func TestKeysByIDAndDirection(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("7 " + hexA + "\r\n")
	for _, test := range []struct {
		content, id string
		c2s, s2c    []byte
	}{
		{"# users\n7 " + hexA + " # ada\n8 " + hexB, "7", keyA, keyA},
		{utf16, "7", keyA, keyA},
		{"0x10 " + hexA, "16", keyA, keyA},
		{"ada " + hexA + " " + hexB, "ada", keyA, keyB},
		{"7 s2c " + hexB + "\n7 c2s " + hexA, "7", keyA, keyB},
		{"c2s " + hexA + "\ns2c " + hexB, "", keyA, keyB},
		{hexA + "\n" + hexA, "", keyA, keyA},
		{hexA[:32], "", keyA[:16], keyA[:16]},
		{string(keyA), "", keyA, keyA},
	} {
		ring := ringOf(t, test.content)
		for dir, want := range [][]byte{test.c2s, test.s2c} {
			got := ring.ByID(test.id, decode.Direction(dir))
			if len(got) != 1 || !bytes.Equal(got[0].Reveal(), want) {
				t.Errorf("%q gives %d keys for direction %d, or the wrong one", test.content, len(got), dir)
			}
		}
	}
}

func TestTokens(t *testing.T) {
	inHex := hex.EncodeToString(token)
	for _, content := range []string{string(token), inHex, "# token\n" + inHex[:64] + "\n" + inHex[64:] + "\n"} {
		if got := ringOf(t, content).Tokens(); len(got) != 1 || !bytes.Equal(got[0].Reveal(), token) {
			t.Errorf("%.20q gives %d tokens, or the wrong one", content, len(got))
		}
	}
}

func TestAGrowingLogIsFollowed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.keylog")
	ring := new(keys.Ring)
	for _, size := range []int{0, len(logged) - 9, len(logged)} {
		if err := os.WriteFile(path, []byte(logged[:size]), 0o600); err != nil {
			t.Fatal(err)
		}
		if size == 0 {
			if err := ring.AddFile(path); err != nil {
				t.Fatal(err)
			}
		}
		secret, ok := ring.Logged("CLIENT_TRAFFIC_SECRET_0", [32]byte(keyA))
		if ok != (size == len(logged)) || (ok && !bytes.Equal(secret.Reveal(), keyB)) {
			t.Errorf("with %d bytes, found is %v", size, ok)
		}
	}
}

func TestNothingPrintsAKey(t *testing.T) {
	ring := ringOf(t, "7 "+hexB+"\n"+logged)
	secret := ring.ByNumber(7, decode.ClientToServer)[0]
	for _, value := range []any{secret, &secret, ring, struct{ hidden keys.Secret }{secret}} {
		marshalled, _ := json.Marshal(value)
		printed := string(marshalled)
		for _, verb := range strings.Fields("%v %+v %#v %s %q %x %X %d %p") {
			printed += fmt.Sprintf(verb, value)
		}
		for _, form := range []string{"b9b9b9b9", "B9B9B9B9", "185 185", "0xb9, ", "\xb9\xb9", `\xb9`, "ubm5"} {
			if strings.Contains(printed, form) {
				t.Errorf("a %T prints as %s", value, printed)
			}
		}
	}
}

func TestErrorsGiveTheLineAndQuoteNothing(t *testing.T) {
	for _, line := range []string{
		"7 " + hexA[1:], "7 " + hexA + "z", "7 " + hexA[2:], hexA + " 7", "1 2 3 " + hexA, "CLIENT_RANDOM " + hexA,
	} {
		err := new(keys.Ring).Add("game.keys", []byte("# keys\n"+line+"\n"))
		if err == nil || !strings.HasPrefix(err.Error(), "game.keys:2: ") || strings.Contains(err.Error(), "a7") {
			t.Errorf("%q gives %v", line, err)
		}
	}
}

func FuzzAdd(f *testing.F) {
	for _, seed := range []string{logged, "7 c2s " + hexA, string(token), hex.EncodeToString(token)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		ring := new(keys.Ring)
		ring.AddLog(content)
		if err := ring.Add("f", content); err != nil && len(err.Error()) > 150 {
			t.Errorf("the error is long enough to quote the file: %v", err)
		}
	})
}
