package incident

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// Story is a root cause and all that followed from it.
type Story struct {
	// Incident is set if the story is about many connections.
	Incident *Incident
	// Parts has each cause before its effects.
	Parts []Part
}

// Part is a finding, and those like it that follow from like causes.
type Part struct {
	// Depth counts its causes.
	Depth    int
	Findings []*record.Finding
}

// Conns returns the number of connections that the part is about.
func (p *Part) Conns() int {
	conns := map[int]bool{}
	for _, f := range p.Findings {
		conns[f.Conn] = true
	}
	return len(conns)
}

// Stories groups ranked findings by root cause, and the roots of an incident with
// each other. The story that has the most pressing finding comes first.
func Stories(ranked []*record.Finding, incidents []Incident) []Story {
	tree := newTree(ranked)
	incidentOf := map[*record.Finding]*Incident{}
	for i := range incidents {
		for _, id := range incidents[i].Findings {
			if f := tree.byID[id]; f != nil && incidentOf[tree.root(f)] == nil {
				incidentOf[tree.root(f)] = &incidents[i]
			}
		}
	}

	var stories []Story
	var roots [][]*record.Finding
	placeOf := map[*Incident]int{}
	told := map[*record.Finding]bool{}
	for _, f := range ranked {
		root := tree.root(f)
		if told[root] {
			continue
		}
		told[root] = true
		in := incidentOf[root]
		place, begun := placeOf[in]
		if !begun || in == nil {
			place = len(stories)
			placeOf[in] = place
			stories = append(stories, Story{Incident: in})
			roots = append(roots, nil)
		}
		roots[place] = append(roots[place], root)
	}
	for i := range stories {
		stories[i].Parts = tree.appendParts(nil, roots[i], 0)
	}
	return stories
}

// tree links findings to their causes and effects.
type tree struct {
	byID    map[int]*record.Finding
	cause   map[*record.Finding]*record.Finding
	effects map[*record.Finding][]*record.Finding
}

func newTree(findings []*record.Finding) *tree {
	t := &tree{byID: map[int]*record.Finding{}, cause: map[*record.Finding]*record.Finding{}, effects: map[*record.Finding][]*record.Finding{}}
	for _, f := range findings {
		if f.ID != 0 {
			t.byID[f.ID] = f
		}
	}
	for _, f := range findings {
		// Stored records can be edited into a cycle.
		if cause := t.byID[f.Cause]; cause != nil && t.root(cause) != f {
			t.cause[f] = cause
			t.effects[cause] = append(t.effects[cause], f)
		}
	}
	return t
}

func (t *tree) root(f *record.Finding) *record.Finding {
	for t.cause[f] != nil {
		f = t.cause[f]
	}
	return f
}

// sharedRoot returns the root cause of most of some findings, or nil if they have none in common.
func (t *tree) sharedRoot(findings []*record.Finding) *record.Finding {
	effects := map[*record.Finding]int{}
	for _, f := range findings {
		root := t.root(f)
		if root != f {
			effects[root]++
		}
		if 2*effects[root] > len(findings) {
			return root
		}
	}
	return nil
}

// appendParts adds a part for each kind and direction among some findings, in
// order of time, and after each the parts for its effects.
func (t *tree) appendParts(parts []Part, findings []*record.Finding, depth int) []Part {
	slices.SortStableFunc(findings, func(a, b *record.Finding) int { return cmp.Compare(a.Time, b.Time) })
	for len(findings) > 0 {
		part := Part{Depth: depth}
		var others, effects []*record.Finding
		for _, f := range findings {
			if alike(f, findings[0]) {
				part.Findings = append(part.Findings, f)
				effects = append(effects, t.effects[f]...)
			} else {
				others = append(others, f)
			}
		}
		parts = t.appendParts(append(parts, part), effects, depth+1)
		findings = others
	}
	return parts
}

func alike(a, b *record.Finding) bool {
	sameWay := a.Dir == nil || b.Dir == nil || *a.Dir == *b.Dir
	return a.Kind == b.Kind && sameWay
}
