package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAWholeFileReplacesTheOldOne(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out.json")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"first", "first", nil}, {"half", "first", errors.New("broke")}, {"second", "second", nil}} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, step.text)
			return errors.Join(err, step.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(folder)
		if !errors.Is(err, step.err) || string(got) != step.want || len(files) != 1 {
			t.Errorf("%+v: holds %q among %d files, error %v", step, got, len(files), err)
		}
	}
}

func TestAnErrorNamesTheFinalFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "out.json")
	if _, err := Create(path); err == nil || !strings.Contains(err.Error(), path+":") || !strings.Contains(err.Error(), "create its folder") {
		t.Errorf("error %v", err)
	}
}

func TestADeviceIsWrittenDirectly(t *testing.T) {
	const full = "/dev/full"
	if _, err := os.Stat(full); err != nil {
		t.Skip("this system has no " + full)
	}
	err := Write(full, func(w io.Writer) error {
		_, err := io.WriteString(w, "x")
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("error %v", err)
	}
}
