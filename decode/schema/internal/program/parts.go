package program

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
)

// A nonce, associated data and a key's id are built from earlier fields.

// part appends some bytes. After false, the machine holds the error.
type part func(m *machine, to []byte) ([]byte, bool)

// capture keeps the bytes of a field that a cipher needs.
type capture struct {
	// place is in the machine's list, and register is set once the field is read.
	place, register int
}

// captureKey lets the fields of one name in a group's branches share a capture.
type captureKey struct {
	group *scope
	name  string
}

var wordPattern = regexp.MustCompile(`[\pL_][\pL\d_]*`)

// wantedBytes collects every name that stands under a key "decrypt". Fields are
// compiled before their use, and the others need not pay for keeping their bytes.
func wantedBytes(node *source.Node, inDecrypt bool, wanted map[string]bool, seen map[*source.Node]bool) {
	// An alias shares its node, which may be needed once outside a "decrypt" and once inside.
	if was, ok := seen[node]; ok && (was || !inDecrypt) {
		return
	}
	seen[node] = inDecrypt
	if inDecrypt {
		for _, word := range wordPattern.FindAllString(node.Text, -1) {
			wanted[word] = true
		}
	}
	for _, item := range node.Items {
		wantedBytes(item, inDecrypt, wanted, seen)
	}
	for _, p := range node.Pairs {
		wantedBytes(p.Value, inDecrypt || p.Key.Text == "decrypt", wanted, seen)
	}
}

// captureFor returns nil for a field whose bytes no cipher needs.
func (c *compiler) captureFor(name *source.Node) *capture {
	if !c.wanted[name.Text] {
		return nil
	}
	key := captureKey{c.scope, name.Text}
	for key.group.branch {
		key.group = key.group.parent
	}
	if c.captures[key] == nil {
		c.captures[key] = &capture{place: len(c.captures), register: c.newRegister()}
		c.program.captures = len(c.captures)
	}
	return c.captures[key]
}

func (m *machine) keep(at *capture, data []byte) {
	m.captured[at.place] = append(m.captured[at.place][:0], data...)
	m.set[at.register] = true
}

// capturing keeps the bytes that a number or a group has on the wire, if a cipher needs them.
func (c *compiler) capturing(name *source.Node, s *spec, read step) step {
	if c.inValue || s.family == familyComputed {
		return read
	}
	at := c.captureFor(name)
	if at == nil {
		return read
	}
	c.scope.symbols[name.Text].capture = at
	return func(m *machine) bool {
		start := m.Pos()
		if !read(m) {
			return false
		}
		if start%8 == 0 && m.Pos()%8 == 0 {
			m.keep(at, m.Data()[start/8:m.Pos()/8])
		}
		return true
	}
}

func (m *machine) build(to *[]byte, parts []part) (ok bool) {
	*to = (*to)[:0]
	for _, p := range parts {
		*to, ok = p(m, *to)
		m.work += len(*to) / 8
		if !ok {
			return false
		}
		if m.work > maxWork {
			return m.fail(wholeMessage, m.Pos(), tooManyItems)
		}
	}
	return true
}

const partHint = "write an earlier field's name, preceding, {type: u64le, value: ...}, {zeros: 4}, {text: ...} or {hex: ...}"

// parts compiles one part or a list of them. node may be nil.
func (c *compiler) parts(node *source.Node, d *decryption) (parts []part) {
	for _, item := range node.Each() {
		c.spend(item)
		if item.Kind == source.Map {
			parts = append(parts, c.madePart(item))
		} else {
			parts = append(parts, c.namedPart(item, d))
		}
	}
	return parts
}

func (c *compiler) namedPart(node *source.Node, d *decryption) part {
	name := node.Word()
	sym := c.scope.find(name)
	switch {
	case sym == nil && name == "preceding":
		return func(m *machine, to []byte) ([]byte, bool) { return append(to, m.Data()[:m.Pos()/8]...), true }
	case sym == nil && name == "trailer" && d.trailer > 0:
		return func(m *machine, to []byte) ([]byte, bool) {
			return append(to, m.Rest()[len(m.Rest())-d.trailer:]...), true
		}
	case sym == nil && looksLikeKey(name):
		node.Fail(partHint, "no earlier field has this name")
	case sym == nil:
		node.Fail(partHint, "no earlier field is named %q", name)
	case sym.capture == nil:
		node.Fail("for a number, write the like of {type: u32le, value: "+name+"}", "%q has no bytes of its own on the wire", name)
	}
	at := sym.capture
	return func(m *machine, to []byte) ([]byte, bool) {
		if !m.set[at.register] {
			return to, m.fail(d.label, m.Pos(), "needs the bytes of %s, which is absent or not whole bytes", name)
		}
		return append(to, m.captured[at.place]...), true
	}
}

func (c *compiler) madePart(node *source.Node) part {
	node.Allow("a part", "type", "value", "zeros", "text", "hex")
	if node.Get("type") != nil && node.Get("value") != nil && len(node.Pairs) == 2 {
		return c.numberPart(node.Get("type"), node.Get("value"))
	}
	if len(node.Pairs) != 1 || node.Get("type") != nil || node.Get("value") != nil {
		node.Fail(partHint, "these keys make no part")
	}
	var constant []byte
	switch value := node.Pairs[0].Value; node.Pairs[0].Key.Text {
	case "zeros":
		constant = make([]byte, c.integer(value, 1, maxNonceSize))
	case "text":
		constant = []byte(value.Word())
	default:
		var err error
		constant, err = hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(value.Word(), "0x"), " ", ""))
		if err != nil {
			value.Fail("write two digits for each byte", "this is not hex")
		}
	}
	c.size += len(constant) / 16
	return func(_ *machine, to []byte) ([]byte, bool) { return append(to, constant...), true }
}

func (c *compiler) numberPart(kind, value *source.Node) part {
	p, ok := primitiveNamed(kind.Word())
	if !ok || p.family != familyInteger || p.width == 0 || p.width%8 != 0 {
		kind.Fail("write the like of u8, u32le or u64be", "a part is an integer of whole bytes")
	}
	size, bigEndian := p.width/8, p.suffix == "be" || (p.suffix == "" && c.orders.bigEndian)
	e := c.wholeExpression(value)
	return func(m *machine, to []byte) ([]byte, bool) {
		n := e.run(m)
		for i := range size {
			to = append(to, byte(n>>(8*i)))
		}
		if bigEndian {
			slices.Reverse(to[len(to)-size:])
		}
		return to, true
	}
}

// keyID is the pieces of a key's id. Each appends text, or returns false if its field is absent.
type keyID []part

var (
	placeholder = regexp.MustCompile(`\{[^{}]*\}`)
	keyLike     = regexp.MustCompile(`[0-9a-fA-F]{32}`)
)

func looksLikeKey(text string) bool { return keyLike.MatchString(text) }

// keyID compiles a field's name, an expression, or text in quotes with {fields} in it.
func (c *compiler) keyID(node *source.Node) (id keyID) {
	if node == nil {
		return nil
	}
	text := node.Word()
	if looksLikeKey(text) {
		node.Fail("give the keys with --keys FILE, and name here the field that chooses one", "a key never goes in a description")
	}
	if !node.Quoted || c.scope.find(text) != nil {
		return keyID{c.idOfField(node)}
	}
	fixed := func(text string) part {
		return func(_ *machine, to []byte) ([]byte, bool) { return append(to, text...), true }
	}
	done := 0
	for _, span := range placeholder.FindAllStringIndex(text, -1) {
		inner := node.Within(span[0] + 1)
		inner.Kind, inner.Text = source.Scalar, text[span[0]+1:span[1]-1]
		id = append(id, fixed(text[done:span[0]]), c.idOfField(inner))
		done = span[1]
	}
	return append(id, fixed(text[done:]))
}

// idOfField gives a number in decimal, a string as it is, and bytes in hex.
func (c *compiler) idOfField(node *source.Node) part {
	c.spend(node)
	sym := c.scope.find(node.Text)
	switch {
	case sym != nil && sym.cell == nil && sym.capture != nil:
		return func(m *machine, to []byte) ([]byte, bool) {
			return hex.AppendEncode(to, m.captured[sym.capture.place]), m.set[sym.capture.register]
		}
	case sym != nil && sym.cell != nil && sym.kind == decode.KindText:
		return func(m *machine, to []byte) ([]byte, bool) {
			return append(to, m.textAt(sym.register)...), m.set[sym.register]
		}
	}
	e := c.wholeExpression(node)
	return func(m *machine, to []byte) ([]byte, bool) {
		present := !slices.ContainsFunc(e.cells, func(field *cell) bool { return !m.set[field.register] })
		return strconv.AppendUint(to, uint64(e.run(m)), 10), present
	}
}

// chooseKey sets the connection's key ids, and reports whether that of the message is
// known. A message that lacks the fields goes by the last one that had them.
func (d *decryption) chooseKey(m *machine) (known bool) {
	for _, dir := range [...]decode.Direction{m.dir, m.dir.Reverse()} {
		id, present := d.keyID[dir].text(m)
		if !present {
			return m.keyID() != "" || dir != m.dir
		}
		if m.state.keyIDs[dir] == string(id) {
			break
		}
		m.state.keyIDs[dir] = string(id)
	}
	return true
}

func (m *machine) keyID() string { return m.state.keyIDs[m.dir] }

func (id keyID) text(m *machine) (text []byte, present bool) {
	const longest = 128
	text = m.sealed.keyID[:0]
	for _, p := range id {
		text, present = p(m, text)
		if !present {
			return nil, false
		}
		text = text[:min(len(text), longest)]
	}
	m.sealed.keyID = text
	return text, true
}

// spellings returns the ways in which a key file may have written an id.
func spellings(id string) []string {
	all := []string{id, strings.ToUpper(id), "0x" + id}
	for _, base := range []int{10, 16} {
		// A key file takes digits for a number, and so does it take 0x and hex.
		if n, err := strconv.ParseUint(id, base, 64); err == nil {
			return append(all, strconv.FormatUint(n, 10))
		}
	}
	return all
}
