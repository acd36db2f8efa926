package source

import "testing"

func TestEncodingsWithoutAMark(t *testing.T) {
	for name, test := range map[string]struct{ data, want string }{
		"UTF-8":    {"a°", "a°"},
		"UTF-16LE": {"a\x00\xb0\x00", "a°"},
		"UTF-16BE": {"\x00a\x00\xb0", "a°"},
		"Latin-1":  {"a\xb0", "a°"},
		// Other code pages use the bytes that Windows-1252 leaves out.
		"another code page": {"# \x81\x8d\x8f\x90\x9d\n", "# \uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\n"},
	} {
		var got string
		fault := Catch(func() { got = PlainText([]byte(test.data)) })
		if fault != nil || got != test.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, fault, test.want)
		}
	}
}
