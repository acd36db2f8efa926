package usersim

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSplitCommand(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		command string
		windows bool
		want    []string
	}{
		{"  go run\t./sim ", false, []string{"go", "run", "./sim"}},
		{`'my sim' a\ b "c \"d\" \e" '' x'\'y $HOME '|'`, false, []string{"my sim", "a b", `c "d" \e`, "", `x\y`, "$HOME", "|"}},
		{"~/sim a~/b '~/c'", false, []string{home + "/sim", "a~/b", "~/c"}},
		{`"C:\Program Files\sim.exe" \\host\share\ "D:\maps\" C:\O'Neil 'a b'`, true, []string{`C:\Program Files\sim.exe`, `\\host\share\`, `D:\maps\`, `C:\O'Neil`, "a b"}},
	} {
		if got, err := splitCommand(c.command, c.windows); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %q, %v", c.command, got, err)
		}
	}
	for command, want := range map[string]string{" ": "empty", `""`: "empty", `sim "a`: "never closed", "sim | tee log": "needs a shell", "cd x && sim": "needs a shell"} {
		if _, err := splitCommand(command, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", command, err)
		}
	}
}
