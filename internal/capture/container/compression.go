package container

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	// maxCompressions allows for a compressed file that a download compressed again.
	maxCompressions = 2
	// maxWindow is the most that the zstd tool itself accepts by default.
	maxWindow = 128 << 20
	// Past freeExpansion bytes, content may be maxExpansion times its
	// compressed size. Timestamps keep real captures far below that.
	freeExpansion = 256 << 20
	maxExpansion  = 2000
)

// LimitError means that reading stopped at a limit rather than at damage.
type LimitError string

func (e LimitError) Error() string {
	return string(e) + "; if you trust the file, decompress it first"
}

// Decompress strips any compression from r, and bounds how far it may expand.
func Decompress(r io.Reader) (*bufio.Reader, error) {
	in, _, err := decompress(r)
	return in, err
}

// decompress also returns the count of r's bytes, if they are not compressed.
func decompress(r io.Reader) (in *bufio.Reader, plain *countingReader, err error) {
	packed := &countingReader{r: r}
	plain = packed
	in = bufio.NewReaderSize(packed, maxRecord)
	for depth := 0; ; depth++ {
		magic, err := in.Peek(4)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		open := decompressorFor(magic)
		if open == nil {
			return in, plain, nil
		}
		if depth == maxCompressions {
			return nil, nil, LimitError(fmt.Sprintf("it is compressed more than %d times over", maxCompressions))
		}
		expanded, err := open(in)
		if err != nil {
			return nil, nil, err
		}
		plain = nil
		in = bufio.NewReaderSize(&bombGuard{expanded: countingReader{r: expanded}, packed: packed}, maxRecord)
	}
}

func decompressorFor(magic []byte) func(io.Reader) (io.Reader, error) {
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }
	case string(magic) == "\x04\x22\x4d\x18", string(magic) == "\x02\x21\x4c\x18":
		return func(r io.Reader) (io.Reader, error) { return newBlockReader(lz4.NewReader(r)), nil }
	case string(magic) == "\x28\xb5\x2f\xfd", bytes.HasSuffix(magic, []byte("\x2a\x4d\x18")): // pzstd starts with a skippable frame
		// One decoder starts no goroutine, so there is nothing to close.
		return func(r io.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
		}
	}
	return nil
}

type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// bombGuard ends a stream that expands beyond reason.
type bombGuard struct {
	expanded countingReader
	packed   *countingReader
}

func (g *bombGuard) Read(p []byte) (int, error) {
	if g.expanded.n > freeExpansion && g.expanded.n/maxExpansion > g.packed.n {
		return 0, LimitError(fmt.Sprintf("it expands to more than %d times its size, like a decompression bomb", maxExpansion))
	}
	n, err := g.expanded.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = LimitError(fmt.Sprintf("its zstd window needs more than %d MiB of memory", maxWindow>>20))
	}
	return n, err
}
