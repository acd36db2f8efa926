package tui

import (
	"github.com/charmbracelet/colorprofile"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// colourDepth is how many colours may be used.
type colourDepth uint8

const (
	fullColour colourDepth = iota
	basicColour
	noColour
)

// colours keeps the theme in line with what the terminal says of itself.
type colours struct {
	depth      colourDepth
	background screen.Palette
	theme      *screen.Theme
}

func (c *colours) setDepth(depth colourDepth) {
	c.depth = depth
	c.chooseTheme()
}

func (c *colours) setBackground(dark bool) {
	c.background = screen.LightBackground
	if dark {
		c.background = screen.DarkBackground
	}
	c.chooseTheme()
}

// setProfile never turns colours back on, since NO_COLOR may have turned them off.
func (c *colours) setProfile(profile colorprofile.Profile) {
	switch {
	case c.depth == noColour || profile < colorprofile.ANSI:
		c.setDepth(noColour)
	case profile < colorprofile.ANSI256:
		c.setDepth(basicColour)
	default:
		c.setDepth(fullColour)
	}
}

func (c *colours) chooseTheme() {
	switch c.depth {
	case noColour:
		c.theme = screen.NewTheme(screen.NoColour)
	case basicColour:
		c.theme = screen.NewTheme(screen.BasicColours)
	case fullColour:
		c.theme = screen.NewTheme(c.background)
	}
}
