package unwrap

import "bytes"

func (d *Decoder) decodeRadiotap(data []byte) Content {
	const (
		hasTimer, hasFlags, hasMore = 1 << 0, 1 << 1, 1 << 31
		flagPadded, flagBadChecksum = 0x20, 0x40
	)
	if len(data) < 8 {
		return Broken
	}
	size := int(le.Uint16(data[2:]))
	if size < 8 || size > len(data) {
		return Broken
	}
	present, at := le.Uint32(data[4:]), 8
	for at+4 <= size && le.Uint32(data[at-4:])&hasMore != 0 {
		at += 4
	}
	if present&hasTimer != 0 {
		at = (at+7)&^7 + 8
	}
	var flags byte
	if present&hasFlags != 0 && at < size {
		flags = data[at]
	}
	if flags&flagBadChecksum != 0 {
		return "garbled Wi-Fi"
	}
	return d.pass(layerRadio, data, size, func(rest []byte) Content { return d.decodeWiFi(rest, flags&flagPadded != 0) })
}

// decodePrism also reads AVS headers, which some drivers label as Prism. Both
// give their size second, in either byte order.
func (d *Decoder) decodePrism(data []byte) Content {
	if len(data) < 8 {
		return Broken
	}
	size := min(le.Uint32(data[4:]), be.Uint32(data[4:]))
	return d.pass(layerRadio, data, int(size), func(rest []byte) Content { return d.decodeWiFi(rest, false) })
}

// The bits of an 802.11 header: of its first byte, its second, and its QoS field.
const (
	wifiTypeMask, wifiData, wifiEmpty, wifiQoS                       = 0x0c, 0x08, 0x40, 0x80
	wifiFourAddresses, wifiMoreFragments, wifiProtected, wifiOrdered = 0x03, 0x04, 0x40, 0x80
	wifiAggregate                                                    = 0x80
)

// wifiHeader returns where a data frame's QoS field would be, and where its header ends.
func wifiHeader(kind, flags byte) (qosAt, size int) {
	qosAt = 24
	if flags&wifiFourAddresses == wifiFourAddresses {
		qosAt += 6
	}
	switch {
	case kind&wifiQoS == 0:
		return qosAt, qosAt
	case flags&wifiOrdered == 0:
		return qosAt, qosAt + 2
	}
	return qosAt, qosAt + 6
}

// isPlainWiFi reports whether data is an 802.11 data frame with a readable SNAP header.
func isPlainWiFi(data []byte) bool {
	if len(data) < 2 || data[0]&^wifiQoS != wifiData {
		return false
	}
	_, size := wifiHeader(data[0], data[1])
	return len(data) > size && bytes.HasPrefix(data[size:], []byte("\xaa\xaa\x03\x00\x00\x00"))
}

func (d *Decoder) decodeWiFi(data []byte, aligned bool) Content {
	if len(data) < 2 {
		return Broken
	}
	kind, flags := data[0], data[1]
	if kind&wifiTypeMask != wifiData || kind&wifiEmpty != 0 {
		return "Wi-Fi management"
	}
	// An adapter that has decrypted a frame may leave it marked as protected.
	if flags&wifiProtected != 0 && !isPlainWiFi(data) {
		return EncryptedWiFi
	}
	qosAt, size := wifiHeader(kind, flags)
	if len(data) < qosAt+2 {
		return Broken
	}
	fragmented := data[22]&0x0f != 0 || flags&wifiMoreFragments != 0
	aggregated := kind&wifiQoS != 0 && data[qosAt]&wifiAggregate != 0
	if fragmented || aggregated {
		return PackedWiFi
	}
	if aligned {
		size = padded(size)
	}
	return d.pass(layerWiFi, data, size, d.decodeLLC)
}
