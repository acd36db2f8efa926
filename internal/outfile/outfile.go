// Package outfile makes a file hold what its name says. It compresses a file that
// is so named, and refuses a name that promises another format.
package outfile

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/tickscope/tickscope/internal/atomicfile"
	"github.com/tickscope/tickscope/internal/text/words"
)

var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	"gz":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	"zst": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) },
	"lz4": func(w io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(w), nil },
}

var (
	// archives are the ways to pack a file that tickscope lacks.
	archives = strings.Fields("7z br bz2 lz lzma rar tar tgz xz zip")
	// formats are the extensions that promise one. Any other, such as txt, out
	// or a date, says nothing about the content.
	formats = strings.Fields(`jsonl json csv tsv pcapng pcap obj
		arrow avro db doc docx erf etl fbx feather gif glb gltf html jpeg jpg md numbers ods parquet
		pdf ply png snoop sql sqlite sqlite3 stl svg toml xls xlsb xlsm xlsx xml yaml yml`)
	synonyms = map[string]string{"cap": "pcap", "htm": "html", "markdown": "md", "ndjson": "jsonl", "tab": "tsv", "gzip": "gz", "zstd": "zst"}
)

func extension(path string) string {
	name := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	return cmp.Or(synonyms[name], name)
}

// IsCompressed reports whether a name asks for a compression that [Write] has.
func IsCompressed(path string) bool { return compressors[extension(path)] != nil }

// Format returns the format that a name promises, such as "pcap" for x.CAP.gz, or "".
func Format(path string) string {
	if IsCompressed(path) {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	if name := extension(path); slices.Contains(formats, name) || slices.Contains(archives, name) {
		return name
	}
	return ""
}

// Check fails if a name promises a format other than those that can be written.
func Check[S ~string](path string, writable ...S) error {
	promised := Format(path)
	switch {
	case slices.Contains(archives, promised):
		return archiveError(path)
	case promised == "" || slices.Contains(writable, S(promised)):
		return nil
	}
	return fmt.Errorf("%s is named as %s, which cannot be written here; end the name in one of: .%s",
		path, promised, strings.Join(words.Strings(writable...), ", ."))
}

func archiveError(path string) error {
	return fmt.Errorf("%s is named as %s, which tickscope does not write; it compresses to .gz, .zst and .lz4", path, Format(path))
}

// Write is like [atomicfile.Write], and compresses the file if it is so named.
func Write(path string, write func(io.Writer) error) error {
	if slices.Contains(archives, Format(path)) {
		return archiveError(path)
	}
	if !IsCompressed(path) {
		return atomicfile.Write(path, write)
	}
	return atomicfile.Write(path, func(file io.Writer) error {
		compressed, err := compressors[extension(path)](file)
		if err != nil {
			return err
		}
		if err := write(compressed); err != nil {
			return err
		}
		return compressed.Close()
	})
}
