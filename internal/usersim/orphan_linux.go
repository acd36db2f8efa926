package usersim

import "syscall"

// dieWithParent covers the case in which tickscope is killed outright.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
