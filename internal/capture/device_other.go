//go:build !linux

package capture

import (
	"errors"
	"fmt"
	"runtime"
)

func sniffingSupported() error {
	return fmt.Errorf("live capture needs Linux, and on %s it is an %w; use `tickscope proxy`, or a pipe: "+
		"`tcpdump -U -w - udp | tickscope -` or `dumpcap -f udp -w - | tickscope -`", runtime.GOOS, errors.ErrUnsupported)
}

func openDevice(SniffOptions) (device, error) { return nil, sniffingSupported() }
