package main

import "golang.org/x/sys/windows"

// discardInput drops what waits to be read from a console.
func discardInput(fd int) error { return windows.FlushConsoleInputBuffer(windows.Handle(fd)) }

// holdInput has nothing to do, since a console shows what is typed only while it is being read.
func holdInput(int) (release func()) { return func() {} }

// suspend does nothing, as Ctrl-Z does in a console.
func suspend() {}
