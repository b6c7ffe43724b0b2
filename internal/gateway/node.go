package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

const (
	// volumeNotes is the notebook in which the database knows its data directory.
	volumeNotes = "volume"
	volumeFile  = ".volume"
	nodeLock    = "node.lock"
)

var errNoNodeHere = errors.New("with database.url set, the terminal needs a node on this machine: run `clawgate gateway` first")

// join makes a gateway a node, if it sees the same files as the others.
func (g *Gateway) join(ctx context.Context) (leave func(), _ error) {
	if err := store.CheckWhole(g.dir); err != nil {
		return nil, err
	}
	lock, err := lockNode(ctx, g.dir)
	if err != nil {
		return nil, err
	}
	if err = g.store.Write(g.claimVolume); err == nil {
		_, err = backoff.Retry(ctx, func() (none struct{}, _ error) { return none, g.seeOthers() }, // one may be just leaving
			backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(2*time.Second))
	}
	var leaveSeat func()
	if err == nil {
		leaveSeat, err = g.bus.Join()
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { leaveSeat(); lock.Close() }, nil
}

// lockNode takes this node's name, by a lock that every node on the same volume can see.
func lockNode(ctx context.Context, dir string) (*flock.Flock, error) {
	lock, err := await.Lock(ctx, filepath.Join(control.NodeFolder(dir, control.NodeName()), nodeLock), time.Second) // for a process that was just killed
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("a node named %s is running already: give this one another name in CLAWGATE_NODE", control.NodeName())
	}
	return lock, err
}

// claimVolume ties a database to the data directory of its first node, and holds later ones to that.
func (g *Gateway) claimVolume(tx *store.Tx) error {
	notes, err := tx.Notes(volumeNotes, "")
	if err != nil {
		return err
	}
	path := filepath.Join(roots(g.dir), volumeFile)
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch id := strings.TrimSpace(string(content)); {
	case notes["id"] == "":
		if err := g.checkMoved(tx); err != nil {
			return err
		}
		id = cmp.Or(id, rand.Text())
		return cmp.Or(atomicfile.Write(path, []byte(id+"\n")), tx.SetNotes(volumeNotes, map[string]string{"id": id, "path": g.dir}))
	case notes["id"] != id:
		return fmt.Errorf("%s is not the volume that this database's files are on: mount that at %s and set CLAWGATE_DATA_DIR to it. "+
			"If those files are lost for good, write %s into %s", g.dir, notes["path"], notes["id"], path)
	case notes["path"] != g.dir:
		return fmt.Errorf("this node has the shared volume at %s, and the others at %s, which is how conversations name their files: mount it there", g.dir, notes["path"])
	}
	return nil
}

// checkMoved keeps an installation from starting afresh because its history is still in SQLite.
func (g *Gateway) checkMoved(tx *store.Tx) error {
	here, err := store.Inspect(g.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	there, theirs := tx.Totals()
	if err = cmp.Or(err, theirs); err == nil && here.Chats > 0 && there.Chats == 0 {
		return fmt.Errorf("PostgreSQL is empty, and %s is not: copy it there with `clawgate db move`, or move that file away to start afresh", filepath.Join(g.dir, store.FileName))
	}
	return err
}

// seeOthers tells the shared volume from a copy of it, in which nobody holds the other nodes' locks.
func (g *Gateway) seeOthers() error {
	nodes, err := g.store.Nodes()
	for _, node := range nodes {
		if node.Name == control.NodeName() { // the server has yet to miss this node's last process
			continue
		}
		lock := flock.New(filepath.Join(control.NodeFolder(g.dir, node.Name), nodeLock), flock.SetFlag(os.O_RDWR))
		free, err := lock.TryLock()
		lock.Close()
		if free || errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is not the volume that the node %s is using, or its file locks are not shared: mount that volume there, with locking on", g.dir, node.Name)
		}
		if err != nil {
			return err
		}
	}
	return err
}
