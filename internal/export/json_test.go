package export_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/export"
)

func TestRecordsKeepTheirOrderHoweverTheyAreFlushed(t *testing.T) {
	const count = 10_000
	var out bytes.Buffer
	writer := export.NewJSON(&out)
	for i := range count {
		// Long records take long to encode, so that later chunks are ready first.
		err := writer.Write(chat(strconv.Itoa(i) + strings.Repeat(" ", 2000*(i/256%2))))
		if i%3001 == 0 {
			err = errors.Join(err, writer.Flush())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var read []record.Event
	if err := errors.Join(writer.Close(), json.Unmarshal(out.Bytes(), &read)); err != nil || len(read) != count {
		t.Fatalf("%d records, error %v", len(read), err)
	}
	for i := range read {
		if got := strings.TrimSpace(*read[i].Text); got != strconv.Itoa(i) {
			t.Fatalf("record %s is in place %d", got, i)
		}
	}
}

func TestALoneRecordIsWrittenAndAFailureIsKept(t *testing.T) {
	reader, out := io.Pipe()
	writer := export.NewJSONLines(out)
	if err := writer.Write(chat("alone")); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(reader).ReadString('\n'); err != nil || !strings.Contains(line, "alone") {
		t.Fatalf("read %q, error %v", line, err)
	}

	full := errors.New("disk full")
	reader.CloseWithError(full)
	var err error
	for i := 0; err == nil && i < 1_000_000; i++ {
		err = writer.Write(chat("more"))
	}
	if closeErr := writer.Close(); !errors.Is(err, full) || !errors.Is(closeErr, full) {
		t.Errorf("Write gave %v and Close %v", err, closeErr)
	}
}
