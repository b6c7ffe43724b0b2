package console_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

const (
	markup        = `</textarea><img src=x onerror="boom()">`
	escapedMarkup = `&lt;/textarea&gt;&lt;img src=x`
)

// wantWithout is Want for a page that holds none of the parts, and no markup of a person's.
func wantWithout(t *testing.T, r consoletest.Response, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "<img src=x") {
		if r.Status != http.StatusOK || strings.Contains(r.Body, part) {
			t.Errorf("the status is %d, or %q is in %.6000s", r.Status, part, r.Body)
		}
	}
}

// seedChat stores a conversation in a chat of Telegram's.
func seedChat(tx *store.Tx, address string, direct bool) (*store.Conversation, error) {
	chat, err := tx.EnsureChat("telegram", address, direct)
	if err != nil {
		return nil, err
	}
	c := &store.Conversation{Chat: *chat}
	return c, tx.AddConversation(c)
}

func withGroup(g *consoletest.Gateway) {
	g.Seed(func(tx *store.Tx) error {
		_, err := seedChat(tx, "-100", false)
		return err
	})
}

func TestMemoriesAreKeptVerbatimAndInTheirScope(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, withGroup)
	const own = "?scope=person:telegram:1"
	g.Want(g.Post("/memory/save"+own, "type", "rule", "content", "Answer  in verse "+markup, "tags", "style， tone"), 204)
	g.Want(g.Post("/memory/save?scope=chat:1", "content", "The standup is at nine"), 204)
	g.Want(g.Get("/memory"+own), 200, "Answer  in verse "+escapedMarkup, "#tone", "telegram:-100")
	wantWithout(t, g.Want(g.Get("/memory/edit"+own+"&id=1"), 200, escapedMarkup, "style, tone"))
	wantWithout(t, g.Want(g.Get("/memory"+own+"&q=verse+standup"), 200, "in verse"), "at nine")
	wantWithout(t, g.Get("/memory"), "in verse", "at nine")
	wantWithout(t, g.Get("/memory"+own+"&agent=coder"), "in verse")
	wantWithout(t, g.Want(g.Get("/memory/scopes?who=-10"), 200, "telegram:-100"), "telegram:1<")
	g.Want(g.Get("/knowledge/scopes?who=telegram:-100"), 200, "scope=chat%3a1")
	if len(g.Model.Requests()) != 0 {
		t.Error("a model saw a memory that was typed")
	}

	seat := g.Telegram.Direct(telegram.User{ID: 1, Name: "Owner"})
	seat.Say("Hi")
	awaitInChat(t, g, seat, "Hello.")
	if prompt := fmt.Sprint(g.Model.Requests()[0].Messages); !strings.Contains(prompt, "in verse") {
		t.Errorf("the rule is not in %s", prompt)
	}

	g.Want(g.Post("/memory/save", "id", "1", "content", "From another scope"), 404)
	g.Want(g.Post("/memory/delete", "id", "1", "confirmed", "yes"), 404)
	g.Want(g.Post("/knowledge/delete"+own, "id", "1", "confirmed", "yes"), 404)
	g.Want(g.Post("/memory/save"+own, "id", "1", "content", "Answer in prose"), 204)
	wantWithout(t, g.Want(g.Get("/memory"+own+"&q=prose"), 200, "in prose"), "in verse")
	g.Want(g.Post("/memory/delete"+own, "id", "1"), 409, "Answer in prose")
	g.Want(g.Post("/memory/delete"+own, "id", "1", "confirmed", "yes"), 204)
	g.Want(g.Get("/memory"+own), 200, "No memories")

	for _, bad := range [][]string{{"content", " "}, {"content", strings.Repeat("长", 2001)}, {"content", "a", "type", "document"}, {"content", "a", "tags", strings.Repeat("a,", 11)}} {
		g.Want(g.Post("/memory/save", bad...), 422)
	}
	for _, query := range []string{"agent=nobody", "scope=chat:9", "scope=chat:01", "scope=chat:2", "scope=person:", "scope=agent:x", "scope=%00%ff"} {
		g.Want(g.Get("/memory?"+query), 404)
	}
}

func TestASearchByMeaningCountsTowardsUsage(t *testing.T) {
	t.Parallel()
	embeddings := httptest.NewServer(&model.Embeddings{Dimensions: 64, Synonyms: map[string]string{"automobile": "car"}})
	defer embeddings.Close()
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Config.Models[memory.DefaultEmbedding] = llm.Config{BaseURL: embeddings.URL + "/v1", APIKey: stage.APIKey, Model: "embedder"}
	})
	g.Want(g.Post("/memory/save", "content", "The car is blue"), 204)
	g.Want(g.Get("/memory?q=blue"), 200, "The car is blue")
	g.Want(g.Get("/usage?person=console:admin"), 200, "embedder")
	converse(g, "Hi") // the scope's next turn
	awaitPage(t, g, "/memory?q=automobile", "The car is blue")
}

func TestLongListsOfMemoriesAndScopesArePaged(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			for i := range 70 {
				for _, holder := range []store.Holder{store.AgentHolder, store.PersonHolder(store.PersonID(fmt.Sprint("telegram:", 100+i)))} {
					if err := tx.AddEntry(store.ConsoleScope("main", holder, "telegram:1"), &store.Entry{Type: store.Fact, Content: fmt.Sprint("Fact ", i)}); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
	wantEachOnce(t, throughPages(g, "/memory", `>(Fact \d+)<`), 70)
	wantEachOnce(t, throughPages(g, "/memory/scopes", `>(telegram:\d+)</small>`), 70)
}

func TestDocumentsAreUploadedSearchedAndRemoved(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	upload := func(name string, content []byte, fields ...string) consoletest.Response {
		return sendFile(g, "/knowledge/upload", "files", name, content, fields...)
	}
	book, sheet := excelize.NewFile(), &bytes.Buffer{}
	if _ = book.SetCellValue("Sheet1", "A1", "Gaskets cost twelve euros"); book.Write(sheet) != nil {
		t.Fatal("no workbook")
	}
	g.Want(upload("<img src=x>.md", []byte("Descale the boiler monthly. "+markup)), 204)
	g.Want(upload("prices.xlsx", sheet.Bytes()), 204)
	g.Want(upload("menu.txt", []byte("caf\xe9 au lait")), 422, "menu.txt")
	g.Want(upload("menu.txt", []byte("caf\xe9 au lait"), "encoding", "windows-1252"), 204)
	wantWithout(t, g.Want(g.Get("/knowledge?q=boiler"), 200, "&lt;img src=x&gt;.md", "monthly. "+escapedMarkup), "prices.xlsx")
	g.Want(g.Get("/knowledge?q=gaskets"), 200, "prices.xlsx", "Sheet1", "twelve euros")
	g.Want(g.Get("/knowledge/read?id=3"), 200, "café au lait")
	g.Want(g.Get("/knowledge/read?id=3&scope=person:telegram:1"), 404)
	g.Want(g.Post("/memory/save", "id", "3", "content", "No document any more"), 404)

	g.Want(upload("menu.txt", []byte("tea")), 409, "menu.txt")
	g.Want(upload("menu.txt", []byte("tea"), "confirmed", "yes"), 204)
	g.Want(g.Get("/knowledge?q=lait"), 200, "Nothing matches")
	g.Want(g.Post("/knowledge/delete", "id", "2", "confirmed", "yes"), 204)
	g.Want(g.Get("/knowledge?q=gaskets"), 200, "Nothing matches")

	for name, content := range map[string]string{"empty.txt": "", "..": "a", strings.Repeat("n", 300): "a", "long.txt": strings.Repeat("word ", 200_001), "broken.xlsx": "PK\x03\x04\x00"} {
		g.Want(upload(name, []byte(content)), 422, "It cannot be kept")
	}
	g.Want(g.Post("/knowledge/upload"), 422)
}

// withExperience seeds the candidates 1, a workflow, 2, a lesson, and 3, an update of a skill that is gone.
func withExperience(g *consoletest.Gateway) {
	g.Seed(func(tx *store.Tx) error {
		c, err := seedChat(tx, "1", true)
		for _, e := range []store.Experience{
			{Kind: store.Workflow, Signature: "file processing", Object: "spreadsheet", Steps: []string{"list_dir", "read_excel", "write_file"}, Seen: 4},
			{Kind: store.Lesson, Signature: "directory clean-up", Object: "folder", Steps: []string{"run_command"}, Advice: []string{"Preview before deleting."}, Seen: 3},
			{Kind: store.SkillUpdate, Skill: "invoices", Advice: []string{"Check that the file exists. " + markup}, Seen: 3},
		} {
			if e.Agent, e.State, e.Requester = "main", store.ExperiencePending, "telegram:1"; err == nil {
				e.ChatID, e.ConversationID = c.ChatID, c.ID
				err = tx.SaveExperience(&e)
			}
		}
		return err
	})
}

func TestExperienceIsDecidedAndReviewed(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, withExperience)
	decide := func(id int, decision string, fields ...string) consoletest.Response {
		return g.Post(fmt.Sprintf("/experience/%d/decide", id), append(fields, "decision", decision)...)
	}
	wantWithout(t, g.Want(g.Get("/experience"), 200, "read_excel", "invoices/SKILL.md", "<ins>&#43;- Check that the file exists. "+escapedMarkup))
	g.Want(g.Get("/experience", "Accept-Language", "zh-CN"), 200, "经验")
	g.Want(decide(1, "pin"), 422, "only for accepted")
	g.Want(decide(1, "accept"), 200, `value="pin"`)
	g.Want(decide(1, "reject"), 422, "already been decided")
	g.Want(decide(1, "pin"), 200, `value="unpin"`)
	g.Want(decide(1, "unpin"), 200, `value="pin"`)
	g.Want(decide(2, "reject"), 200)
	g.Want(g.Get("/experience?state=rejected"), 200, "Preview before deleting.")

	g.Want(g.Get("/experience/reviews"), 200, "telegram:1", "No report yet")
	g.Want(g.Post("/experience/review?chat=1"), 204)
	awaitPage(t, g, "/experience/report?chat=1", "read_excel")
	wantWithout(t, g.Want(g.Get("/experience/reviews"), 200, "Experience review"))
	if err := os.Remove(filepath.Join(plant(t, g), "telegram-1", "experience", "latest.md")); err != nil {
		t.Fatal(err)
	}
	g.Want(g.Post("/experience/review"), 204)
	awaitPage(t, g, "/experience/report?chat=1", "read_excel")

	g.Want(decide(3, "accept"), 422, "The skill has changed")
	g.Want(decide(1, "promote"), 409)
	g.Want(decide(1, "promote", "confirmed", "yes"), 200, "for all chats")
	g.Want(decide(1, "forget", "confirmed", "yes"), 200, "is forgotten")
	g.Want(g.Get("/experience?state=accepted"), 200, "Nothing is accepted")
	g.Want(decide(1, "accept"), 404)
	g.Want(decide(2, "crown"), 400)
	g.Want(g.Get("/experience?state=watched"), 404)
	g.Want(g.Get("/experience/report?chat=9"), 404)
	g.Want(g.Post("/experience/review?chat=x"), 422)
}

func TestCuratingMemoryKnowledgeAndExperienceInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, withExperience)
	g.Want(g.Post("/memory/save", "content", "The office is closed on the first Friday of each month.", "tags", "office, calendar"), 204)
	g.Want(g.Post("/memory/save?scope=person:telegram:1", "type", "preference", "content", "Prefers metric units"), 204)
	tab := g.Browser("/memory")
	tab.Click("a >> Add a memory")
	tab.Type("[name=content]", "Never share prices before the contract is signed.")
	tab.Choose("[name=type]", "rule")
	tab.Shot("memory-form")
	tab.Click("button >> Save")
	tab.Wait("#entries >> Never share prices")
	tab.Shot("memory")
	tab.Click("#scopes a >> telegram:1")
	tab.Wait("#entries >> metric")

	tab.Go("/knowledge")
	tab.Click("button >> Add documents")
	tab.Upload("[name=files]", "boiler manual.md", []byte("# Care\n\nDescale the boiler once a month, with citric acid.\nNever use vinegar: it harms the gaskets."))
	tab.Click("#upload .primary")
	tab.Wait("#entries >> boiler manual.md")
	tab.Type("[name=q]", "vinegar")
	tab.Click("[role=search] button")
	tab.Wait("blockquote >> harms the gaskets")
	tab.Shot("knowledge")
	tab.Click("#entries a >> boiler manual.md")
	tab.Wait("#drawer >> citric acid")

	tab.Go("/experience")
	tab.Click("#learning-1 button >> Accept")
	tab.Wait("#learning-1 button >> Use in all chats")
	tab.Shot("experience")
	tab.Click(".tabs a >> Reviews")
	tab.Click("button >> Review now")
	tab.Wait("#report >> Experience review")
	tab.Shot("reviews")
}

func TestDecidingCandidatesHidesNoneOfTheNextPage(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			c, err := seedChat(tx, "1", true)
			for i := 0; i < 35 && err == nil; i++ {
				err = tx.SaveExperience(&store.Experience{
					Kind: store.Workflow, Signature: "file processing", Object: fmt.Sprint("thing ", i), Agent: "main", State: store.ExperiencePending, ChatID: c.ChatID, ConversationID: c.ID,
				})
			}
			return err
		})
	})
	more := matches(g.Get("/experience").Body, `href="([^"]*)" data-more`)[0]
	for _, id := range []string{"35", "34", "33"} {
		g.Want(g.Post("/experience/"+id+"/decide", "decision", "reject"), 200)
	}
	wantEachOnce(t, throughPages(g, more, `id="learning-(\d+)"`), 5)
}

func TestTwoDocumentsOfOneNameAreRefused(t *testing.T) {
	t.Parallel()
	g, body := consoletest.Start(t), &bytes.Buffer{}
	form := multipart.NewWriter(body)
	for _, content := range []string{"The boiler", "The pump"} {
		file, _ := form.CreateFormFile("files", "README.md")
		fmt.Fprint(file, content)
	}
	form.Close()
	g.Want(g.Send(http.MethodPost, "/knowledge/upload", body, "Content-Type", form.FormDataContentType()), 422, "Two files are named README.md")
	g.Want(g.Get("/knowledge"), 200, "No documents")
}
