package quake3

// adaptiveTree is the FGK adaptive Huffman code that compresses a connect
// request. Nodes are in FGK order from the root down, so the escape is last.
type adaptiveTree struct {
	nodes []adaptiveNode
	// leaves gives each byte's node, or 0 before its first use.
	leaves [256]int
}

type adaptiveNode struct {
	weight, parent int
	// one is the child on branch 1, or 0 for a leaf. Branch 0 follows it.
	one    int
	symbol byte
}

func newAdaptiveTree() *adaptiveTree { return &adaptiveTree{nodes: make([]adaptiveNode, 1)} }

func (t *adaptiveTree) escape() int { return len(t.nodes) - 1 }

// expand reads count compressed bytes.
func expand(r *reader, name string, count int) []byte {
	tree := newAdaptiveTree()
	var text []byte
	for len(text) < count && r.OK() {
		at := 0
		for tree.nodes[at].one != 0 {
			at = tree.nodes[at].one + 1 - int(r.takeRaw(name, 1))
		}
		symbol := tree.nodes[at].symbol
		if at == tree.escape() {
			for range 8 {
				symbol = symbol<<1 | byte(r.takeRaw(name, 1))
			}
		}
		text = append(text, symbol)
		tree.count(symbol)
	}
	return text
}

// count adapts the code to one more use of a byte.
func (t *adaptiveTree) count(symbol byte) {
	if t.leaves[symbol] == 0 {
		parent := t.escape()
		t.nodes[parent].one, t.leaves[symbol] = parent+1, parent+1
		t.nodes = append(t.nodes, adaptiveNode{parent: parent, symbol: symbol}, adaptiveNode{parent: parent})
	}
	for at := t.leaves[symbol]; at != 0; at = t.nodes[at].parent {
		highest := at
		for highest > 0 && t.nodes[highest-1].weight == t.nodes[at].weight {
			highest--
		}
		if highest != at && highest != t.nodes[at].parent {
			t.swap(at, highest)
			at = highest
		}
		t.nodes[at].weight++
	}
	t.nodes[0].weight++
}

// swap makes two subtrees of equal weight trade places.
func (t *adaptiveTree) swap(i, j int) {
	a, b := &t.nodes[i], &t.nodes[j]
	a.one, b.one = b.one, a.one
	a.symbol, b.symbol = b.symbol, a.symbol
	for _, at := range [...]int{i, j} {
		if node := t.nodes[at]; node.one == 0 {
			t.leaves[node.symbol] = at
		} else {
			t.nodes[node.one].parent, t.nodes[node.one+1].parent = at, at
		}
	}
}
