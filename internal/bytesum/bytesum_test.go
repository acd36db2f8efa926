package bytesum

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
)

func TestPayloadsThatEndWithTheirCRCDiffer(t *testing.T) {
	for _, polynomial := range []uint32{crc32.IEEE, crc32.Castagnoli} {
		signed := func(text string) []byte {
			return binary.LittleEndian.AppendUint32([]byte(text), crc32.Checksum([]byte(text), crc32.MakeTable(polynomial)))
		}
		if Of(signed("one")) == Of(signed("two")) {
			t.Errorf("they have the same sum with polynomial %#x", polynomial)
		}
	}
}
