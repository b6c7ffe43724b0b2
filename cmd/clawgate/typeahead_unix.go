//go:build unix

package main

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// discardInput drops what waits to be read from a terminal in raw mode.
func discardInput(fd int) error {
	for scrap := make([]byte, 4096); ; {
		var waiting unix.FdSet
		waiting.Set(fd)
		n, err := unix.Select(fd+1, &waiting, nil, nil, &unix.Timeval{}) // poll does not work on macOS terminals
		if n > 0 {
			n, err = unix.Read(fd, scrap)
		}
		if n <= 0 && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// holdInput keeps what is typed from showing until the next prompt reads it. Ctrl-C still interrupts.
func holdInput(fd int) (release func()) {
	before, err := unix.IoctlGetTermios(fd, getModes)
	if err != nil {
		return func() {}
	}
	held := *before
	held.Lflag &^= unix.ECHO | unix.ICANON
	_ = unix.IoctlSetTermios(fd, setModes, &held) // at worst it shows
	return func() { _ = unix.IoctlSetTermios(fd, setModes, before) }
}

// suspend does what Ctrl-Z does outside raw mode, and returns once the program is continued.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(0, unix.SIGTSTP) // its own group is always there
	select {
	case <-continued:
	case <-time.After(time.Second): // without a shell that could continue it, the signal is ignored
	}
}
