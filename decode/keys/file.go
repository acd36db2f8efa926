package keys

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/tickscope/tickscope/internal/text/textfile"
)

const maxFileSize = 64 << 20

// logFile is a key log to which a running game may append.
type logFile struct {
	path string
	// size is the file's size when it was last read, and parsed is where its last whole line ended.
	size, parsed int64
}

// AddFile reads a key file. A key log is read again whenever a secret is missing and the file has grown.
func (r *Ring) AddFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return err
	}
	if len(content) > maxFileSize {
		return fmt.Errorf("%s is too large for a key file, at over %d MB", path, maxFileSize>>20)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	isLog, err := r.add(path, content)
	if isLog {
		r.logs = append(r.logs, &logFile{path: path, size: int64(len(content)), parsed: wholeLines(content)})
	}
	return err
}

func wholeLines(text []byte) int64 { return int64(bytes.LastIndexByte(text, '\n') + 1) }

func (r *Ring) followLogs() {
	for _, log := range r.logs {
		r.addLog(textfile.Decode(log.readNewLines()))
	}
}

// readNewLines returns nothing if the file cannot be read, so that the key stays missing.
func (f *logFile) readNewLines() []byte {
	info, err := os.Stat(f.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == f.size {
		return nil
	}
	if info.Size() < f.size {
		// The game was started again, and began a new log.
		f.parsed = 0
	}
	f.size = info.Size()
	file, err := os.Open(f.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, f.parsed, maxFileSize))
	end := wholeLines(text)
	f.parsed += end
	return text[:end]
}
