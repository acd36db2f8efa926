package captures

import (
	"os"
	"testing"
)

func TestTheSamplesStaySmall(t *testing.T) {
	files, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	var total int64
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			total += info.Size()
		}
	}
	if total > 2_000_000 {
		t.Errorf("the samples take %d bytes of every clone", total)
	}
}
