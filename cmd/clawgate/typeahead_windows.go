package main

import "golang.org/x/sys/windows"

// discardInput drops what waits to be read from a console.
func discardInput(fd int) error { return windows.FlushConsoleInputBuffer(windows.Handle(fd)) }
