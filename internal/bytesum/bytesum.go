// Package bytesum tells whether two runs of bytes are the same, without keeping them.
package bytesum

import "github.com/cespare/xxhash/v2"

// Size is that of a sum in bytes.
const Size = 4

// Of returns a sum that is the same on every run and machine. A CRC would not do:
// every payload that ends with its own CRC, as those of many games do, has the same one.
func Of(data []byte) uint32 { return uint32(xxhash.Sum64(data)) }
