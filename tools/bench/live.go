//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/tickscope/tickscope/decode"
	"github.com/tickscope/tickscope/dissect/record"
)

// player sends a capture's datagrams between loopback sockets of its own.
type player struct {
	server  *net.UDPConn
	sockets map[netip.AddrPort]*net.UDPConn
}

func listen() (*net.UDPConn, error) {
	return net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
}

func addressOf(socket *net.UDPConn) netip.AddrPort {
	address, _ := netip.ParseAddrPort(socket.LocalAddr().String())
	return address
}

func (p *player) send(datagram *decode.Datagram) (err error) {
	// The first datagram goes to the server.
	if len(p.sockets) == 0 {
		p.sockets[datagram.Dst] = p.server
	}
	for _, end := range []netip.AddrPort{datagram.Src, datagram.Dst} {
		if p.sockets[end] == nil {
			if p.sockets[end], err = listen(); err != nil {
				return err
			}
		}
	}
	_, err = p.sockets[datagram.Src].WriteTo(datagram.Payload, p.sockets[datagram.Dst].LocalAddr())
	return err
}

func (p *player) close() {
	_ = p.server.Close()
	for _, socket := range p.sockets {
		_ = socket.Close()
	}
}

// live plays the long capture over loopback at its own pace, which needs the right to sniff.
func (b *bench) live() error {
	file, err := b.crowd(10)
	if err != nil {
		return err
	}
	server, err := listen()
	if err != nil {
		return err
	}
	sender := &player{server: server, sockets: map[netip.AddrPort]*net.UDPConn{}}
	defer sender.close()

	var records bytes.Buffer
	cmd := b.command(b.tickscope(), "live", "-i", "lo", "--port", fmt.Sprint(addressOf(server).Port()), "--json", "--type", "connection,finding")
	cmd.Stdout, cmd.Stderr = &records, nil
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	messages := bufio.NewReader(stderr)
	if line, _ := messages.ReadString('\n'); !strings.Contains(line, "capturing") {
		return fmt.Errorf("%s(%w)", line, cmd.Wait())
	}
	took, err := b.play(file, sender, cmd.Process.Pid)
	_ = cmd.Process.Signal(syscall.SIGTERM)
	warnings, _ := io.ReadAll(messages)
	if err := cmp.Or(err, cmd.Wait()); err != nil {
		return err
	}

	var analysed int64
	for line := range bytes.Lines(records.Bytes()) {
		var connection record.Connection
		if json.Unmarshal(line, &connection) == nil && connection.Type == record.TypeConnection {
			analysed += connection.Packets
		}
	}
	spent := costOf(cmd.ProcessState, took)
	fmt.Printf("\n\nSent %d packets at %.0f a second; %d were analysed, with %.0f%% of one core and at most %.0f MB.\n%s",
		file.packets, float64(file.packets)/took.Seconds(), analysed, 100*spent.cpu.Seconds()/took.Seconds(), spent.megabytes, warnings)
	return nil
}

// play sends the capture, and prints the memory of the process that watches at each tenth of it.
func (b *bench) play(file captureFile, sender *player, pid int) (time.Duration, error) {
	fmt.Print("Memory in MB at each tenth of the run:")
	start, tenths := time.Now(), time.Duration(1)
	err := eachDatagram(file.path, func(datagram *decode.Datagram) error {
		if early := datagram.Elapsed - time.Since(start); early > time.Millisecond {
			time.Sleep(early)
		}
		if tenths <= 10 && datagram.Elapsed >= file.length*tenths/10 {
			resident, err := memory(pid, "VmRSS")
			if err != nil {
				return err
			}
			fmt.Printf(" %.0f", resident)
			tenths++
		}
		return cmp.Or(b.ctx.Err(), sender.send(datagram))
	})
	return time.Since(start), err
}
