package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// batchSize is how many rows, or tasks with all their rows, one transaction of a long job changes.
const batchSize = 200

// A WriteFunc runs a change in a transaction, as [Store.Write] does. Its error ends a long job.
type WriteFunc func(change func(*Tx) error) error

// inBatches changes some rows a few at a time, so that no other write waits for all of them.
func inBatches[ID ~int64](write WriteFunc, ids []ID, change func(*Tx, listOf[ID]) error) error {
	for batch := range slices.Chunk(ids, batchSize) {
		if err := write(func(tx *Tx) error { return change(tx, batch) }); err != nil {
			return err
		}
	}
	return nil
}

// A pass is a part of a long job. It looks for ids beside the writer, and then runs its changes on each batch of those,
// which they test for with "IN batch". With nothing to find, it runs them once. A pass that was cut short can be run again.
// Another job may delete a row after it is found, so a table that is deleted from by id must not give one out again.
type pass struct {
	find    string
	changes []string
}

func each(find string, changes ...string) pass { return pass{find, changes} }

func once(changes ...string) pass { return pass{changes: changes} }

// runPasses takes statements that are [named], and their values.
func (s *Store) runPasses(passes []pass, write WriteFunc, names map[string]any) error {
	for _, p := range passes {
		ids, err := []int64{0}, error(nil)
		if p.find != "" {
			if ids, err = rows[int64](s.Reader, named(p.find), argumentsOf(p.find, names)...); err != nil {
				return fmt.Errorf("%.60s: %w", p.find, err)
			}
		}
		err = inBatches(write, ids, func(tx *Tx, batch listOf[int64]) error {
			names := maps.Clone(names)
			names["batch"] = batch
			for _, statement := range p.changes {
				if err := tx.exec(named(strings.ReplaceAll(statement, "IN batch", "IN (SELECT value FROM json_each(@batch))")), names); err != nil {
					return fmt.Errorf("%.60s: %w", statement, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// argumentsOf returns none for a statement that names no value, as gorm would take the map itself for one.
func argumentsOf(statement string, names map[string]any) []any {
	if !strings.Contains(named(statement), "@") {
		return nil
	}
	return []any{names}
}
