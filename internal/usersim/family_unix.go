//go:build unix

package usersim

import (
	"os/exec"
	"syscall"
)

// startFamily starts a program in a process group of its own, and returns the
// function that ends the whole group.
func startFamily(cmd *exec.Cmd) (end func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }, nil
}
