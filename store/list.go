package store

import (
	"database/sql/driver"
	"encoding/json"
	"reflect"
)

// among tests against a [list]. Unlike a row of placeholders, it is one statement for lists of every length.
const among = `IN (SELECT value FROM json_each(?))`

// A listOf values is one argument: JSON to SQLite, and an array to PostgreSQL.
type listOf[T ~string | ~int64] []T

func list[T ~string | ~int64](values []T) listOf[T] { return values }

// json returns the list for any use of json_each but [among].
func (l listOf[T]) json() string {
	encoded, _ := json.Marshal(append([]T{}, l...)) // strings or numbers
	return string(encoded)
}

func (l listOf[T]) Value() (driver.Value, error) { return l.json(), nil }

func (l listOf[T]) array() any {
	elements := make([]any, len(l))
	for i, element := range l {
		if value := reflect.ValueOf(element); value.CanInt() {
			elements[i] = value.Int()
		} else {
			elements[i] = escape(value.String())
		}
	}
	return elements
}
