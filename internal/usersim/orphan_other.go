//go:build unix && !linux

package usersim

import "syscall"

// dieWithParent has no means here: if tickscope is killed outright, the program
// learns of it by the end of its input.
func dieWithParent(*syscall.SysProcAttr) {}
