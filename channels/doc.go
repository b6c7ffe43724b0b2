// Package channels joins chat platforms to the bus. Admission, splitting,
// pacing, retries and previews are written here once; the adapter of a
// platform is a [Channel], which only translates.
package channels
