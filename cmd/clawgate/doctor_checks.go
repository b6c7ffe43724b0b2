package main

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/mcp"
	"github.com/clawgate/clawgate/tools/shell"
)

// Free space below these fails the check of the disk, or earns a warning.
const diskFull, diskLow = 100 << 20, 1 << 30

// A patient is a data directory, with its settings and the report of its gateway, or why there are none.
type patient struct {
	dir       string
	config    config.Config
	configErr error
	status    control.Status
	statusErr error
}

func admitPatient(ctx context.Context, dir string) *patient {
	p := &patient{dir: dir}
	p.config, p.configErr = config.Load(dir)
	p.status, p.statusErr = control.NewClient(dir).Status(ctx)
	return p
}

func (p *patient) checks() []check {
	checks := []check{{"settings", p.settings}, {"gateway", p.gateway}, {"files", p.files}, {"database", p.database}, {"disk", p.disk}}
	if p.configErr != nil {
		return append(checks, check{"others", func(context.Context) []finding {
			return found(skipped, "models, channels, MCP servers and voice need valid settings")
		}}, check{"commands", p.confinement})
	}
	if len(p.config.Models) == 0 {
		checks = append(checks, check{"model", func(context.Context) []finding { return found(failed, "there is none: run `clawgate onboard`") }})
	}
	for _, name := range slices.Sorted(maps.Keys(p.config.Models)) {
		checks = append(checks, check{"model " + name, func(ctx context.Context) []finding { return p.model(ctx, name) }})
	}
	for _, on := range p.config.Channels.On() {
		checks = append(checks, check{"channel " + on.Name, func(ctx context.Context) []finding { return p.channel(ctx, on.Name) }})
	}
	return append(checks, check{"people", p.people}, check{"mcp", p.servers}, check{"voice", p.voice}, check{"commands", p.confinement})
}

func (p *patient) settings(context.Context) []finding {
	path := config.Path(p.dir)
	if p.configErr != nil {
		return found(failed, "%v. Correct that, and `clawgate config validate` checks it again", p.configErr)
	}
	if err := gateway.Check(p.config); err != nil {
		return found(failed, "%s: %v. `clawgate config set` changes a setting", path, err)
	}
	if p.status.Rejected != "" {
		return found(failed, "the gateway refuses the file's last edit: %s. Correct that, or restart it with the variables that the file needs", p.status.Rejected)
	}
	if _, err := os.Stat(path); err != nil {
		return found(doubted, "there is no %s, so only the environment counts: `clawgate onboard` writes it", path)
	}
	return found(passed, "%s is valid", path)
}

func (p *patient) gateway(context.Context) []finding {
	switch {
	case p.statusErr != nil && !errors.Is(p.statusErr, control.ErrNotRunning):
		return found(failed, "%v. If that lasts, restart it", p.statusErr)
	case p.status.PID != 0:
		return found(passed, "running as process %d", p.status.PID)
	case p.statusErr == nil:
		return found(doubted, "`clawgate agent` holds the data directory: leave it before you run `clawgate gateway`")
	case p.configErr != nil:
		return found(skipped, "not running")
	}
	port, err := net.Listen("tcp", p.config.Console.Listen)
	if err != nil {
		return found(failed, "not running, and cannot start: %v. Stop the program that has the port, or run `clawgate config set console.listen 127.0.0.1:PORT`", err)
	}
	port.Close()
	return found(passed, "not running, and its port is free")
}

func (p *patient) files(context.Context) []finding {
	if _, err := os.Stat(p.dir); errors.Is(err, fs.ErrNotExist) {
		return found(skipped, "there is no %s yet", p.dir)
	}
	return checkModes(p.dir, config.Path(p.dir), filepath.Join(p.dir, store.FileName))
}

func (p *patient) database(context.Context) []finding {
	if usesPostgres(p.dir) {
		return p.nodes()
	}
	path := filepath.Join(p.dir, store.FileName)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found(skipped, "there is none yet; the gateway makes it")
	}
	if p.status.Storage != "" {
		return found(failed, "the gateway cannot write to it: %s", p.status.Storage)
	}
	if err == nil {
		err = store.CheckFile(p.dir)
	}
	if err != nil {
		return found(failed, "%s cannot be read whole: %v. If it is damaged, stop the gateway, keep a copy of it, and run `clawgate restore` with the latest backup", path, err)
	}
	if err := store.View(p.dir, func(store.Reader) error { return nil }); err != nil { // of a newer release
		return found(failed, "%v", err)
	}
	return found(passed, "%s passes the integrity check", humanize.IBytes(p.databaseSize()))
}

// nodes leaves the integrity of PostgreSQL to its own tools.
func (p *patient) nodes() []finding {
	var nodes []store.Node
	err := gateway.View(p.dir, func(r store.Reader) (err error) {
		nodes, err = r.Nodes(p.config.Channels.Names()...)
		return err
	})
	if err != nil {
		return found(failed, "%v. Check that the server runs, and that database.url leads to it", err)
	}
	findings := found(passed, "PostgreSQL answers")
	for _, node := range nodes {
		if node.Version == self.Version() {
			findings = append(findings, found(passed, "node %s", describeNode(node))...)
		} else {
			findings = append(findings, found(doubted, "node %s. This program is %s: finish the upgrade", describeNode(node), self.Version())...)
		}
	}
	return findings
}

// databaseSize counts its journal too.
func (p *patient) databaseSize() (size uint64) {
	for _, suffix := range []string{"", "-wal"} {
		if file, err := os.Stat(filepath.Join(p.dir, store.FileName+suffix)); err == nil {
			size += uint64(file.Size())
		}
	}
	return size
}

func (p *patient) disk(context.Context) []finding {
	dir := p.dir
	free, err := freeSpace(dir)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		free, err = freeSpace(dir)
	}
	if err != nil {
		return found(doubted, "the free space of %s is unknown: %v. See that it is mounted", dir, err)
	}
	return judgeDisk(free, p.databaseSize())
}

func judgeDisk(free, database uint64) []finding {
	const remedy = "free some space, or move the data directory and set CLAWGATE_DATA_DIR"
	switch shown := humanize.IBytes(free); {
	case free < diskFull:
		return found(failed, "only %s is free, and on a full disk all messages wait: %s", shown, remedy)
	case free < diskLow || free < 2*database:
		return found(doubted, "only %s is free, and an upgrade or an erasure copies the database: %s", shown, remedy)
	default:
		return found(passed, "%s is free", shown)
	}
}

func (p *patient) model(ctx context.Context, name string) []finding {
	switch summary, err := gateway.ProbeModel(ctx, p.config, name); {
	case errors.Is(err, llm.ErrNoTools) && name == config.AuxiliaryModel: // it is never offered any
		return found(passed, "%s answers", p.config.Models[name].Model)
	case err != nil:
		return found(failed, "%v", err)
	default:
		return found(passed, "%s", summary)
	}
}

func (p *patient) channel(ctx context.Context, name string) []finding {
	probed, err := gateway.ProbeChannel(ctx, p.dir, p.config, name)
	if err != nil {
		return found(failed, "%v", err)
	}
	findings := found(passed, "%s", probed.Summary)
	// Only the gateway can see some faults, such as a rival for the bot's messages.
	for _, running := range p.status.Channels {
		if running.Name == name && running.Problem != "" {
			findings = found(failed, "the gateway has it down: %s. If you have just started or mended it, look again in a minute", running.Problem)
		}
	}
	for _, warning := range probed.Warnings {
		findings = append(findings, found(doubted, "%s", warning)...)
	}
	return findings
}

func (p *patient) people(ctx context.Context) []finding {
	if !slices.ContainsFunc(p.config.Channels.On(), func(on config.Channel) bool { return on.Name != config.Cameras }) {
		return found(doubted, "there is no chat channel, so only the terminal, the console and the API reach the agent: `clawgate onboard` adds one")
	}
	people, err := gateway.People(ctx, p.dir)
	if err != nil {
		return found(skipped, "they cannot be read: %v", err)
	}
	all := control.ChannelStatus{People: people}
	admins := len(all.Having(store.Admin))
	findings := found(passed, "admins: %d; members: %d", admins, len(all.Having(store.Member)))
	if admins == 0 {
		findings = found(doubted, "there is no admin, so nobody in a chat can approve a request or let people in: run `clawgate people pair`")
	}
	for _, person := range people {
		if channel, _ := person.ID.Split(); isEveryone(person) && channel != "xiaoyi" { // whose platform says who may reach the agent
			findings = append(findings, found(doubted, `anyone on %s can use the bot, at your cost: take "*" out of channels.%[1]s.allow_from, unless you mean that`, channel)...)
		}
	}
	return findings
}

// servers goes by a running gateway's connections, since a second copy of a server's program could get in the first one's way.
func (p *patient) servers(ctx context.Context) (findings []finding) {
	if len(p.config.MCP) == 0 {
		return found(skipped, "no servers are set up")
	}
	statuses := p.status.MCP
	if p.statusErr != nil {
		err := withServers(ctx, p.dir, "", func(_ *mcp.Hub, tried []mcp.Status) error { statuses = tried; return nil })
		if err != nil {
			return found(failed, "%v. `clawgate mcp test` tries them again", err)
		}
	}
	for _, s := range statuses {
		own := found(skipped, "%s", s.State)
		if s.State == mcp.Connected {
			own = found(passed, "connected; tools: %d", s.Tools)
		} else if s.Reason != "" {
			own = found(failed, "%s. Check its entry under mcpServers; `clawgate mcp test %s` tries it again", strings.TrimSuffix(s.Reason, "."), s.Name)
		}
		for _, warning := range s.Warnings {
			own = append(own, found(doubted, "%s", warning)...)
		}
		for _, f := range own {
			findings = append(findings, finding{s.Name, f.Verdict, f.Detail})
		}
	}
	return findings
}

func (p *patient) voice(ctx context.Context) []finding {
	if p.config.Voice == nil {
		return found(skipped, "not set up")
	}
	client, err := voice.New(*p.config.Voice, p.config.Masker())
	if err == nil {
		err = client.Ready(ctx)
	}
	if err != nil {
		return found(failed, "the speech server is not ready: %v. Start it, or check voice.base_url and voice.api_key", err)
	}
	// Being ready says nothing of a hosted server's key or models.
	if _, err := client.Transcribe(ctx, bytes.NewReader(silence()), "wav"); err != nil {
		return found(failed, "%s does not transcribe: %v. Check voice.base_url, voice.api_key and voice.transcription_model", client.Host(), err)
	}
	if _, err := client.Speak(ctx, "Test.", "", voice.Opus); err != nil {
		return found(doubted, "%s transcribes, but replies cannot be spoken: %v. Check voice.speech_model and voice.voice", client.Host(), err)
	}
	return found(passed, "%s transcribes and speaks", client.Host())
}

// silence returns a second of it as a WAV file: 8,000 samples of 16 bits, on one channel.
func silence() []byte {
	const header = "RIFF\xa4\x3e\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data\x80\x3e\x00\x00"
	return append([]byte(header), make([]byte, 16000)...)
}

func (*patient) confinement(context.Context) []finding {
	if err := shell.Unconfined(); err != nil {
		return found(doubted, "they run unconfined, once an admin approves: %v. Use Linux with Landlock, or give the gateway a user or a container of its own", err)
	}
	return found(passed, "they run confined to their chat's workspace")
}
