package container

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gopacket/gopacket/pcapgo"
)

const (
	pcapFileHeader   = 24
	pcapRecordHeader = 16
	pcapMicroMagic   = 0xa1b2c3d4
)

type pcapVariant struct {
	order binary.ByteOrder
	// extra is what the "modified" format adds to each record header.
	extra int
}

var pcapVariants = map[string]pcapVariant{
	"\xd4\xc3\xb2\xa1": {order: binary.LittleEndian},
	"\xa1\xb2\xc3\xd4": {order: binary.BigEndian},
	"\x4d\x3c\xb2\xa1": {order: binary.LittleEndian},
	"\xa1\xb2\x3c\x4d": {order: binary.BigEndian},
	"\x34\xcd\xb2\xa1": {order: binary.LittleEndian, extra: 8},
	"\xa1\xb2\xcd\x34": {order: binary.BigEndian, extra: 8},
}

// pcapFile shares its buffer with pcapgo, and checks and mends each header
// there just before pcapgo reads it.
type pcapFile struct {
	pcapVariant
	in     *bufio.Reader
	file   *File
	reader *pcapgo.Reader
}

func openPcap(in *bufio.Reader, variant pcapVariant, file *File) (*pcapFile, error) {
	header, err := peek(in, pcapFileHeader)
	if err != nil {
		return nil, err
	}
	order := variant.order
	if major := order.Uint16(header[4:]); major != 2 {
		return nil, fmt.Errorf("pcap version %d is unknown", major)
	}
	order.PutUint16(header[6:], 4)
	if variant.extra > 0 {
		order.PutUint32(header, pcapMicroMagic)
	}
	// Some writers exceed the snap length that they declare.
	order.PutUint32(header[16:], maxRecord)
	reader, err := pcapgo.NewReader(in)
	return &pcapFile{pcapVariant: variant, in: in, file: file, reader: reader}, err
}

func (f *pcapFile) next(frame *Frame) error {
	header, err := peek(f.in, pcapRecordHeader+f.extra)
	if err != nil {
		return err
	}
	captured, length := f.order.Uint32(header[8:]), f.order.Uint32(header[12:])
	switch {
	case captured > maxRecord:
		return tooLarge(captured)
	case [pcapRecordHeader]byte(header) == [pcapRecordHeader]byte{}:
		return errors.New("zeros stand where a record should")
	case length < captured:
		f.order.PutUint32(header[12:], captured)
	}
	if f.extra > 0 {
		copy(header[f.extra:], header[:pcapRecordHeader])
		_, _ = f.in.Discard(f.extra) // already buffered
	}
	data, info, err := f.reader.ZeroCopyReadPacketData()
	if err != nil {
		return cutShort(err)
	}
	// A literal would be built aside and then copied, which stalls the processor.
	frame.Data = data
	frame.Length = info.Length
	frame.Time = info.Timestamp
	frame.Link = f.reader.LinkType()
	frame.Offset = f.file.offsetBack(len(data))
	return nil
}
