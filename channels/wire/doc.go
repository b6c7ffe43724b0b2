// Package wire holds what several adapters need in order to talk to their
// platforms: staying connected, moving files, and errors that hold no secret.
package wire
