package program

import (
	"encoding/hex"
	"fmt"

	"github.com/tickscope/tickscope/decode/internal/values"
	"github.com/tickscope/tickscope/decode/keys"
	"github.com/tickscope/tickscope/decode/schema/internal/source"
	"github.com/tickscope/tickscope/internal/text/words"
)

const (
	// openedBits is the evidence of a tag that checks out.
	openedBits = 64
	// GCM has nonces of any size with a whole tag, and of gcmNonceSize with a short one.
	gcmNonceSize, maxNonceSize = 12, 64
	leastTagSize               = 12
)

// decryption is a compiled key "decrypt". Its arrays are by direction.
type decryption struct {
	label label
	kind  *cipherKind
	keys  *keys.Ring
	// place numbers it among those of its program.
	place int

	keyID             [2]keyID
	nonce, associated [2][]part
	// tag is nil if the tag lies among the group's bytes, before or after the ciphertext.
	tag      []part
	tagFirst bool
	tagSize  int
	// trailer is the number of bytes at the end of the group that are not encrypted.
	trailer int
}

func (c *compiler) decryption(node *source.Node, l label) *decryption {
	if node.Get("key") != nil {
		node.Get("key").Fail(`give the keys with --keys FILE, and name the field that chooses one with "key_id"`, "a key never goes in a description")
	}
	node.Allow(`"decrypt"`, "cipher", "key_id", "nonce", "associated", "tag", "tag_size", "trailer")
	var names []string
	for _, kind := range cipherKinds {
		names = append(names, kind.name)
	}
	if node.Get("cipher") == nil || node.Get("nonce") == nil {
		node.Fail("write the like of {cipher: secretbox, key_id: user, nonce: nonce}", `decrypting needs "cipher" and "nonce"`)
	}
	kind := &cipherKinds[node.Get("cipher").OneOf("cipher", names...)]
	d := &decryption{label: l, kind: kind, keys: c.Keys, place: len(c.program.decryptions), tagFirst: kind.tagFirst, tagSize: fullTagSize}
	c.program.decryptions = append(c.program.decryptions, d)

	if trailer := node.Get("trailer"); trailer != nil {
		d.trailer = int(c.integer(trailer, 1, 1024))
	}
	if associated := node.Get("associated"); associated != nil && kind.name == secretboxName {
		associated.Fail("remove it", "a secretbox has no associated data")
	}
	for dir := range d.keyID {
		d.keyID[dir] = c.keyID(bySender(node.Get("key_id"))[dir])
		d.nonce[dir] = c.parts(bySender(node.Get("nonce"))[dir], d)
		d.associated[dir] = c.parts(bySender(node.Get("associated"))[dir], d)
	}
	switch tag := node.Get("tag"); {
	case tag == nil:
	case tag.Text == "first" || tag.Text == "last":
		d.tagFirst = tag.Text == "first"
	default:
		d.tag = c.parts(tag, d)
	}
	if size := node.Get("tag_size"); size != nil {
		d.tagSize = int(c.integer(size, leastTagSize, fullTagSize))
		if d.tagSize != fullTagSize && kind.name != gcmName {
			size.Fail("remove it", "the tag of %s has %d bytes", kind.name, fullTagSize)
		}
	}
	return d
}

// sealed is one encrypted message, in the form that its cipher takes.
type sealed struct{ keyID, nonce, associated, tag, joined []byte }

// usedKey is the key that last opened a message of one group and direction.
type usedKey struct {
	opener
	id        string
	nonceSize int
}

// opening returns the step that decrypts the rest of the bytes for another.
func (d *decryption) opening(w *wrapper, body step) step {
	return func(m *machine) bool {
		data, ok := d.gather(m)
		if !ok {
			return false
		}
		m.work += len(data)
		known := d.chooseKey(m)
		m.choseKey = true
		first := len(m.store.plain)
		if !known || !d.open(m, data) {
			d.lock(m, w, known)
			return false
		}
		m.opened = true
		m.constantBits += openedBits
		plain := m.store.plain[first:]
		return m.inDerived(w, "decrypted", plain[:len(plain):len(plain)], body)
	}
}

// gather builds the nonce and the associated data, and returns the tag and the
// ciphertext in the order that the cipher wants.
func (d *decryption) gather(m *machine) (data []byte, ok bool) {
	s, data := &m.sealed, m.Rest()
	least := d.trailer
	if d.tag == nil {
		least += d.tagSize
	}
	if len(data) < least {
		return nil, m.fail(d.label, m.Pos(), "has %d bytes, too few to be encrypted", len(data))
	}
	data = data[:len(data)-d.trailer]
	if !m.build(&s.nonce, d.nonce[m.dir]) || !m.build(&s.associated, d.associated[m.dir]) || !m.build(&s.tag, d.tag) {
		return nil, false
	}
	if !d.checkSizes(m) {
		return nil, false
	}

	tag, text := s.tag, data
	tagStart, textStart := 0, 0
	switch {
	case d.tag != nil:
	case d.tagFirst:
		tag, text = data[:d.tagSize], data[d.tagSize:]
		textStart = d.tagSize
	default:
		tagStart = len(data) - d.tagSize
		text, tag = data[:tagStart], data[tagStart:]
	}
	if m.Tree != nil {
		show := func(name string, start, size int, value string) {
			m.Tree.Add(name, m.Pos()+8*start, m.Pos()+8*(start+size), value)
		}
		show("nonce", 0, 0, hex.EncodeToString(s.nonce))
		if len(s.associated) > 0 {
			show("associated data", 0, 0, hex.EncodeToString(s.associated))
		}
		if d.trailer > 0 {
			show("trailer", len(data), d.trailer, values.ShowBytes(m.Rest()[len(data):]))
		}
		if d.tag == nil {
			show("tag", tagStart, d.tagSize, values.ShowBytes(tag))
		}
		show("ciphertext", textStart, len(text), words.Count(len(text), "byte")+" of "+d.kind.name)
	}

	switch {
	case d.tag == nil && d.tagFirst == d.kind.tagFirst:
		return data, true
	case d.kind.tagFirst:
		s.joined = append(append(s.joined[:0], tag...), text...)
	default:
		s.joined = append(append(s.joined[:0], text...), tag...)
	}
	return s.joined, true
}

func (d *decryption) checkSizes(m *machine) bool {
	size, wanted := len(m.sealed.nonce), d.kind.nonceSize
	anySize := wanted == 0 && d.tagSize == fullTagSize && size > 0 && size <= maxNonceSize
	if wanted == 0 {
		wanted = gcmNonceSize
	}
	if size != wanted && !anySize {
		return m.fail(d.label.part("nonce"), m.Pos(), "has %d bytes, and %s takes %d", size, d.kind.name, wanted)
	}
	if size := len(m.sealed.tag); d.tag != nil && size != d.tagSize {
		return m.fail(d.label.part("tag"), m.Pos(), "has %d bytes, and must have %d", size, d.tagSize)
	}
	return true
}

// open adds the plaintext to the store, if a key of the connection's id fits.
func (d *decryption) open(m *machine, data []byte) bool {
	if m.usedKeys == nil {
		m.usedKeys = make([][2]usedKey, len(m.program.decryptions))
	}
	s, used := &m.sealed, &m.usedKeys[d.place][m.dir]
	try := func(o opener) bool {
		plain, err := o.Open(m.store.plain, s.nonce, data, s.associated)
		if err == nil {
			m.store.plain = plain
		}
		return err == nil
	}
	if used.opener != nil && used.id == m.keyID() && used.nonceSize == len(s.nonce) && try(used.opener) {
		return true
	}
	for _, key := range d.keysFor(m) {
		m.work += len(data)
		o, err := d.kind.newOpener(key.Reveal(), len(s.nonce), d.tagSize)
		if err == nil && try(o) {
			*used = usedKey{opener: o, id: m.keyID(), nonceSize: len(s.nonce)}
			return true
		}
	}
	return false
}

// keysFor returns the keys of the connection's id, or else those that were given with none.
func (d *decryption) keysFor(m *machine) []keys.Secret {
	for _, id := range spellings(m.keyID()) {
		if found := d.keys.ByID(id, m.dir); len(found) > 0 {
			return found
		}
	}
	return d.keys.ByID("", m.dir)
}

// lock stops reading for lack of a key, and says which.
func (d *decryption) lock(m *machine, w *wrapper, idKnown bool) {
	m.Seek(m.Pos() + m.Left())
	m.packet.Locked = true
	m.undescribed = true
	if !w.inNamedCase {
		m.addKind("encrypted")
	}
	whose := "without an id"
	if m.keyID() != "" {
		whose = fmt.Sprintf("with the id %q", m.keyID())
	}
	switch {
	case !idKnown:
		m.unreadable = "Some messages cannot be decrypted, because the id of their key was sent before the capture began. " +
			"Capture from the start of the connection."
	case len(d.keysFor(m)) > 0:
		m.unreadable = fmt.Sprintf(`The key %s does not open the messages, or not all of them. `+
			`Check it in the --keys file, and "decrypt" in the description.`, whose)
	case len(d.keys.ByID(m.keyID(), m.dir.Reverse())) > 0:
		m.unreadable = fmt.Sprintf("The %s's messages are encrypted, and the %s key %s is missing. Give it with --keys FILE.",
			words.Sender(m.dir), m.dir, whose)
	default:
		m.unreadable = fmt.Sprintf("The messages are encrypted, and the key %s is missing. Give it with --keys FILE.", whose)
	}
}
