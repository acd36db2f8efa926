//go:build !windows

package capture

import "syscall"

const errDiskFull = syscall.ENOSPC
