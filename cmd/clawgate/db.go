package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/backup"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
)

const databaseVariable = "CLAWGATE_DATABASE_URL"

func dbCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "db",
		Short: "Move the database to PostgreSQL, or settle one that is restored there",
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "move [URL]",
		Short: "Copy a stopped installation's SQLite database into an empty PostgreSQL database",
		Long: "Copy a stopped installation's SQLite database into an empty PostgreSQL database, and compare every table.\n" +
			"Either all of it arrives or nothing does. It then sets database.url, and shelves the SQLite file in backups/.\n\n" +
			"The URL is postgres://USER:PASSWORD@HOST:5432/NAME. To keep its password out of the list of\n" +
			"processes and the shell's history, leave it out and set " + databaseVariable + ".",
		Args: cobra.MaximumNArgs(1),
		RunE: inDataDir(moveDatabase),
	}, &cobra.Command{
		Use:   "settle",
		Short: "After pg_restore, keep the work that was open in the dump from being done twice",
		Long: "After pg_restore and before any node starts, keep the work that was open in the dump from being done twice.\n\n" +
			"It may have been done since, so it is not taken up again, and its chats are told.\n" +
			"Leave this out if no node has run since the dump, as in a move to another server.",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			done, err := backup.SettlePostgres(cmd.Context(), dir)
			if err == nil {
				describeRestore(dir, done, false)
			}
			return err
		}),
	})
	return cmd
}

func moveDatabase(cmd *cobra.Command, dir string) error {
	url := cmp.Or(cmd.Flags().Arg(0), os.Getenv(databaseVariable))
	if url == "" {
		return errors.New("name the PostgreSQL database: give its URL, or set " + databaseVariable)
	}
	file := filepath.Join(dir, store.FileName)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s to move: a new installation only needs database.url in its settings", file)
	}
	settings, err := config.Read(dir)
	if err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	var total int64
	err = store.Move(cmd.Context(), dir, url, func(table string, rows int64) {
		if total += rows; rows > 0 {
			fmt.Printf("%-20s %10d\n", table, rows)
		}
	})
	if errors.Is(err, store.ErrInDoubt) {
		return fmt.Errorf("%w. If it has, set database.url and delete %s", err, file)
	} else if err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	fmt.Printf("\nMoved %d rows, and found every table equal to its copy.\n", total)
	if present, _ := config.DatabaseOf(dir); present.URL != url {
		settings.Database.URL = cmp.Or(cmd.Flags().Arg(0), "${"+databaseVariable+"}")
		if err := config.Write(dir, settings); err != nil {
			return fmt.Errorf("set database.url yourself, and delete %s: %w", file, err)
		}
		if fmt.Println("database.url is now set."); cmd.Flags().Arg(0) == "" {
			fmt.Printf("It names %s, which the gateway and every command will need.\n", databaseVariable)
		}
	}
	shelved, err := store.Shelve(dir)
	if err != nil {
		return fmt.Errorf("delete %s yourself: %w", file, err)
	}
	fmt.Printf(`The workspaces stay in %s, which all nodes must share.
The SQLite file is now %s. No erasure reaches it, so it is deleted after 30 days.
`, dir, shelved)
	return nil
}
