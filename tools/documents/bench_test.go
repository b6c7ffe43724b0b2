//go:build linux

package documents

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

// measure times a call that must give the text want. The peak is that of the largest
// worker so far, so run one benchmark at a time.
func (b bench) measure(tool string, with args, want string) {
	timer := b.t.(*testing.B)
	run := func() {
		if result := b.Run(tool, with); result.Failed || !strings.Contains(result.Text+result.Whole, want) {
			timer.Fatalf("got %.300q", result.Text)
		}
	}
	run()
	for timer.Loop() {
		run()
	}
	var usage syscall.Rusage
	check(timer, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	timer.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
}

func BenchmarkPDFOf300Pages(b *testing.B) {
	words, random := strings.Fields("the harbour merchant ships tea across seven stormy oceans every autumn"), rand.New(rand.NewPCG(1, 1))
	pages := make([]string, 300)
	for i := range pages {
		for range 50 {
			pages[i] += "("
			for range 14 {
				pages[i] += words[random.IntN(len(words))] + " "
			}
			pages[i] += ") ' "
		}
	}
	for name, programs := range engines {
		b.Run(name, func(b *testing.B) {
			bench := newBench(b)
			bench.only(programs...)
			bench.Write("long.pdf", pdfOf(pages...))
			bench.measure("read_pdf", args{"path": "long.pdf"}, "[Page 300]\n")
		})
	}
}

// orders writes 100,000 rows of 5 columns as a source, and returns the call that makes a sheet of them.
func (b bench) orders() args {
	var lines strings.Builder
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 100_000 {
		day := time.Date(2020, 1, 1+random.IntN(2000), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		fmt.Fprintf(&lines, `{"id": %d, "customer": "客户 %x", "day": %q, "amount": %.2f, "note": "Order number %[1]d"}`+"\n",
			i+1, random.Uint32(), day, random.Float64()*1e4)
	}
	b.Write("orders.jsonl", lines.String())
	return args{"path": "orders.xlsx", "source": "orders.jsonl"}
}

func BenchmarkWriteSheetOf100000Rows(b *testing.B) {
	bench := newBench(b)
	bench.measure("write_excel", bench.orders(), "Wrote 100001 rows")
}

func BenchmarkReadSheetOf100000Rows(b *testing.B) {
	bench := newBench(b)
	bench.Text("write_excel", bench.orders())
	bench.measure("read_excel", args{"path": "orders.xlsx"}, "\tOrder number 100000")
}
