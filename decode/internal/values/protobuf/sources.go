package protobuf

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"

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
	file, err := parser.Parse(name, strings.NewReader(values.SchemaText(data)), reporter.NewHandler(nil))
	if err != nil {
		return protocompile.SearchResult{}, s.locate(err)
	}
	return protocompile.SearchResult{AST: file}, checkNesting(found, file)
}

// checkNesting refuses a file whose brackets nest too deeply, or whose names are too long.
func checkNesting(name string, file *ast.FileNode) error {
	// lengths holds that of the full name in each open bracket. longest is of the statement's words.
	lengths, longest := []int{0}, 0
	tokens := file.Tokens()
	for token, ok := tokens.First(); ok; token, ok = tokens.Next(token) {
		info := file.TokenInfo(token)
		switch text := info.RawText(); {
		case text == "{" || text == "[" || text == "<":
			lengths = append(lengths, lengths[len(lengths)-1]+longest)
			longest = 0
		case text == "}" || text == "]" || text == ">":
			lengths = lengths[:max(len(lengths)-1, 1)]
			longest = 0
		case text == ";":
			longest = 0
		case !strings.ContainsAny(text, `"'`):
			longest = max(longest, len(text))
		}
		if len(lengths) > maxNesting || lengths[len(lengths)-1]+longest > maxFullName {
			return &values.SchemaError{File: name, Line: info.Start().Line, Column: info.Start().Col, Message: tooDeep}
		}
	}
	return nil
}

func (s *sources) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.read = nil
}
