package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/backup"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
)

// maxOmissionsShown keeps one folder of sockets from hiding the result.
const maxOmissionsShown = 20

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE | FOLDER]",
		Short: "Put the settings, history and files into one archive",
		Long: "Put the settings, history and files into one archive. The gateway can go on running.\n\n" +
			"In a folder, by default the current one, the archive is named after the time.\n" +
			"It holds everyone's conversations and the keys in config.json, and is not encrypted.",
		Args: cobra.MaximumNArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			to := cmp.Or(cmd.Flags().Arg(0), ".")
			if info, err := os.Stat(to); err == nil && info.IsDir() {
				to = filepath.Join(to, backup.Name())
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM) // so that no draft is left
			defer stop()
			report, err := backup.Create(ctx, dir, to, usesPostgres(dir))
			if err != nil {
				return err
			}
			for i, left := range report.LeftOut {
				if i == maxOmissionsShown {
					fmt.Fprintf(os.Stderr, "And %d more.\n", len(report.LeftOut)-i)
					break
				}
				fmt.Fprintf(os.Stderr, "Left out %q: %s.\n", left.Path, left.Why)
			}
			if usesPostgres(dir) {
				fmt.Fprintln(os.Stderr, "The database is in PostgreSQL, and is not in this archive: back it up with pg_dump.")
			}
			fmt.Printf("Wrote %s: %s, %s.\n", to, english.Plural(report.Files, "file", ""), humanize.IBytes(uint64(report.Size)))
			return nil
		}),
	}
}

// usesPostgres needs none of the file's variables. A broken file is no reason to go without a backup.
func usesPostgres(dir string) bool {
	database, _ := config.DatabaseOf(dir)
	return database.URL != ""
}

func restoreCommand() *cobra.Command {
	var resume bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make the data directory what a backup holds",
		Long: "Make the data directory what a backup holds. The gateway must be stopped.\n\n" +
			"FILE is from `clawgate backup`, or is a copy of the database that an upgrade left in backups/.\n" +
			"What it replaces is moved to backups/. Work that was under way may have been done since the\n" +
			"backup, so it is not taken up again, and its chats are told.",
		Args: cobra.ExactArgs(1),
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			done, err := backup.Restore(ctx, cmd.Flags().Arg(0), dir, resume)
			if errors.Is(err, store.ErrInUse) {
				return fmt.Errorf("a gateway is using %s, so nothing has been changed: stop it, and restore again", dir)
			}
			if err == nil {
				describeRestore(dir, done, resume)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&resume, "resume", false, "the gateway has not run since the backup, as in a move: go on with its work")
	return cmd
}

const unknownWithdrawals = `
What was withdrawn or erased since the backup could not be read here, so it is back.
Before you start the gateway, check:
  API tokens that were revoked         clawgate token list
  people removed or demoted            clawgate people list
  the console's password, if changed   clawgate console reset
  keys, cameras and policies           config.json and policies/
Anyone who has sent /erase or /unlink since must send it again.`

func describeRestore(dir string, done backup.Restored, resume bool) {
	fmt.Printf("Restored %s to %s.\n", dir, done.Taken.Local().Format(time.DateTime))
	if done.Aside != "" {
		fmt.Printf("What it replaced is in %s. Delete that once all is well.\n", done.Aside)
	}
	for _, kept := range done.Kept {
		fmt.Printf("Carried over %s.\n", kept)
	}
	switch {
	case !done.Database && usesPostgres(dir):
		fmt.Println("The database is in PostgreSQL, and was not in the archive: restore it with pg_restore, and then run `clawgate db settle`.")
	case done.Database && !resume:
		fmt.Printf("Requests stopped: %d. Jobs skipped: %d. Messages still to send: %d. Questions and approvals open: %d.\n",
			done.Stopped, done.Skipped, done.Unsent, done.Pauses)
		if done.Known {
			fmt.Println("All else is as in the backup, including keys, policies, cameras and which channels are on.")
		} else {
			fmt.Println(unknownWithdrawals)
		}
	}
}
