package gateway_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

const policyDenies = "the policy denies this call"

// setPolicy writes the policy "team", and returns its file.
func (w *world) setPolicy(text string) string {
	path := filepath.Join(string(gateway.Policies(w.dir)), "team.json")
	w.writeFile(path, text)
	return path
}

func TestCustomPolicyAllowsAsksAndDenies(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		w.setPolicy(`{"defaultDecision": "deny", "rules": [
			{"tools": ["append_*"], "paths": ["**/asked"], "action": "ask"},
			{"tools": ["append_*"], "paths": ["**/outside/*"], "action": "allow"}]}`)
		w.on("free", appendsTo(w.outside("free")))
		w.on("near", appendsTo("asked"))
		w.on("other", appendsTo("other"))
		bob.says("/policy team")
		ada.says("/policy Team")
		bob.says("free")
		bob.says("other")
		bob.says("near")
		bob.presses(bob.gets("Only an admin", "now team", "Result:", policyDenies, `team, rule 1: {"tools":["append_*"]`), approve)
		bob.gets("Result:")
		w.wantFile(w.outside("free"), "x")
		w.wantFile(bob.file("asked"), "x")
		w.wantFile(bob.file("other"), "")

		bob.says("/policy manual")
		bob.says("other")
		bob.says("free")
		bob.presses(bob.gets("now manual", policyDenies, "Approval needed"), approve)
		bob.gets("Only an admin")
	})
}

func TestSpoiltPolicyDeniesEvenAnApprovedCall(t *testing.T) {
	story(t, func(w *world) {
		w.setPolicy(`{"defaultDecision": "ask"}`)
		w.ada.says("/policy team")
		w.ada.gets("now team")
		request := w.ada.requests("f")
		path := w.setPolicy("{\n\"defaultDecision\": ask}")
		w.ada.presses(request, approve)
		w.ada.says("/policy")
		w.ada.gets(policyDenies, "team cannot be used: line 2")
		w.has(w.log(), "line 2")

		w.check(os.Remove(path))
		w.on("choose", asks("Which one?"))
		w.ada.says("write f")
		w.ada.says("/policy")
		w.ada.says("choose")
		w.ada.gets(policyDenies, "no such file", "Which one?")
		w.wantFile(w.outside("f"), "")
	})
}

func TestPolicyThatAllowsCommandsIsHeldLikeUnrestricted(t *testing.T) {
	story(t, func(w *world) {
		w.on("run it", calls("run_command", args{"command": "echo ran"}), answer("Done."))
		w.setPolicy(`{"defaultDecision": "ask"}`)
		w.ada.says("/policy team confirm")
		w.setPolicy(`{"defaultDecision": "allow"}`)
		w.ada.says("run it")
		w.ada.presses(w.ada.gets("now team", "it runs a command"), reject)
		w.ada.says("/policy team")
		w.ada.says("/policy team confirm")
		w.ada.says("run it")
		w.ada.gets("Done.", "To go ahead", "now team", "Done.")
		w.lacks(w.lastRequest().Last().Text, "Refused")

		ada, _, _ := w.inTeam()
		ada.says("/policy team confirm")
		ada.says("run it")
		ada.gets("Commands still need approval", "it runs a command")

		w.config.Channels.Telegram.Admins[0] = "3"
		w.restart()
		w.ada.says("run it")
		w.ada.gets("it runs a command")
	})
}

func TestFileToolsCannotAlterPoliciesOrSettings(t *testing.T) {
	story(t, func(w *world) {
		w.ada.says("/policy unrestricted confirm")
		w.ada.news()
		for _, path := range []string{config.Path(w.dir), filepath.Join(string(gateway.Policies(w.dir)), "new.json")} {
			w.on("write", appendsTo(path))
			w.ada.says("write")
			w.ada.gets(policyDenies)
			w.wantFile(path, "")
		}
	})
}
