package protobuf

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"

	"github.com/tickscope/tickscope/decode/internal/values"
)

// sources finds a schema's files for the compiler, whose goroutines may outlive an error.
type sources struct {
	main string
	data []byte

	mutex sync.Mutex
	// read is nil once the compiler has returned.
	read values.ReadFile
	// paths says where each imported name was found.
	paths map[string]string
}

func (s *sources) FindFileByPath(name string) (protocompile.SearchResult, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// The compiler has its own copies of the standard files.
	if s.read == nil || strings.HasPrefix(name, "google/protobuf/") {
		return protocompile.SearchResult{}, fs.ErrNotExist
	}
	found, data := s.main, s.data
	if name != path.Base(s.main) {
		var err error
		found, data, err = values.Include(s.read, name, path.Dir(s.main))
		if err != nil {
			return protocompile.SearchResult{}, err
		}
	}
	s.paths[name] = found
	text := values.SchemaText(data)
	return protocompile.SearchResult{Source: strings.NewReader(text)}, checkNesting(found, text)
}

func (s *sources) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.read = nil
}
