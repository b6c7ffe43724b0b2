// Package process has what the system offers for ending a program together with
// all that it has started: job objects on Windows, and process groups elsewhere.
package process
