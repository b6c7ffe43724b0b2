package store

import (
	"strconv"
	"strings"
)

// A ManifestID names a [Manifest].
type ManifestID int64

func (id ManifestID) String() string { return "m" + strconv.FormatInt(int64(id), 10) }

// ParseManifestID undoes [ManifestID.String]. Other text gives an id that names nothing.
func ParseManifestID(s string) ManifestID {
	n, _ := strconv.ParseInt(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s)), "m"), 10, 64)
	return ManifestID(n)
}

// A Manifest is the ledger of a job with many items.
type Manifest struct {
	ID             ManifestID
	ConversationID ConversationID
	// Key tells the job from the conversation's others, and Label names it to people.
	Key, Label string
	// Schema says what each item is to yield.
	Schema string
	// Paths are absolute. The items' own start at WorkDir if they are not.
	WorkDir, InputDir string
	// ArtifactPath is the intermediate aggregate. The deliverable is expected at FinalPath, or of FinalType.
	ArtifactPath, FinalPath, FinalType string
	// Plan is nil unless the runner does the work.
	Plan *ManifestPlan `gorm:"serializer:json"`
	// TurnID is the turn that last took the job up, and DriverID the task that last ran its items.
	TurnID, DriverID TaskID

	// The items in each state. The methods that move items keep count, for [Tx.SaveManifest] to store.
	Pending, Running, Done, Failed int
	// Streak counts the items in a row that have ended without a usable answer.
	Streak int
	// AggregateSize is that of an aggregate which holds just the items that are done, in bytes.
	AggregateSize int64
}

// A ManifestPlan is how the runner treats a manifest's items. It is a copy, so editing a skill cannot alter a batch under way.
type ManifestPlan struct {
	Tools       []string `json:"tools"`
	Output      string   `json:"output"`
	Parallelism int      `json:"parallelism"`
	// ItemPath is the template for each result's file, if there is to be one.
	ItemPath string `json:"item_path,omitempty"`
	// Aggregate is the format of the file at AggregatePath, if there is to be one.
	Aggregate     string `json:"aggregate,omitempty"`
	AggregatePath string `json:"aggregate_path,omitempty"`
	// References says that the results are to be read as references.
	References bool   `json:"references,omitempty"`
	ItemLoop   string `json:"item_loop"`
	Finalize   string `json:"finalize,omitempty"`
}

// Unfinished counts the items that are pending or running.
func (m *Manifest) Unfinished() int { return m.Pending + m.Running }

// Progress returns how far the job has come.
func (m *Manifest) Progress() *Progress {
	return &Progress{Label: m.Label, Done: m.Done, Failed: m.Failed, Total: m.Unfinished() + m.Done + m.Failed}
}

// Manifest returns one of a conversation's manifests, or nil.
func (r Reader) Manifest(in ConversationID, id ManifestID) (*Manifest, error) {
	return first(rows[*Manifest](r, `SELECT * FROM manifests WHERE id = ? AND conversation_id = ?`, int64(id), in))
}

// digestOf stands before a long text that an index holds.
const digestOf = `/* postgres: digest_of */`

// ManifestByKey returns a conversation's manifest for a job, or nil.
func (r Reader) ManifestByKey(in ConversationID, key string) (*Manifest, error) {
	return first(rows[*Manifest](r, `SELECT * FROM manifests WHERE conversation_id = ? AND `+digestOf+`(key) = `+digestOf+`(?)`, in, key))
}

// ManifestsOf returns the manifests that a turn has taken up.
func (r Reader) ManifestsOf(turn *Task) ([]*Manifest, error) {
	return rows[*Manifest](r, `SELECT * FROM manifests WHERE conversation_id = ? AND turn_id = ? ORDER BY id`, turn.ConversationID, turn.ID)
}

// PutManifest stores the whole of a manifest. A new one gets its ID.
func (tx *Tx) PutManifest(m *Manifest) error { return tx.db.Save(m).Error }

// SaveManifest stores the fields that change as items are worked on.
func (tx *Tx) SaveManifest(m *Manifest) error {
	return tx.exec(`UPDATE manifests SET driver_id = ?, pending = ?, running = ?, done = ?, failed = ?, streak = ?, aggregate_size = ? WHERE id = ?`,
		m.DriverID, m.Pending, m.Running, m.Done, m.Failed, m.Streak, m.AggregateSize, m.ID)
}
