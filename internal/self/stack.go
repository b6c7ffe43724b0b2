package self

import "runtime"

// ReserveStack gives a new goroutine, in one step, the stack that calls into SQLite need. Left
// to itself, Go would double it several times on the way down, and walk every frame each time.
func ReserveStack() { reserve(false) }

//go:noinline
func reserve(use bool) {
	if use { // the frame is that large either way, and is not cleared
		var room [24 << 10]byte
		keep(&room)
	}
}

//go:noinline
func keep(room *[24 << 10]byte) { runtime.KeepAlive(room[0]) }
