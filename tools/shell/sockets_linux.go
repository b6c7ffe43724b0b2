package shell

import (
	"errors"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// refuseUnixSockets keeps the calling thread, and what it starts, from making a Unix socket other than a pair. It is for
// a system that can neither hide nor guard those that exist, among which systemd's and Docker's take any order.
func refuseUnixSockets() error {
	arch, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "arm": unix.AUDIT_ARCH_ARM, "riscv64": unix.AUDIT_ARCH_RISCV64,
	}[runtime.GOARCH]
	if !known {
		return errors.New("sockets cannot be blocked on " + runtime.GOARCH)
	}
	const (
		load, equal, atLeast, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JGE, unix.BPF_RET
		// Places in seccomp_data. All of those machines have an argument's low half first.
		atCall, atArch, atFirstArgument = 0, 4, 16
		firstX32Call                    = 1 << 30
	)
	// Jt and Jf count the instructions to skip. Each jump leads to one of the last two.
	filter := []unix.SockFilter{
		{Code: load, K: atArch},
		{Code: equal, K: arch, Jf: 6}, // another numbers its calls otherwise
		{Code: load, K: atCall},
		{Code: atLeast, K: firstX32Call, Jt: 4},
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jt: 3}, // a ring makes sockets unseen
		{Code: equal, K: unix.SYS_SOCKET, Jf: 3},
		{Code: load, K: atFirstArgument},
		{Code: equal, K: unix.AF_UNIX, Jf: 1},
		{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
		{Code: give, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
