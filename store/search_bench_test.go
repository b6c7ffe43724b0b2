package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A prose makes up text whose words follow Zipf's law: the commonest is in most sentences.
// No word is a stop word, so a search has to read the postings of even that one.
type prose struct {
	*rand.Rand
	words, characters *rand.Zipf
}

func newProse() prose {
	random := rand.New(rand.NewPCG(1, 2))
	return prose{random, rand.NewZipf(random, 1.07, 1.5, 50_000), rand.NewZipf(random, 1.1, 6, 4000)}
}

func (p prose) sentence(words int, chinese bool) string {
	var s strings.Builder
	for range words {
		if chinese {
			fmt.Fprintf(&s, "%c%c", 0x7000+p.characters.Uint64(), 0x7000+p.characters.Uint64())
		} else {
			s.WriteString(strings.Map(func(r rune) rune { return rune("bacedifolu"[r-'0']) }, fmt.Sprint(10*p.words.Uint64())) + "x ")
		}
	}
	return s.String()
}

// BenchmarkSearch searches a scope of 10,000 memories, among 100,000 in ten scopes. Each has
// about 20 words, in English or Chinese, and two relations, so the scope has 20,000 vectors.
func BenchmarkSearch(b *testing.B) {
	s, p := open(b, b.TempDir()), newProse()
	for batch := range 1000 {
		write(b, s, func(tx *Tx) (err error) {
			for i := 0; i < 100 && err == nil; i++ {
				chinese := i%2 == 0
				relations := []Relation{{p.sentence(1, chinese), p.sentence(3, chinese)}, {p.sentence(1, chinese), p.sentence(3, chinese)}}
				err = tx.AddEntry(scopeOf(PersonID(fmt.Sprint("t:", batch%10))), &Entry{Type: Fact, Content: p.sentence(10+p.IntN(20), chinese), Relations: relations})
			}
			return err
		})
	}
	for _, dimensions := range []int{0, 384, 1024} {
		if dimensions > 0 { // a search reads no other scope's vectors
			embedAll(b, s, scopeOf("t:3"), Space{"m", dimensions}, func(Text) []float32 { return randomVector(p.Rand, dimensions) })
		}
		for _, language := range []string{"english", "chinese"} {
			b.Run(fmt.Sprintf("%s/dimensions=%d", language, dimensions), func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					q := Query{Words: p.sentence(3+p.IntN(6), language == "chinese"), Model: "m", Vector: randomVector(p.Rand, dimensions)}
					started := time.Now()
					if search(b, s, scopeOf("t:3"), q) == nil && dimensions > 0 {
						b.Fatal("nothing was found")
					}
					times = append(times, time.Since(started))
				}
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
				b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
			})
		}
	}
}

// BenchmarkReplaceDocument times the commit that replaces a document of about a million characters.
func BenchmarkReplaceDocument(b *testing.B) {
	for language, count := range map[string]int{"english": 1200, "chinese": 3300} {
		b.Run(language, func(b *testing.B) {
			s, p := open(b, b.TempDir()), newProse()
			passages := make([]Passage, count)
			for i := range passages {
				passages[i].Body = p.sentence(150, language == "chinese")
			}
			add := func(tx *Tx) error {
				_, _, err := tx.AddDocument(scopeOf("t:1"), "book", passages)
				return err
			}
			write(b, s, add)
			for b.Loop() {
				write(b, s, add)
			}
		})
	}
}
