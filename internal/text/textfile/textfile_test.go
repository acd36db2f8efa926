package textfile

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestTheMarkDecidesTheEncoding(t *testing.T) {
	for data, want := range map[string]string{
		"":                         "",
		"a°":                       "a°",
		"a\xb0":                    "a\xb0",
		"\xef\xbb\xbfa°":           "a°",
		"\xff\xfea\x00\xb0\x00":    "a°",
		"\xfe\xff\x00a\x00\xb0":    "a°",
		"\xff\xfe\x3d\xd8\x00\xde": "😀",
	} {
		if got := Decode([]byte(data)); string(got) != want {
			t.Errorf("%q: decoded %q, want %q", data, got, want)
		}
		got, err := io.ReadAll(NewReader(iotest.OneByteReader(strings.NewReader(data))))
		if err != nil || string(got) != want {
			t.Errorf("%q: read %q and %v, want %q", data, got, err, want)
		}
	}
}

func TestAByteAppendedToUTF16IsIgnored(t *testing.T) {
	if got := Decode([]byte("\xff\xfea\x00\n")); string(got) != "a" {
		t.Errorf("got %q", got)
	}
}
