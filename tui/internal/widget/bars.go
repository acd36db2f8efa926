package widget

import (
	"math"
	"strings"

	"github.com/tickscope/tickscope/tui/internal/screen"
)

// Meter draws a share of the given width.
func Meter(share float64, width int) string {
	filled := min(max(int(math.Round(share*float64(width))), 0), max(width, 0))
	return strings.Repeat("━", filled) + strings.Repeat("┄", max(0, width-filled))
}

// Bar draws a part of a whole that would fill the given width.
func Bar(part, whole int64, width int) string {
	if whole <= 0 || width <= 0 {
		return ""
	}
	share := min(max(float64(part)/float64(whole), 0), 1)
	return strings.Repeat("▆", int(math.Round(share*float64(width))))
}

// DrawUpright draws a bar that rises to a share of an area's height.
func DrawUpright(area screen.Area, x int, share float64, style screen.Style) {
	// The top eighth stays free, to keep charts apart.
	eighths := 1 + int(math.Round(min(max(share, 0), 1)*float64(8*area.H-2)))
	for y := area.H - 1; y >= 0 && eighths > 0; y-- {
		area.Put(x, y, '▁'+rune(min(eighths, 8)-1), style)
		eighths -= 8
	}
}
