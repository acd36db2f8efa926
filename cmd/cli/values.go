package cli

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tickscope/tickscope/internal/text/words"
)

// timeValue is a flag that holds a length of time.
type timeValue struct {
	time.Duration
	set bool
}

func (v *timeValue) Type() string { return "TIME" }

func (v *timeValue) String() string {
	if !v.set {
		return ""
	}
	return v.Duration.String()
}

func (v *timeValue) Set(text string) (err error) {
	v.Duration, err = words.ParseTime(text)
	v.set = err == nil
	return err
}

// optional returns nil if the flag is not given.
func (v *timeValue) optional() *time.Duration {
	if !v.set {
		return nil
	}
	return &v.Duration
}

// shareValue is a flag that holds a share from 0 to 1, written 0.05 or 5%.
type shareValue float64

func (v *shareValue) Type() string { return "SHARE" }

func (v *shareValue) String() string { return strconv.FormatFloat(float64(*v), 'g', -1, 64) }

func (v *shareValue) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if percent {
		share /= 100
	}
	if err != nil || math.IsNaN(share) || share < 0 || share > 1 {
		return errors.New("write a share from 0 to 1 or a percentage, such as 0.05 or 5%")
	}
	*v = shareValue(share)
	return nil
}
