//go:build unix

package main

import (
	"errors"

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
