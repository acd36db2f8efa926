package filter

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/expr-lang/expr/ast"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// vocabulary is a set of names that a protocol chooses.
type vocabulary uint8

const (
	noVocabulary vocabulary = iota
	fieldNames
	keyNames
	packetKinds
	vocabularies
)

// maxNames bounds each vocabulary, and the layouts remembered.
const maxNames = 1 << 14

// Names collects the names that a capture's protocols use. The zero value is
// ready, and safe for concurrent use.
type Names struct {
	mu      sync.Mutex
	known   [vocabularies]map[string]bool
	layouts map[*decode.Layout]bool
	grown   bool
}

// Learn takes in the names of a record's fields and keys, or its kind of packet.
func (n *Names) Learn(rec record.Record) { n.learn(rec) }

// learn reports whether there was anything new.
func (n *Names) learn(rec record.Record) (grown bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.grown = false
	if packet, ok := rec.(*record.Packet); ok {
		n.add(packetKinds, packet.Kind)
	}
	if s := recordShapes()[rec.RecordType()]; s != nil {
		n.walk(s, value{kind: kindObject, ref: reflect.ValueOf(rec).Elem()})
	}
	return n.grown
}

func (n *Names) walk(s *shape, v value) {
	switch v.kind {
	case kindFields:
		n.addLayout(fieldsIn(v.ref).Layout)
	case kindObject:
		for i := range s.members {
			if m := &s.members[i]; m.shape.holdsFields() {
				n.walk(m.shape, m.of(v.ref))
			}
		}
	case kindList:
		for i := range v.ref.Len() {
			n.walk(s.element, s.element.read(v.ref.Index(i)))
		}
	default:
	}
}

func (s *shape) holdsFields() bool {
	if s.kind == kindContent {
		return false
	}
	return s.kind == kindFields || s.element != nil && s.element.holdsFields() ||
		slices.ContainsFunc(s.members, func(m member) bool { return m.shape.holdsFields() })
}

func (n *Names) addLayout(layout *decode.Layout) {
	if layout == nil || n.layouts[layout] {
		return
	}
	if n.layouts == nil || len(n.layouts) >= maxNames {
		n.layouts = map[*decode.Layout]bool{}
	}
	n.layouts[layout] = true
	for _, field := range layout.Fields {
		if n.add(fieldNames, field.Name); field.Role == decode.RoleButtons {
			for _, key := range field.BitNames {
				n.add(keyNames, key)
			}
		}
	}
}

func (n *Names) add(v vocabulary, word string) {
	if n.known[v] == nil {
		n.known[v] = map[string]bool{}
	}
	if word != "" && !n.known[v][word] && len(n.known[v]) < maxNames {
		n.known[v][word], n.grown = true, true
	}
}

func (n *Names) list(v vocabulary) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.known[v]))
}

// name is one of a protocol's names in an expression.
type name struct {
	at         int
	vocabulary vocabulary
	word       string
}

// watch looks out for an expression's names until it has seen them all. It
// cannot leave that to evaluation, which skips what does not decide the result.
type watch struct {
	wanted []name
	seen   Names
	done   atomic.Bool
}

func (w *watch) start(wanted map[ast.Node]name) {
	for n := range maps.Values(wanted) {
		// A kind of finding needs no packet to vouch for it, nor does a key without a name.
		if n.vocabulary == packetKinds && slices.Contains(record.Kinds(), record.Kind(n.word)) || n.vocabulary == keyNames && strings.HasPrefix(n.word, "bit") {
			continue
		}
		w.wanted = append(w.wanted, n)
	}
	slices.SortFunc(w.wanted, func(a, b name) int { return cmp.Compare(a.at, b.at) })
	w.done.Store(len(w.wanted) == 0)
}

func (w *watch) see(rec record.Record) {
	if !w.done.Load() && w.seen.learn(rec) && len(w.missing()) == 0 {
		w.done.Store(true)
	}
}

func (w *watch) missing() []name {
	w.seen.mu.Lock()
	defer w.seen.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(w.wanted), func(n name) bool { return w.seen.known[n.vocabulary][n.word] })
}

func (w *watch) firstUnseen() (at int, message string, found bool) {
	for _, n := range w.missing() {
		choices := w.seen.list(n.vocabulary)
		// Stored records name only the keys that were pressed.
		if n.vocabulary == keyNames && len(choices) == 0 {
			continue
		}
		format := [vocabularies]string{fieldNames: "no record had a field %q", keyNames: "no input has a key %q", packetKinds: "no record was of the kind %q"}[n.vocabulary]
		return n.at, fmt.Sprintf(format, n.word) + suggest(n.word, choices, true), true
	}
	return 0, "", false
}
