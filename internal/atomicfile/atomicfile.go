// Package atomicfile writes a file under a temporary name and renames it when it
// is whole, so that a failure never leaves half a file under the final name.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is an output in the making. Call Commit or Discard.
type File struct {
	path string
	file *os.File
	// target is where Commit moves the file; it is empty for a device or a pipe,
	// which is written directly.
	target string
	done   bool
}

// Create starts a file that is to replace whatever is at path.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	mode := fs.FileMode(0o666)
	var err error
	if info, statErr := os.Stat(path); statErr == nil {
		if !info.Mode().IsRegular() {
			f.target = ""
			if f.file, err = os.OpenFile(path, os.O_WRONLY, 0); err != nil {
				return nil, f.failure(err)
			}
			return f, nil
		}
		// Replace what a link points to, and keep a private file private.
		mode = info.Mode().Perm()
		if f.target, err = filepath.EvalSymlinks(path); err != nil {
			return nil, f.failure(err)
		}
	}
	temporary := filepath.Join(filepath.Dir(f.target), ".tickscope-"+rand.Text()[:10]+".part")
	if f.file, err = os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, f.failure(err)
	}
	return f, nil
}

// Write creates a file with what write gives it, or leaves everything as it was.
func Write(path string, write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.failure(err)
}

// Commit gives the file its final name.
func (f *File) Commit() error {
	err := f.file.Close()
	if err == nil && f.target != "" {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		f.Discard()
	}
	f.done = true
	return f.failure(err)
}

// Discard removes the file, unless it was committed.
func (f *File) Discard() {
	if f.done {
		return
	}
	f.done = true
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// failure words an error in terms of the final name.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	next := "check the path and the free space"
	if errors.Is(err, fs.ErrNotExist) {
		next = "create its folder first"
	} else if errors.Is(err, fs.ErrPermission) {
		next = "choose a folder that you can write to"
	}
	return fmt.Errorf("cannot write %s: %w; %s", f.path, err, next)
}
