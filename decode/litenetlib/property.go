package litenetlib

// property is the type of a packet, whatever number its version gives it.
type property uint8

const (
	noProperty property = iota
	unreliable
	channeled
	reliableMerged
	ack
	ping
	pong
	connectRequest
	connectAccept
	disconnect
	unconnected
	mtuCheck
	mtuOK
	broadcast
	merged
	shutdownOK
	peerNotFound
	invalidProtocol
	natPunch
)

var propertyNames = [...]string{
	unreliable: "unreliable", channeled: "channeled", reliableMerged: "reliable merged", ack: "ack", ping: "ping", pong: "pong",
	connectRequest: "connect request", connectAccept: "connect accept", disconnect: "disconnect",
	unconnected: "unconnected message", mtuCheck: "mtu check", mtuOK: "mtu ok", broadcast: "broadcast", merged: "merged",
	shutdownOK: "shutdown ok", peerNotFound: "peer not found", invalidProtocol: "invalid protocol", natPunch: "nat punch",
}

// The parts of a packet's first byte.
const (
	propertyMask    = 0x1F
	connectionShift = 5
	connectionMask  = 3
	fragmentFlag    = 0x80
)

// numbering gives the property for each number.
type numbering [propertyMask + 1]property

// firstVersion is the place of 1.x in numberings.
const firstVersion = 1

// numberings has those of 2.x, of 0.9.4 to 1.x, and of 0.9.2.
var numberings = [...]numbering{
	{
		unreliable, channeled, reliableMerged, ack, ping, pong, connectRequest, connectAccept, disconnect, unconnected,
		mtuCheck, mtuOK, broadcast, merged, shutdownOK, peerNotFound, invalidProtocol, natPunch,
	},
	{
		unreliable, channeled, ack, ping, pong, connectRequest, connectAccept, disconnect, unconnected,
		mtuCheck, mtuOK, broadcast, merged, shutdownOK, peerNotFound, invalidProtocol, natPunch,
	},
	{
		unreliable, channeled, ack, ping, pong, connectRequest, connectAccept, disconnect, unconnected, natPunch, natPunch, natPunch,
		mtuCheck, mtuOK, broadcast, merged, shutdownOK, peerNotFound, invalidProtocol,
	},
}

// method is how a channeled packet is delivered. It is the low two bits of the channel byte.
type method uint8

const (
	reliableUnordered method = iota
	sequenced
	reliableOrdered
	reliableSequenced
)

var methodNames = [...]string{"reliable unordered", "sequenced", "reliable ordered", "reliable sequenced"}

// hasWindow reports whether every packet is resent until it arrives, and not only the newest.
func (m method) hasWindow() bool { return m == reliableUnordered || m == reliableOrdered }
