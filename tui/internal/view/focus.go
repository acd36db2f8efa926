package view

// focus is which of two panes takes the keys: a list, or the text about its selected row.
type focus uint8

const (
	onList focus = iota
	onText
)

func (f focus) other() focus {
	if f == onList {
		return onText
	}
	return onList
}
