// Package wire holds what several adapters need in order to talk to their
// platforms: staying connected, and moving files.
package wire
