package memory

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

func newMemory(t testing.TB, models map[string]llm.Config) *Memory {
	log := slog.New(slog.DiscardHandler)
	s := storetest.Open(t, t.TempDir(), log)
	return New(s, Config{Models: models, Agents: func(name string) (store.Agent, bool) { return store.Agent{Name: name}, true }}, log)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type question struct {
	words  string
	answer store.EntryID
	groups []string
}

// loadQuestions stores the entries of the set, its near misses and some routine notes.
func loadQuestions(b *testing.B, add func(content string) store.EntryID) (questions []question) {
	set, err := os.ReadFile("testdata/recall.txt")
	check(b, err)
	for line := range strings.Lines(string(set)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSpace(line), " | ")
		answer, half := add(fields[0]), []string{"tuning", "held out"}[len(questions)/2%2]
		paraphrase, crosses := strings.CutPrefix(fields[2], "~")
		for i, words := range []string{fields[1], paraphrase} {
			kind, language := []string{"own words", "paraphrase"}[i], "English"
			if i == 1 && crosses {
				kind = "other language"
			}
			if strings.HasSuffix(words, "？") {
				language = "Chinese"
			}
			questions = append(questions, question{words, answer, []string{"all", half, language, kind}})
		}
		for _, miss := range fields[3:] {
			add(miss)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[random.IntN(len(all))]
	}
	for range 320 {
		add(fmt.Sprintf("On %d %s the user %s %s with %s.", 1+random.IntN(28), pick("January|March|May|June|September|November"),
			pick("discussed|reviewed|postponed|finished|planned"), pick("the budget|the release notes|a customer complaint|the hiring plan|the school trip|a supplier's offer|the database upgrade|the holiday rota"),
			pick("Tom|Priya|Helen|Clara|the sales team|the support team")))
		add(fmt.Sprintf("%d月%d日用户和%s%s了%s。", 1+random.IntN(12), 1+random.IntN(28), pick("老周|王总|刘芳|林悦|陈默|销售部"),
			pick("讨论|检查|推迟|完成|安排"), pick("季度预算|招聘计划|客户投诉|系统升级|家长会的事|供应商的报价|出差行程|项目验收")))
	}
	return questions
}

// BenchmarkRecall measures how often a question's entry is among the first five of 1,003, with the real
// model behind CLAWGATE_TEST_EMBEDDING_URL, which CLAWGATE_TEST_EMBEDDING_MODEL names.
func BenchmarkRecall(b *testing.B) {
	model := llm.Config{BaseURL: os.Getenv("CLAWGATE_TEST_EMBEDDING_URL"), Model: os.Getenv("CLAWGATE_TEST_EMBEDDING_MODEL")}
	if model.Validate() != nil {
		b.Skip("set CLAWGATE_TEST_EMBEDDING_URL and CLAWGATE_TEST_EMBEDDING_MODEL")
	}
	m, scope := newMemory(b, map[string]llm.Config{DefaultEmbedding: model}), store.ConsoleScope("main", store.AgentHolder, "test:1")
	questions := loadQuestions(b, func(content string) store.EntryID {
		entry, err := m.Add(scope, Note{Content: content})
		check(b, err)
		return entry.ID
	})
	e := batch{embedder: m.embedderOf("main")}
	for m.lacksVectors(scope) {
		texts, _ := m.store.Unembedded(scope, e.space(), llm.MaxEmbedded)
		vectors, err := e.embedAll(b.Context(), texts)
		check(b, err)
		check(b, m.store.Write(func(tx *store.Tx) error { return tx.SaveVectors(scope, e.space(), texts, vectors) }))
	}

	asked, found := map[string]float64{}, map[string]*[3]float64{}
	for _, q := range questions {
		vectors, err := e.embed(b.Context(), q.words)
		check(b, err)
		for _, group := range q.groups {
			if asked[group]++; found[group] == nil {
				found[group] = new([3]float64)
			}
		}
		for way, query := range []store.Query{{Words: q.words}, {Vector: vectors[0]}, {Words: q.words, Vector: vectors[0]}} {
			query.Collection, query.Model, query.Limit = store.Memories, e.Origin(), 5
			hits, err := m.store.Search(scope, query)
			check(b, err)
			for _, hit := range hits {
				for _, group := range q.groups {
					if hit.ID == q.answer {
						found[group][way]++
					}
				}
			}
		}
	}
	for _, group := range []string{"tuning", "held out", "all", "English", "Chinese", "own words", "paraphrase", "other language"} {
		n, f := asked[group], found[group]
		b.Logf("%-14s %3.0f questions: keywords %.3f, vectors %.3f, hybrid %.3f", group, n, f[0]/n, f[1]/n, f[2]/n)
	}
	if f := found["all"]; f[2] < max(f[0], f[1], 0.9*asked["all"]) {
		b.Error("hybrid search must be no worse than either, and at least 0.9")
	}
}
