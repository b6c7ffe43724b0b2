package gateway_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/tools/shell"
)

// offered returns the names of the tools in the last request, each with a space on both sides.
func (w *world) offered() string {
	var offer []struct{ Function struct{ Name string } }
	_ = json.Unmarshal(w.lastRequest().Tools, &offer) // there may be none
	var names strings.Builder
	for _, tool := range offer {
		names.WriteString(" " + tool.Function.Name + " ")
	}
	return names.String()
}

func TestOfferedToolsGrowUntilTheConversationIsClearedOrCompacted(t *testing.T) {
	stories(t, map[string]string{"new": "/new", "compact": "/compact"}, func(w *world, command string) {
		w.bob.says("hello")
		base := w.offered()
		w.has(base, " user_input ", " list_dir ", " read_file ", " run_command ", " load_tools ")
		w.lacks(base, " write_file ", " message ", " context_ref ")
		w.bob.says("帮我改一下代码")
		grown := w.offered()
		w.has(grown, " edit_file ", " send_file ")
		w.restart()
		w.bob.says("thanks")
		w.equal("after a restart", w.offered(), grown)
		w.cyd.says("hello")
		w.equal("in another chat", w.offered(), base)
		w.bob.says(command)
		w.bob.says("hello")
		w.equal("afterwards", w.offered(), base)
	})
}

func TestAWrongGuessOfProfilesDoesNotBlockATask(t *testing.T) {
	story(t, func(w *world) {
		w.on("avisa", calls("load_tools", args{"profile": "cooking"}), calls("load_tools", args{"profile": "Notification"}))
		w.bob.says("avisa")
		w.has(w.prompt(), "profile must be one of files")
		w.has(w.offered(), " message ")
		w.lacks(w.offered(), " append_file ")

		w.on("escribe", appendsTo("tally"))
		w.bob.says("escribe")
		w.wantFile(w.bob.file("tally"), "x")
		w.has(w.offered(), " append_file ")
	})
}

func TestAdminMayAllowConfinedCommandsForTheRestOfTheirOwnTurn(t *testing.T) {
	if err := shell.Unconfined(); err != nil {
		t.Skip(err)
	}
	story(t, func(w *world) {
		run := calls("run_command", args{"command": "printf x >> tally"})
		w.on("run", run, run, calls("run_command", args{"command": "true", "on_host": true}), answer("Done."))
		w.ada.says("run")
		request := w.ada.gets("free to use the network, local services included")
		w.restart()
		w.ada.presses(request, 1)
		onHost := w.ada.gets("on the host")
		w.wantFile(w.ada.file("tally"), "xx")
		w.ada.says("/approve " + idOf(onHost) + " all")
		w.ada.presses(onHost, reject)
		w.ada.gets("stays open", "Done.")

		w.ada.says("run") // the next turn asks again
		w.ada.says("/approve " + idOf(w.ada.gets("Approval needed")) + " ALL")
		w.ada.gets("is approved", "on the host")

		w.bob.says("run")
		w.ada.says("/approve " + idOf(w.ada.gets("Requested by Bob")) + " all")
		w.ada.gets("stays open")
		w.wantFile(w.bob.file("tally"), "")
	})
}
