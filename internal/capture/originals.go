package capture

import (
	"errors"
	"io"
	"os"
	"sort"

	"github.com/tickscope/tickscope/internal/capture/container"
)

// Originals reads a capture's files as one, at the offsets that its datagrams give.
type Originals struct {
	files []original
}

type original struct {
	*os.File
	start int64
}

// Originals opens the files again, and keeps them open in case they are moved
// or removed. From then on, datagrams have offsets. Call it before the first Next,
// and close the result.
func (r *Reader) Originals() (*Originals, error) {
	r.placing = true
	o := &Originals{}
	var start int64
	for _, in := range r.all {
		if in.path != "" {
			file, err := os.Open(in.path)
			if err != nil {
				return nil, errors.Join(openError(in.name, err), o.Close())
			}
			o.files = append(o.files, original{file, start})
		}
		start += max(in.size, 0)
	}
	return o, nil
}

// place returns a frame's offset among all files. It is 0 unless [Originals] can read the frame.
func (r *Reader) place(frame *container.Frame) int64 {
	in := &r.inputs[0]
	// What was appended after the file was measured has no place before the next file.
	appended := frame.Offset+int64(len(frame.Data)) > in.size
	if !r.placing || in.path == "" || frame.Offset == 0 || appended {
		return 0
	}
	return r.before + frame.Offset
}

// ReadAt reads within one file.
func (o *Originals) ReadAt(p []byte, offset int64) (int, error) {
	after := sort.Search(len(o.files), func(i int) bool { return o.files[i].start > offset })
	if after == 0 {
		return 0, io.EOF
	}
	file := o.files[after-1]
	return file.ReadAt(p, offset-file.start)
}

// Close closes the files.
func (o *Originals) Close() (err error) {
	for _, file := range o.files {
		err = errors.Join(err, file.Close())
	}
	return err
}
