package filter

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/text/words"
)

// Completion is what can replace the bytes of an expression from Start up to End.
type Completion struct {
	Start, End int
	// Candidates is in alphabetical order.
	Candidates []string
}

// Apply returns the expression with a candidate in place, and the cursor after it.
func (c Completion) Apply(expr, candidate string) (completed string, cursor int) {
	return expr[:c.Start] + candidate + expr[c.End:], c.Start + len(candidate)
}

// An unfinished expression does not parse, so completion goes by the text just before the cursor.
const pathPattern = `((?:\w|\.|\[\d+\]|#)*)`

var (
	pathBefore      = regexp.MustCompile(pathPattern + `$`)
	comparedBefore  = regexp.MustCompile(pathPattern + `\s*(?:[=!]=|\s(?:not\s+)?in\s*\[(?:\s*(?:"[^"]*"|'[^']*')\s*,)*)\s*$`)
	indexedBefore   = regexp.MustCompile(pathPattern + `\[\s*$`)
	predicateBefore = regexp.MustCompile(`\b(?:any|all|none|one|count)\(\s*` + pathPattern + `\s*,`)
	typeNamed       = regexp.MustCompile(`\btype\s*==\s*["'](\w+)["']`)
	operandBefore   = regexp.MustCompile(`([\w"')\]]+)\s+$`)
	plainName       = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	wordAfter       = regexp.MustCompile(`^\w*`)
	textAfter       = regexp.MustCompile(`^[\w.\[\]]*?["']`)

	wordOperators = []string{"and", "or", "not", "in", "contains", "startsWith", "endsWith", "matches"}
)

// Complete returns what can stand at the cursor, an offset in bytes: members,
// functions, operators and the values of enumerated members.
func Complete(expr string, cursor int) Completion { return new(Names).Complete(expr, cursor) }

// Complete is like the function [Complete], and also offers the names learnt.
func (n *Names) Complete(expr string, cursor int) Completion {
	cursor = min(max(cursor, 0), len(expr))
	before, after := expr[:cursor], expr[cursor:]
	if quote := openQuote(before); quote >= 0 {
		values, compared := n.valuesFor(before[:quote])
		if path := indexedBefore.FindStringSubmatch(before[:quote]); path != nil && holdFields(resolve(before, path[1])) {
			values = n.list(fieldNames)
		} else if !compared {
			values = n.list(keyNames)
		}
		return completion(quote, cursor+len(textAfter.FindString(after)), before[quote+1:], values, strconv.Quote)
	}

	path := pathBefore.FindString(before)
	dot := strings.LastIndexByte(path, '.')
	typed, lead := path[dot+1:], before[:cursor-len(path)]
	start, end := cursor-len(typed), cursor+len(wordAfter.FindString(after))
	if dot >= 0 {
		parents := resolve(before, path[:dot+1])
		if !holdFields(parents) {
			return completion(start, end, typed, memberNames(parents), nil)
		}
		return completion(start-1, end, typed, n.list(fieldNames), func(field string) string {
			if plainName.MatchString(field) {
				return "." + field
			}
			return "[" + strconv.Quote(field) + "]"
		})
	}
	if values, _ := n.valuesFor(lead); len(values) > 0 {
		return completion(start, end, typed, values, strconv.Quote)
	}
	if operand := operandBefore.FindStringSubmatch(lead); operand != nil && !slices.Contains(wordOperators, operand[1]) {
		return completion(start, end, typed, wordOperators, nil)
	}
	choices := memberNames(resolve(before, ""))
	for _, function := range functionNames {
		choices = append(choices, function+"(")
	}
	return completion(start, end, typed, choices, nil)
}

func completion(start, end int, typed string, choices []string, write func(string) string) Completion {
	c := Completion{Start: start, End: end}
	for _, choice := range choices {
		if !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(typed)) || words.Printable(choice) != choice {
			continue
		}
		if write != nil {
			choice = write(choice)
		}
		c.Candidates = append(c.Candidates, choice)
	}
	slices.Sort(c.Candidates)
	c.Candidates = slices.Compact(c.Candidates)
	return c
}

// openQuote returns where the text that is still open begins, or -1.
func openQuote(expr string) int {
	open := -1
	for i := 0; i < len(expr); i++ {
		switch c := expr[i]; {
		case open < 0 && (c == '"' || c == '\''):
			open = i
		case open >= 0 && c == '\\':
			i++
		case open >= 0 && c == expr[open]:
			open = -1
		}
	}
	return open
}

// valuesFor returns the known values of the member that is being compared at the end of lead.
func (n *Names) valuesFor(lead string) (values []string, compared bool) {
	path := comparedBefore.FindStringSubmatch(lead)
	if path == nil {
		operand := operandBefore.FindStringSubmatch(lead)
		return nil, operand != nil && slices.Contains(wordOperators[3:], operand[1])
	}
	for _, s := range resolve(lead, path[1]) {
		values = slices.Concat(values, s.values, n.list(s.vocabulary))
	}
	return values, true
}

// resolve returns the shapes that a path has in the types that the text before it leaves open.
func resolve(before, path string) (shapes []*shape) {
	if strings.HasPrefix(path, ".") || strings.HasPrefix(path, "#") {
		predicates := predicateBefore.FindAllStringSubmatchIndex(before, -1)
		if len(predicates) == 0 {
			return nil
		}
		found := predicates[len(predicates)-1]
		return resolve(before[:found[0]], before[found[2]:found[3]]+"[0]"+strings.TrimPrefix(path, "#"))
	}
	named := typeNamed.FindStringSubmatch(before)
	for t, s := range recordShapes() {
		if named == nil || strings.Contains(before, "||") || strings.Contains(before, " or ") || t == record.Type(named[1]) {
			shapes = append(shapes, s)
		}
	}
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' }) {
		var next []*shape
		for _, s := range shapes {
			if m := s.member(step); m != nil {
				next = append(next, m.shape)
			} else if s.element != nil && strings.HasSuffix(step, "]") {
				next = append(next, s.element)
			}
		}
		shapes = next
	}
	return shapes
}

func memberNames(shapes []*shape) (all []string) {
	for _, s := range shapes {
		all = append(all, s.memberNames()...)
	}
	return all
}

func holdFields(shapes []*shape) bool {
	return slices.ContainsFunc(shapes, func(s *shape) bool { return s.kind == kindFields })
}
