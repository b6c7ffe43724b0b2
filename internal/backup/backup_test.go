//go:build unix

package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/clawgate/clawgate/store"
)

const chat = "workspaces/main/telegram-1"

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// folderWith returns a new folder with some files, given as pairs of name and content.
func folderWith(t testing.TB, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, file[0])
		check(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o600))
	}
	return dir
}

func withDatabase(t testing.TB, dir string) string {
	t.Helper()
	s, err := store.Open(dir, slog.New(slog.DiscardHandler))
	check(t, err)
	check(t, s.Close())
	return dir
}

// tree describes each file and link in a folder, but for the lock.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if target, notLink := os.Readlink(path); notLink == nil {
			found[name] = "-> " + target
		} else if err == nil && info.Mode().IsRegular() && name != "clawgate.lock" {
			content, err := os.ReadFile(path)
			found[name] = fmt.Sprintf("%o %s", info.Mode().Perm(), content)
			return err
		}
		return err
	}))
	return found
}

func create(t testing.TB, dir string) (string, Report) {
	t.Helper()
	to := filepath.Join(t.TempDir(), "backup.zip")
	report, err := Create(t.Context(), dir, to, false)
	check(t, err)
	return to, report
}

func TestFilesComeBackAndLinksAreNotFollowed(t *testing.T) {
	outside := folderWith(t, "secret", "not the gateway's")
	dir := folderWith(t, "config.json", "{}", "run/control.key", "k", "cache/engine", "e", "service.env", "KEY=1",
		chat+"/run.sh", "echo", chat+"/\xb1\xa8\xb8\xe6 a\\b\n.txt", "a name in GBK", chat+"/"+strings.Repeat("d/", maxDepth+1)+"deep", "x")
	in := func(name string) string { return filepath.Join(dir, chat, name) }
	check(t, os.Chmod(in("run.sh"), 0o700), os.Symlink(outside, in("folder")), os.Symlink(outside+"/secret", in("file")),
		os.Symlink(in("run.sh"), in("own")), os.Symlink("loop", in("loop")), syscall.Mkfifo(in("pipe"), 0o600),
		os.Symlink(outside, filepath.Join(dir, "workspaces/main/telegram-2")),
		os.Symlink(folderWith(t, "a/SKILL.md", "on another disk"), filepath.Join(dir, "skills")))

	archive, report := create(t, dir)
	if info, err := os.Stat(archive); err != nil || info.Mode().Perm() != 0o600 || info.Size() != report.Size || len(tree(t, filepath.Dir(archive))) != 1 {
		t.Errorf("the archive is %v (%v), beside %q", info, err, slices.Collect(maps.Keys(tree(t, filepath.Dir(archive)))))
	}
	if left := fmt.Sprint(report.LeftOut); len(report.LeftOut) != 3 || !strings.Contains(left, "/pipe it is a pipe") ||
		!strings.Contains(left, "too deeply") || !strings.Contains(left, "telegram-2 it is kept as a link") {
		t.Errorf("left out: %s", left)
	}
	moved := folderWith(t)
	_, err := Restore(t.Context(), archive, moved, false)
	check(t, err)
	want := map[string]string{
		"config.json": "600 {}", "skills/a/SKILL.md": "600 on another disk", "workspaces/main/telegram-2": "-> " + outside,
		chat + "/run.sh": "700 echo", chat + "/\xb1\xa8\xb8\xe6 a\\b\n.txt": "600 a name in GBK", chat + "/loop": "-> loop",
		chat + "/folder": "-> " + outside, chat + "/file": "-> " + outside + "/secret", chat + "/own": "-> " + filepath.Join(moved, chat, "run.sh"),
	}
	if got := tree(t, moved); !maps.Equal(got, want) {
		t.Errorf("restored %q\nwant %q", got, want)
	}
}

func TestAWorkspaceThatChangesUnderTheBackupLeadsItNowhere(t *testing.T) {
	outside := folderWith(t, "note", "outside")
	dir := folderWith(t, "workspaces/main/telegram-2/note", "another's", chat+"/note", "own")
	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	busy.Go(func() {
		name := filepath.Join(dir, chat, "changing")
		for ctx.Err() == nil {
			for _, become := range []func() error{
				func() error { return os.Mkdir(name, 0o700) }, func() error { return os.Symlink("../telegram-2", name) },
				func() error { return os.WriteFile(name, nil, 0o600) }, func() error { return os.Symlink(outside+"/note", name) },
				func() error { return os.Mkdir(name, 0o700) }, func() error { return syscall.Mkfifo(name, 0o600) },
			} {
				if err := errors.Join(become(), os.Remove(name)); err != nil {
					t.Error(err)
				}
			}
		}
	})
	for range 300 {
		p := newPacker(ctx, new(bytes.Buffer))
		check(t, p.addPlace("workspaces", filepath.Join(dir, "workspaces")), p.zip.Close())
		for _, entry := range p.entries {
			if strings.HasSuffix(entry.Name, "changing/note") || strings.HasSuffix(entry.Name, "changing") && entry.Mode().IsRegular() && entry.UncompressedSize64 > 0 {
				t.Fatalf("it followed a link to %s", entry.Name)
			}
		}
	}
}

func TestABackupReplacesNothingAndLiesInNoWorkspace(t *testing.T) {
	dir := folderWith(t, chat+"/note", "x", "old.zip", "precious")
	before := tree(t, dir)
	for to, want := range map[string]string{"old.zip": "exists", chat + "/new.zip": "everyone's data", "nowhere/new.zip": "there is no folder"} {
		if _, err := Create(t.Context(), dir, filepath.Join(dir, to), false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", to, err)
		}
	}
	interrupted, stop := context.WithCancel(t.Context())
	stop()
	if _, err := Create(interrupted, dir, filepath.Join(dir, "new.zip"), false); !errors.Is(err, context.Canceled) || !maps.Equal(tree(t, dir), before) {
		t.Errorf("%v, leaving %q", err, tree(t, dir))
	}
	if _, err := Create(t.Context(), folderWith(t), filepath.Join(dir, "new.zip"), false); err == nil {
		t.Error("an empty folder was backed up")
	}
}

// forge returns a sound archive of pairs of name and content. A content that begins with "-> " makes a link.
func forge(t *testing.T, version int, entries ...string) []byte {
	var file bytes.Buffer
	p := newPacker(t.Context(), &file)
	for entry := range slices.Chunk(entries, 2) {
		header := &zip.FileHeader{Name: entry[0]}
		content, link := strings.CutPrefix(entry[1], "-> ")
		switch header.SetMode(0o600); {
		case link:
			header.SetMode(fs.ModeSymlink)
		case strings.HasSuffix(entry[0], "/"):
			header.SetMode(fs.ModeDir)
		}
		w, err := p.zip.CreateHeader(header)
		check(t, err)
		_, err = w.Write([]byte(content))
		check(t, err)
		p.entries = append(p.entries, header)
	}
	check(t, p.finish(manifest{Format: version}))
	return file.Bytes()
}

func TestBadArchivesAreRefusedAndChangeNothing(t *testing.T) {
	around := folderWith(t, "data/config.json", "{}", "data/"+chat+"/note", "precious", "beside/note", "untouched")
	archive, _ := create(t, withDatabase(t, folderWith(t, chat+"/other", "new")))
	good, err := os.ReadFile(archive)
	check(t, err)
	before := tree(t, around)
	for name, bad := range map[string][]byte{
		"empty":          nil,
		"cut short":      good[:len(good)-30],
		"a changed name": bytes.ReplaceAll(good, []byte("/other"), []byte("/0ther")),
		"a later format": forge(t, format+1),
		"upwards":        forge(t, format, "spool/", "", "spool/../../beside/note", "x"),
		"absolute":       forge(t, format, around+"/beside/note", "x"),
		"through a link": forge(t, format, "spool/", "", "spool/out", "-> "+around+"/beside", "spool/out/note", "x"),
		"a linked top":   forge(t, format, store.FileName, "-> "+around+"/beside/note"),
		"unknown":        forge(t, format, "service.env", "x"),
		"twice":          forge(t, format, "config.json", "1", "config.json", "2"),
		"no database":    forge(t, format, store.FileName, "some text"),
		"an empty one":   forge(t, format, store.FileName, ""),
	} {
		check(t, os.WriteFile(archive, bad, 0o600))
		_, err := Restore(t.Context(), archive, filepath.Join(around, "data"), false)
		after := tree(t, around)
		delete(after, "data/clawgate.lock")
		if err == nil || !maps.Equal(after, before) {
			t.Fatalf("%s: %v, leaving %q", name, err, after)
		}
	}
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	dir := folderWith(t, "config.json", "{}", chat+"/note", strings.Repeat("some words ", 50))
	archive, _ := create(t, dir)
	good, err := os.ReadFile(archive)
	check(t, err)
	random, refused := rand.New(rand.NewPCG(8, 8)), 0
	for range 60 {
		bad, at, into := slices.Clone(good), random.IntN(len(good)), folderWith(t)
		bad[at] ^= 1 << random.IntN(8)
		check(t, os.WriteFile(archive, bad, 0o600))
		want := tree(t, dir)
		if _, err := Restore(t.Context(), archive, into, false); err != nil {
			want, refused = nil, refused+1
		}
		if got := tree(t, into); !maps.Equal(got, want) {
			t.Fatalf("with byte %d changed it restored %q", at, got)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestRestoreSetsAsideWhatItReplaces(t *testing.T) {
	archive, _ := create(t, withDatabase(t, folderWith(t, chat+"/note", "then")))
	dir := withDatabase(t, folderWith(t, chat+"/note", "now", "skills/a/SKILL.md", "later", "service.env", "KEY=1"))
	before := tree(t, dir)
	done, err := Restore(t.Context(), archive, dir, false)
	check(t, err)
	after := tree(t, dir)
	delete(before, "service.env")
	if !maps.Equal(tree(t, done.Aside), before) || after[chat+"/note"] != "600 then" || after["skills/a/SKILL.md"] != "" || after["service.env"] == "" {
		t.Errorf("the data directory holds %q", slices.Sorted(maps.Keys(after)))
	}

	// A copy of the database, as an upgrade leaves, replaces nothing else.
	done, err = Restore(t.Context(), filepath.Join(done.Aside, store.FileName), dir, false)
	check(t, err)
	if aside := tree(t, done.Aside); len(aside) != 1 || tree(t, dir)[chat+"/note"] != "600 then" {
		t.Errorf("it set aside %q", slices.Sorted(maps.Keys(aside)))
	}
}

func TestRestoreGoesByContentAndEndsSessionsAndCodes(t *testing.T) {
	dir := folderWith(t, chat+"/note", "then")
	inStore := func(change func(*store.Tx) error) {
		s, err := store.Open(dir, slog.New(slog.DiscardHandler))
		check(t, err)
		check(t, s.Write(change), s.Close())
	}
	inStore(func(tx *store.Tx) error {
		const far = 1 << 60
		return errors.Join(tx.SetAccount(store.Account{Name: "ann"}), tx.AddSession("session", far), tx.AddPairingCode("CODE", far, 5))
	})
	archive, copied := filepath.Join(t.TempDir(), "monday.db"), filepath.Join(t.TempDir(), "clawgate.bak")
	_, err := Create(t.Context(), dir, archive, false)
	check(t, err, store.Snapshot(dir, copied))
	for _, from := range []string{archive, copied} {
		_, err := Restore(t.Context(), from, dir, false)
		check(t, err)
		inStore(func(tx *store.Tx) error {
			user, err := tx.SessionUser("session")
			paired, pairErr := tx.TakePairingCode("CODE")
			account, accountErr := tx.Account()
			if user != "" || paired || account == nil || tree(t, dir)[chat+"/note"] != "600 then" {
				t.Errorf("after %s: the session is %q's, the code counts: %v, and the account is %v", from, user, paired, account)
			}
			return errors.Join(err, pairErr, accountErr)
		})
	}
}

func TestNoGatewayStartsOnARestoreThatWasCutOff(t *testing.T) {
	archive, _ := create(t, withDatabase(t, folderWith(t)))
	dir := folderWith(t, store.UnfinishedRestore, "restore again", stagingName+"/config.json", "left behind")
	if _, err := store.Open(dir, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "restore again") {
		t.Fatal(err)
	}
	_, err := Restore(t.Context(), archive, dir, false)
	check(t, err)
	if left := tree(t, withDatabase(t, dir)); len(left) != 1 {
		t.Errorf("it holds %q", slices.Sorted(maps.Keys(left)))
	}
}

func TestRestoreRefusesWhileANodeRunsElsewhere(t *testing.T) {
	archive, _ := create(t, folderWith(t, "config.json", "{}"))
	dir := folderWith(t, "run/other/node.lock", "")
	lock := flock.New(filepath.Join(dir, "run/other/node.lock"))
	check(t, lock.Lock())
	if _, err := Restore(t.Context(), archive, dir, false); !errors.Is(err, store.ErrInUse) {
		t.Error(err)
	}
	check(t, lock.Close())
	_, err := Restore(t.Context(), archive, dir, false)
	check(t, err)
}

func TestABackupAccountsForAllThatTheManualPutsInADataDirectory(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	check(t, err)
	_, table, _ := strings.Cut(string(manual), "## The data directory")
	leftOut := []string{store.FileName, "-wal", "-shm", "cache", store.BackupFolder, "service.env", "run", "clawgate.lock"}
	var listed []string
	for _, cell := range regexp.MustCompile(`(?m)^\|[^|]+`).FindAllString(table, -1) {
		for _, name := range regexp.MustCompile("`([^`/]+)[^`]*`").FindAllStringSubmatch(cell, -1) {
			listed = append(listed, name[1])
		}
	}
	listed = slices.Compact(slices.Sorted(slices.Values(listed)))
	if known := slices.Sorted(slices.Values(slices.Concat(contents, leftOut))); !slices.Equal(listed, known) {
		t.Errorf("the manual lists %q\nand a backup knows %q", listed, known)
	}
}

func TestASwapThatFailsIsUndone(t *testing.T) {
	dir, staging := folderWith(t, "config.json", "old"), folderWith(t, "config.json", "new", "spool", "a file")
	before := tree(t, dir)
	if _, err := swap(staging, dir, []string{"config.json", "spool/below a file"}); err == nil || !maps.Equal(tree(t, dir), before) {
		t.Errorf("%v, leaving %q", err, tree(t, dir))
	}
}
