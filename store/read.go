package store

import "gorm.io/gorm"

// A Reader answers queries, inside a transaction or outside.
type Reader struct{ db *gorm.DB }

// rows runs a query. Conditions that a partial index depends on are written into
// the SQL, because SQLite plans a statement again whenever such a value is bound.
func rows[T any](r Reader, query string, args ...any) ([]T, error) {
	var found []T
	err := r.db.Raw(query, args...).Find(&found).Error
	return found, err
}

// first returns the first of some rows, or nil.
func first[T any](found []*T, err error) (*T, error) {
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// chatColumns are what a query for [withChats] selects from the table chats.
const chatColumns = `chats.id AS of_id, chats.channel AS of_channel, chats.address AS of_address, chats.former_address AS of_former_address,
	chats.direct AS of_direct, chats.folder AS of_folder, chats.has_parked AS of_has_parked, chats.has_guests AS of_has_guests,
	chats.spoken AS of_spoken, chats.agent AS of_agent, chats.zone AS of_zone`

type withChat[T any] struct {
	Row T    `gorm:"embedded"`
	Of  Chat `gorm:"embedded;embeddedPrefix:of_"`
}

// TableName spares gorm from finding the plural of a long generic name, which would slow a start.
func (withChat[T]) TableName() string { return "joined" }

// withChats runs a query for rows that are each joined to their chat.
func withChats[T any, P interface {
	*T
	setChat(Chat)
}](r Reader, query string, args ...any) ([]*T, error) {
	joined, err := rows[*withChat[T]](r, query, args...)
	found := make([]*T, len(joined))
	for i, j := range joined {
		P(&j.Row).setChat(j.Of)
		found[i] = &j.Row
	}
	return found, err
}
