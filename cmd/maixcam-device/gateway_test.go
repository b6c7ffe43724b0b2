package device

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/maixcam"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

var (
	news     = regexp.MustCompile(`"(\w+)" (appeared|is gone)`)
	attached = regexp.MustCompile(`\[Attached, \d+ bytes: (.*)\]`)
)

// guard is a model that shows the owner a person, and repeats all other news.
func guard(r model.Request) model.Reply {
	last := r.Last()
	if last.Role == "tool" {
		return model.Reply{Text: "the owner knows"}
	}
	told := news.FindString(last.Text)
	if path := attached.FindStringSubmatch(last.Text); told == `"person" appeared` && path != nil {
		return model.Reply{Calls: []model.Call{
			model.Tool("message", map[string]any{"content": "Someone is at the door"}),
			model.Tool("send_file", map[string]any{"path": path[1]}),
		}}
	}
	return model.Reply{Text: "noted: " + told}
}

func TestTheScriptAndTheRealGateway(t *testing.T) {
	t.Parallel()
	newScript(t, "") // skips before the build
	binary := filepath.Join(t.TempDir(), "clawgate.exe")
	if output, err := exec.Command("go", "build", "-o", binary, "../clawgate").CombinedOutput(); err != nil {
		t.Fatalf("build clawgate: %v\n%s", err, output)
	}
	gateway, err := stage.New(binary, t.TempDir(), telegram.New(telegram.Options{NoRateLimits: true}), model.New(guard))
	must(t, err)
	t.Cleanup(func() {
		if gateway.Close(); t.Failed() || strings.Contains(gateway.Log(), token) {
			t.Errorf("the gateway's log:\n%s", gateway.Log())
		}
	})
	free, port := listen(t)
	free.Close()
	gateway.Config.Channels.MaixCam = &maixcam.Config{
		Listen: free.Addr().String(), Devices: map[string]string{"door": token}, Owner: fmt.Sprint("telegram:", stage.Admin),
		GoneSeconds: new(4.0), CooldownSeconds: new(0.0),
	}
	owner := gateway.Telegram.Direct(telegram.User{ID: stage.Admin, Name: "Owner"})
	owner.Say("hello") // a bot cannot write first
	must(t, gateway.Start())

	impostor := startScript(t, port, "not-the-token-of-door")
	impostor.see("cat")
	camera := startScript(t, port, token)
	camera.see("person")
	camera.await("shows the owner knows")
	channeltest.Until(t, "the owner has the alert and the snapshot", func() bool {
		messages := owner.Messages()
		return slices.ContainsFunc(messages, func(m telegram.Message) bool { return strings.Contains(m.Text, "Someone is at the door") }) &&
			slices.ContainsFunc(messages, func(m telegram.Message) bool { return m.File != nil && string(m.File.Data) == "\xff\xd8\xffperson" })
	})
	impostor.await("shows offline: the device id or the token is wrong")

	// The person stays through a crash, and a cat comes and goes while the gateway is down.
	channeltest.Until(t, "the outbox is empty", func() bool {
		totals, err := store.Inspect(gateway.Dir)
		return err == nil && totals.Pending == 0
	})
	gateway.Kill()
	camera.see("person cat")
	camera.film()
	camera.see("person")
	must(t, gateway.Start())
	camera.await(`shows noted: "cat" appeared`)
	camera.see("")

	var told []string
	channeltest.Until(t, "the model is told of four events", func() bool {
		requests := gateway.Model.Requests()
		told = nil
		for _, m := range requests[len(requests)-1].Messages {
			if m.Role == "user" {
				told = append(told, news.FindAllString(m.Text, -1)...)
			}
		}
		return len(told) >= 4
	})
	slices.Sort(told[2:]) // either may go first
	if want := []string{`"person" appeared`, `"cat" appeared`, `"cat" is gone`, `"person" is gone`}; !slices.Equal(told, want) {
		t.Errorf("the model was told %q, want %q", told, want)
	}
}
