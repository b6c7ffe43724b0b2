package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// elsewhere says how erasure accounts for each table that none of its own statements names.
var elsewhere = map[string]string{
	"entries": "EraseRecordsBy", "texts": "EraseRecordsBy", "postings": "EraseRecordsBy", "shelves": "EraseRecordsBy",
	"jobs": "EraseJobsBy", "firings": "EraseJobsBy", "experiences": "EraseExperiencesBy", "links": "Unlink", "link_requests": "Unlink",

	"agents": "settings", "routines": "times", "goose_db_version": "versions", "sqlite_sequence": "counters",
	"inbound_keys":    "event ids, without which a redelivered message would come back",
	"notes":           "a channel's cursors and routes, without which it would fetch old messages again",
	"tokens":          "credentials that the operator has named, which stand for no person",
	"console_account": "the operator's login", "console_sessions": "the operator's login", "console_codes": "the operator's login",
	"pairing_codes": "hashes of codes that stand for no person",
	"previews":      "ids of messages that have yet to be deleted",
}

// unexported says why a table that erasure changes is in no export.
var unexported = map[string]string{
	"trace_texts": "the operator's prompts, and copies of memories and recaps", "postings": "an index", "link_requests": "codes that last ten minutes",
	"knocks":  "a stranger's name for a day, which their admission deletes",
	"erasing": "ids, until an erasure ends", "deletions": "ids, until a deletion ends",
	"receipts": "keys that last a day, with copies of outbounds",
}

func TestErasureAndExportAccountForEveryTable(t *testing.T) {
	tables, err := rows[string](openFile(t, t.TempDir()).Reader, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	if err != nil || len(tables) < 20 {
		t.Fatal(tables, err)
	}
	for _, table := range tables {
		erased := slices.ContainsFunc(erasures, func(p pass) bool {
			return slices.ContainsFunc(p.changes, regexp.MustCompile(`^(DELETE FROM|UPDATE) `+table+` `).MatchString)
		})
		if !erased && elsewhere[table] == "" {
			t.Errorf("erasure does not account for the table %s: add a statement to erasures, or say in elsewhere why none is needed", table)
		}
		personal := erased || strings.HasPrefix(elsewhere[table], "Erase") || elsewhere[table] == "Unlink"
		exported := slices.ContainsFunc(exports, func(e struct{ name, query string }) bool {
			return regexp.MustCompile(`(FROM|JOIN) ` + table + `\b`).MatchString(e.query)
		})
		if personal && !exported && unexported[table] == "" {
			t.Errorf("no export holds the table %s", table)
		}
	}
	for table := range elsewhere {
		if !slices.Contains(tables, table) {
			t.Errorf("there is no table %s", table)
		}
	}
}

// Rows that are stored out of order move between pages, which leaves copies that secure_delete does not reach.
func TestScrubLeavesNoCopyOfADeletedRow(t *testing.T) {
	dir := t.TempDir()
	s, random := openFile(t, dir), rand.New(rand.NewPCG(1, 2))
	write(t, s, func(tx *Tx) (err error) {
		for i := 0; i < 6000 && err == nil; i++ {
			err = tx.SetNotes("test", map[string]string{fmt.Sprint(random.Uint64()): []string{"zqmarkerqz", "kept"}[min(i%4, 1)] + strings.Repeat(".", random.IntN(300))})
		}
		return err
	})
	write(t, s, func(tx *Tx) error { return tx.exec(`DELETE FROM notes WHERE instr(value, 'zq')`) })
	copies := func() (n int) {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			n += bytes.Count(content, []byte("zqmarkerqz"))
		}
		return n
	}
	if err := s.writer.db.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error; err != nil || copies() == 0 {
		t.Fatalf("there is no copy to scrub: %v", err)
	}
	t.Logf("%d copies outlast secure_delete", copies())
	if err := s.Scrub(); err != nil || copies() > 0 {
		t.Errorf("%d copies are left: %v", copies(), err)
	}
	if notes, err := s.Notes("test", ""); len(notes) != 4500 {
		t.Errorf("%d rows are left: %v", len(notes), err)
	}
}
