package defaults

import (
	"testing"

	"github.com/spf13/pflag"
)

func FuzzParse(f *testing.F) {
	f.Add("version: 1\nkeys: [a, b]\ncheck:\n  all: true\n  keys:\n")
	f.Add("keys: >\n  a\n? [x]\n: &y *y\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(Name, []byte(text))
		if err != nil || file.Check(Commands{"check": {"keys", "all"}}) != nil {
			return
		}
		flags := pflag.NewFlagSet("check", pflag.ContinueOnError)
		flags.StringArray("keys", nil, "")
		flags.Bool("all", false, "")
		for _, given := range file.For("check", flags) {
			if err := given.Set(); (err == nil) != given.Flag.Changed {
				t.Errorf("%s: error %v, and changed %v", given.Flag.Name, err, given.Flag.Changed)
			}
		}
	})
}
