//go:build unix

package bus

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/clawgate/clawgate/store"
)

func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &used); err != nil {
		b.Fatal(err)
	}
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// A wakeClock is a port that notes when each reminder is on disk.
type wakeClock struct {
	silentPort
	woken chan time.Time
}

func (w wakeClock) Wake(ChatID, string) { w.woken <- time.Now() }

// BenchmarkWaitingJobs keeps 10,000 jobs. It reports the CPU that the process uses
// while none is due, and how late those fire that are due 10 ms apart, or together.
func BenchmarkWaitingJobs(b *testing.B) {
	const jobs, idle = 10_000, 3 * time.Second
	for _, c := range []struct {
		name  string
		due   int
		apart time.Duration
	}{{"apart", 500, 10 * time.Millisecond}, {"together", jobs, 0}} {
		b.Run(c.name, func(b *testing.B) {
			bus, port := New(openStore(b), Config{Members: openToAll, MaxRunning: 8}, quiet), wakeClock{woken: make(chan time.Time, jobs)}
			bus.Attach("test", port)
			var soon []*store.Job
			err := bus.store.Write(func(tx *store.Tx) error {
				for i := range jobs {
					chat, err := tx.EnsureChat("test", strconv.Itoa(i), true)
					if err != nil {
						return err
					}
					job := &store.Job{Chat: *chat, Creator: PersonID(fmt.Sprint("test:", i)), Message: "Stretch", Reminder: true, Cron: "0 0 1 1 *", Zone: "Europe/Berlin", State: store.JobActive, NextAt: tx.Now.Add(time.Hour)}
					if err := tx.AddJob(job); err != nil {
						return err
					}
					soon = append(soon, job)
				}
				return nil
			})
			if err != nil {
				b.Fatal(err)
			}
			defer serve(b, bus)()
			debug.FreeOSMemory()
			time.Sleep(time.Second)
			before := cpuTime(b)
			time.Sleep(idle)
			b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/idle.Seconds(), "idle-cpu-µs/s")

			err = bus.store.Write(func(tx *store.Tx) (err error) {
				for i, job := range soon[:c.due] {
					job.NextAt = tx.Now.Add(2*time.Second + time.Duration(i)*c.apart)
					err = errors.Join(err, tx.SaveJob(job))
				}
				return err
			})
			if err != nil {
				b.Fatal(err)
			}
			bus.rearm.Ring()
			var late []float64
			for _, job := range soon[:c.due] {
				late = append(late, (<-port.woken).Sub(job.NextAt.Time()).Seconds()*1000)
			}
			slices.Sort(late)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(late[len(late)/2], "median-ms")
			b.ReportMetric(late[len(late)*99/100], "p99-ms")
			b.ReportMetric(late[len(late)-1], "worst-ms")
		})
	}
}
