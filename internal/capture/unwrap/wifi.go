package unwrap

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

func (d *Decoder) decodeWiFi(data []byte, aligned bool) Content {
	const (
		typeMask, typeData, subtypeEmpty, subtypeQoS     = 0x0c, 0x08, 0x40, 0x80
		fourAddresses, moreFragments, protected, ordered = 0x03, 0x04, 0x40, 0x80
		qosAggregate                                     = 0x80
	)
	if len(data) < 2 {
		return Broken
	}
	kind, flags := data[0], data[1]
	if kind&typeMask != typeData || kind&subtypeEmpty != 0 {
		return "Wi-Fi management"
	}
	if flags&protected != 0 {
		return EncryptedWiFi
	}
	size := 24
	if flags&fourAddresses == fourAddresses {
		size += 6
	}
	if len(data) < size+2 {
		return Broken
	}
	if fragment := data[22] & 0x0f; fragment != 0 || flags&moreFragments != 0 {
		return PackedWiFi
	}
	if kind&subtypeQoS != 0 {
		if data[size]&qosAggregate != 0 {
			return PackedWiFi
		}
		size += 2
		if flags&ordered != 0 {
			size += 4
		}
	}
	if aligned {
		size = padded(size)
	}
	return d.pass(layerWiFi, data, size, d.decodeLLC)
}
