package store

import "strconv"

// A Volume is something of which a member may send only so many bytes a day.
type Volume string

// The volumes.
const (
	VolumeText  Volume = "text"
	VolumeFiles Volume = "files"
)

// volumeNotes stands in a channel's place in the notes that hold the counts. Their keys begin with the day.
const volumeNotes = "daily bytes"

func volumeKey(day Day, v Volume, person PersonID) string {
	return string(day) + " " + string(v) + " " + string(person)
}

// BytesSent returns what [Tx.AddBytesSent] has counted for a person on a day.
func (r Reader) BytesSent(day Day, v Volume, person PersonID) (int64, error) {
	found, err := rows[string](r, `SELECT value FROM notes WHERE channel = ? AND key = ?`, volumeNotes, volumeKey(day, v, person))
	if len(found) == 0 {
		return 0, err
	}
	return strconv.ParseInt(found[0], 10, 64)
}

// AddBytesSent adds to a person's count. An erasure leaves it, so as to reset no limit, and [Store.Sweep] removes it once the day is over.
func (tx *Tx) AddBytesSent(day Day, v Volume, person PersonID, n int64) error {
	before, err := tx.BytesSent(day, v, person)
	if err != nil {
		return err
	}
	return tx.SetNotes(volumeNotes, map[string]string{volumeKey(day, v, person): strconv.FormatInt(before+n, 10)})
}
