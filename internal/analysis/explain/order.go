package explain

import (
	"cmp"
	"slices"

	"github.com/tickscope/tickscope/dissect/record"
)

// Chain returns what led to a finding, the first cause first, and all that
// followed from it, each effect before its own.
func Chain(findings []*record.Finding, f *record.Finding) (causes, effects []*record.Finding) {
	byID, byCause := map[int]*record.Finding{}, map[int][]*record.Finding{}
	for _, other := range findings {
		if other.ID != 0 {
			byID[other.ID] = other
		}
		if other.Cause != 0 {
			byCause[other.Cause] = append(byCause[other.Cause], other)
		}
	}
	// Stored records can be edited into a cycle.
	seen := map[int]bool{f.ID: f.ID != 0}
	for cause := byID[f.Cause]; cause != nil && !seen[cause.ID]; cause = byID[cause.Cause] {
		seen[cause.ID] = true
		causes = append(causes, cause)
	}
	slices.Reverse(causes)
	var follow func(id int)
	follow = func(id int) {
		slices.SortStableFunc(byCause[id], byTime)
		for _, effect := range byCause[id] {
			if !seen[effect.ID] {
				seen[effect.ID] = effect.ID != 0
				effects = append(effects, effect)
				follow(effect.ID)
			}
		}
	}
	follow(f.ID)
	return causes, effects
}

// placed is a finding with its place in a story.
type placed struct {
	*record.Finding
	// at is its start, or that of its cause if the capture shows the cause later.
	at float64
	// depth counts the causes that it has in the story.
	depth int
}

// inOrder puts findings in order of time, and no effect before its cause.
func inOrder(findings []*record.Finding) []placed {
	story := make([]placed, len(findings))
	for i, f := range findings {
		causes, _ := Chain(findings, f)
		story[i] = placed{Finding: f, at: f.Time, depth: len(causes)}
		for _, cause := range causes {
			story[i].at = max(story[i].at, cause.Time)
		}
	}
	slices.SortStableFunc(story, func(a, b placed) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.depth, b.depth)) })
	return story
}

// sortSteps puts one connection's steps in order of time. Those of one time stay
// as they were told, so a step that says "they" or "it" has its finding's time.
func sortSteps(steps []Step) {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Time, b.Time) })
}
