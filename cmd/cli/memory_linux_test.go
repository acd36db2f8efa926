package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// BenchmarkCollector compares paceCollector with fixed settings of the collector,
// on `summary` of 1,000 clients. Each run is a process, which has its own peak.
func BenchmarkCollector(b *testing.B) {
	program := func(b *testing.B, gogc string, args ...string) *os.ProcessState {
		b.Helper()
		cmd := exec.CommandContext(b.Context(), os.Args[0], args...)
		cmd.Env = append(os.Environ(), asProgram+"=1", "GOGC="+gogc)
		cmd.Stderr = os.Stderr
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		return cmd.ProcessState
	}
	capture := filepath.Join(b.TempDir(), "crowd.pcapng")
	program(b, "", "generate", "--clients", "1000", "--duration", "20s", "-o", capture)

	for _, setting := range []struct{ name, gogc string }{{"paced", ""}, {"GOGC=100", "100"}, {"GOGC=20", "20"}} {
		b.Run(setting.name, func(b *testing.B) {
			var peakKB int64
			var cpuSeconds float64
			for b.Loop() {
				ended := program(b, setting.gogc, "summary", capture)
				peakKB = max(peakKB, int64(ended.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // It is int32 on 32-bit systems.
				cpuSeconds += (ended.UserTime() + ended.SystemTime()).Seconds()
			}
			b.ReportMetric(float64(peakKB)*1024/1e6, "peak-MB")
			b.ReportMetric(cpuSeconds/float64(b.N), "cpu-s/op")
		})
	}
}
