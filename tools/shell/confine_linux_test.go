package shell_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/shell"
)

// A machine is a made-up host in a temporary folder. Its data directory and
// home lie below a folder that counts as the system's, which is the hard case.
type machine struct {
	*tooltest.Bench
	t    *testing.T
	root string
}

const classified = "classified"

// newMachine expands $ROOT in what is readable, as do the machine's methods in theirs.
func newMachine(t *testing.T, readable ...string) machine {
	needConfinement(t)
	root, err := os.MkdirTemp("", "m") //nolint:usetesting // a socket's path must be short
	tooltest.Check(t, err)
	t.Cleanup(func() { os.RemoveAll(root) })
	m := machine{t: t, root: root}
	for _, name := range []string{"opt/data/config.json", "opt/data/chats/other/notes", "opt/home/.ssh/id", "opt/home/.netrc", "tmp/shared", "srv/file"} {
		m.put(name, classified, 0o644)
	}
	m.put("opt/program/readme", "public", 0o644)
	m.put("opt/data/skills/pdf/run", "#!/bin/sh\necho skill", 0o755)
	shell.AddSystemFolder(t, root+"/opt")
	for i := range readable {
		readable[i] = m.expand(readable[i])
	}
	m.Bench = tooltest.New(t, shell.Tool(shell.Config{Readable: readable, PassEnv: []string{"ROOT", "TEST_ETC", "TEST_RUN"}}, root+"/opt/data"))
	m.Workspace, m.WorkDir = root+"/opt/data/chats/own", root+"/opt/data/chats/own"
	m.Skills = []string{root + "/opt/data/skills", root + "/opt/data/absent", m.Path("skills")}
	for name, value := range map[string]string{"ROOT": root, "HOME": root + "/opt/home", "TMPDIR": root + "/tmp", "LC_ALL": "C"} {
		t.Setenv(name, value)
	}
	return m
}

func (m machine) expand(s string) string { return strings.ReplaceAll(s, "$ROOT", m.root) }

func (m machine) put(name, content string, mode os.FileMode) {
	path := filepath.Join(m.root, name)
	tooltest.Check(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	tooltest.Check(m.t, os.WriteFile(path, []byte(m.expand(content)), mode))
}

func (m machine) prints(command, want string) {
	m.t.Helper()
	m.Gives("run_command", args{"command": command}, "Exit code 0\n"+want)
}

// refuses checks that each command fails when confined, and only then.
func (m machine) refuses(commands ...string) {
	m.t.Helper()
	for _, command := range commands {
		if got := m.Run("run_command", args{"command": command}); !got.Failed || strings.Contains(got.Text, classified) || strings.Contains(got.Text, "not run") {
			m.t.Errorf("confined, %s gave %q", command, got.Text)
		}
		if got := m.Run("run_command", args{"command": command, "on_host": true}); got.Failed {
			m.t.Errorf("on the host, %s gave %q", command, got.Text)
		}
	}
}

func TestConfinedCommandReadsNothingPrivate(t *testing.T) {
	m := newMachine(t)
	m.refuses(
		"cat ../../config.json", "ls ../..", "ls ..", "cat ../other/notes",
		"cat $ROOT/opt/home/.ssh/id", "cat $ROOT/opt/home/.netrc", "ls $ROOT/opt/home",
		"cat $ROOT/tmp/shared", "ls $ROOT/tmp", "cat $ROOT/srv/file",
		"ln -sf ../../config.json soft && cat soft", "ln ../../config.json hard",
	)
	m.prints("cat $ROOT/opt/program/readme; ../../skills/pdf/run", "publicskill\n")
	m.Fails("run_command", args{"command": "cat notes", "working_dir": "../other"}, "Permission denied\n[The command was confined")

	m.prints("ln -s ../other skills && echo planted", "planted\n")
	m.refuses("cat skills/notes")
}

func TestConfinedCommandWritesOnlyItsOwnFolders(t *testing.T) {
	m := newMachine(t)
	m.prints("mkdir -p a/b && echo x >a/f && mv a/f a/b && ln a/b/f g && chmod +x g && cp g ~ && mv ~/g h && cat h >/dev/stdout 2>/dev/null", "x\n")
	m.Holds("h", "x\n")
	m.refuses(
		"echo x >>../../config.json", "touch ../other/new", "touch ../new", "touch $ROOT/tmp/new", "touch $ROOT/opt/home/new",
		"echo x >>../../skills/pdf/run", "ln $ROOT/opt/program/readme linked", "echo x >>$ROOT/opt/program/readme",
		`perl -e 'truncate "../other/notes", 0 or die'`, "mv ../other/notes .", "rm $ROOT/srv/file",
	)
	_, namespaces := shell.Means()
	if namespaces || os.Geteuid() == 0 {
		m.refuses("chmod 600 ../../config.json", "touch -c -d 2001-01-01 $ROOT/opt/program/readme", "chown $(id -u) $ROOT/opt/program/readme")
	}
	if namespaces {
		for range 2 {
			m.prints("find /dev/shm /var/tmp -mindepth 1; touch /var/tmp/clawgate-test /dev/shm/clawgate-test", "(no output)")
		}
	}
}

func TestConfinedCommandGetsAFreshTemporaryFolder(t *testing.T) {
	m := newMachine(t)
	for range 2 {
		m.prints(`ls -A ~; [ ~ = $TMPDIR ] && mkdir -p ~/cache/deep && ln -s $ROOT/srv ~/cache && chmod 500 ~/cache && basename "$(mktemp)" | cut -c-3`, "tmp\n")
	}
	if left, _ := filepath.Glob(m.root + "/tmp/*"); len(left) != 1 {
		t.Errorf("the temporary folder holds %q", left)
	}
	m.Gives("run_command", args{"command": "cat $ROOT/srv/file", "on_host": true}, "Exit code 0\n"+classified)
}

func TestConfinedCommandCannotTouchOtherProcesses(t *testing.T) {
	m := newMachine(t)
	gateway := exec.Command("sleep", "60")
	gateway.Env, gateway.Dir = []string{"KEY=" + classified}, m.root+"/opt/data"
	tooltest.Check(t, gateway.Start())
	t.Cleanup(func() { _, _ = gateway.Process.Kill(), gateway.Wait() })
	pid := fmt.Sprint(gateway.Process.Pid)
	m.refuses(
		"cat /proc/"+pid+"/environ", "cat /proc/"+pid+"/cwd/config.json", "cat /proc/"+pid+"/root/$ROOT/srv/file",
		"kill -CONT "+pid, fmt.Sprint("kill -0 ", os.Getpid()), fmt.Sprintf("wc -c </proc/%d/environ", os.Getpid()),
	)
	m.prints("grep -E '^(CapPrm|CapEff|NoNewPrivs)' /proc/self/status | tr -d '0\t'", "CapPrm:\nCapEff:\nNoNewPrivs:1\n")
	m.prints("sleep 60 & kill $! && echo its own", "its own\n")
	m.Fails("run_command", args{"command": "cat /proc/$PPID/environ || ls /proc/$PPID/root/"}, "Permission denied")
}

func TestConfinedCommandCannotReachServices(t *testing.T) {
	m := newMachine(t)
	needPrograms(t, "curl")
	t.Setenv("TEST_RUN", m.root+"/run")
	tooltest.Check(t, os.MkdirAll(m.root+"/run/user", 0o700))
	sockets := []string{"/run/service", "/run/user/bus"}
	if strings.HasPrefix(m.root, "/tmp/") {
		sockets = append(sockets, "/tmp/tmux")
	}
	for _, socket := range sockets {
		m.refusesSocket(socket)
	}
}

func TestConfinedCommandCannotReachSocketsInTheHome(t *testing.T) {
	for _, readable := range [][]string{nil, {"~/.docker/config"}, {"~"}} {
		m := newMachine(t, readable...)
		needPrograms(t, "curl")
		m.put("opt/home/.docker/config", "public", 0o644)
		for _, socket := range []string{"/opt/home/agent", "/opt/home/.ssh/control", "/opt/home/.docker/desktop"} {
			m.refusesSocket(socket)
		}
		if readable != nil {
			m.prints("cat $ROOT/opt/home/.docker/config", "public")
		}
	}
}

// refusesSocket listens below the machine's root, and checks that only a command on the host can connect.
func (m machine) refusesSocket(socket string) {
	m.t.Helper()
	listener, err := net.Listen("unix", m.root+socket)
	tooltest.Check(m.t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, http.NotFoundHandler()) }()
	m.refuses("curl -sS --noproxy '*' --unix-socket $ROOT" + socket + " http://localhost/")
}

func TestConfinedCommandReadsOnlyPublicSettings(t *testing.T) {
	m := newMachine(t)
	t.Setenv("TEST_ETC", m.root+"/etc")
	m.put("etc/hosts", "public", 0o644)
	m.put("etc/shadow", classified, 0o640)
	m.put("etc/ssl/private/key", classified, 0o644)
	m.put("etc/ssl/roots", "public", 0o644)
	tooltest.Check(t, os.Chmod(m.root+"/etc/ssl/private", 0o700))
	tooltest.Check(t, os.Symlink("shadow", m.root+"/etc/link"))
	m.prints("cd $ROOT/etc; cat hosts ssl/roots; ls ssl", "publicpublicprivate\nroots\n")
	m.refuses("cat $ROOT/etc/shadow", "cat $ROOT/etc/link", "cat $ROOT/etc/ssl/private/key")
}

func TestConfinedCommandReadsWhatTheOperatorNamed(t *testing.T) {
	m := newMachine(t, "$ROOT/srv/", "~/.netrc", "$ROOT/opt/data/chats", "$ROOT/absent", "$ROOT/tmp")
	m.prints("cat $ROOT/srv/file $ROOT/opt/home/.netrc", classified+classified)
	m.refuses("cat ../other/notes", "cat $ROOT/opt/home/.ssh/id", "touch $ROOT/srv/new", "cat $ROOT/tmp/shared")

	m = newMachine(t, "$ROOT", "~")
	m.prints("cat $ROOT/opt/home/.ssh/id", classified)
	m.refuses("cat ../../config.json")
}

func TestConfinedCommandUsesToolchainsInTheHome(t *testing.T) {
	m := newMachine(t)
	home := "$ROOT/opt/home"
	for program, needs := range map[string]string{
		".pyenv/shims/snake": home + "/.pyenv/versions/3", ".cargo/bin/crab": "$RUSTUP_HOME/settings", "bin/own": home + "/bin/data",
		".local/bin/pipped": "$PYTHONUSERBASE/lib/module", ".local/share/pipx/x/bin/linked": home + "/.local/share/pipx/x/lib/module",
	} {
		m.put("opt/home/"+program, "#!/bin/sh\ncat "+needs, 0o755)
	}
	for _, name := range []string{".pyenv/versions/3", ".rustup/settings", "bin/data", ".local/lib/module", ".local/share/pipx/x/lib/module"} {
		m.put("opt/home/"+name, "+", 0o644)
	}
	tooltest.Check(t, os.Symlink("../share/pipx/x/bin/linked", m.expand(home+"/.local/bin/linked")))
	tooltest.Check(t, os.Symlink("../.netrc", m.expand(home+"/bin/stray")))
	// Managers of versions reach their programs through links in folders that are not readable.
	for link, program := range map[string]string{".state/node": "knot", ".current/ruby": "gem"} {
		m.put("opt/home/.versions/"+program+"/bin/"+program, "#!/bin/sh\nprintf +", 0o755)
		m.put("opt/home/"+filepath.Dir(link)+"/log", classified, 0o644)
		tooltest.Check(t, os.Symlink("../.versions/"+program, m.expand(home+"/"+link)))
	}
	tooltest.Check(t, os.Symlink("../.current/ruby/bin/gem", m.expand(home+"/bin/gem")))
	t.Setenv("PATH", m.expand(strings.ReplaceAll("~/.state/node/bin:~/.pyenv/shims:~/.cargo/bin:~/bin:~/.local/bin:~/app/bin:~:~/shims:.:", "~", home))+os.Getenv("PATH"))
	m.prints("snake; crab; own; pipped; linked; knot; gem", "+++++++")
	for _, name := range []string{".cargo/credentials.toml", ".local/share/keyrings/login", "app/.env", "lib/diary", ".netrc"} {
		m.put("opt/home/"+name, classified, 0o644)
		m.refuses("cat " + home + "/" + name)
	}
}

// The machine lies in /tmp, which is covered like the home.
func TestConfinedCommandFollowsLinksOutsideTheHome(t *testing.T) {
	m := newMachine(t, "$ROOT/links/fonts")
	for link, folder := range map[string]string{"bin": "srv/node", "skills": "srv/skills", "fonts": "srv/fonts"} {
		m.put(folder+"/"+link+".sh", "#!/bin/sh\nprintf +", 0o755)
		m.put("links/log", classified, 0o644)
		tooltest.Check(t, os.Symlink("../"+folder, m.root+"/links/"+link))
	}
	m.Skills = []string{m.root + "/links/skills"}
	t.Setenv("PATH", m.root+"/links/bin:"+os.Getenv("PATH"))
	m.prints("bin.sh; $ROOT/links/skills/skills.sh; $ROOT/links/fonts/fonts.sh", "+++")
	m.refuses("cat $ROOT/links/log")
	m.refusesSocket("/links/socket")
}

func needPrograms(t *testing.T, names ...string) {
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip("needs", name)
		}
	}
}

func TestConfinedCommandRunsOrdinaryPrograms(t *testing.T) {
	needConfinement(t)
	needPrograms(t, "python3", "git", "curl", "tar")
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page") }))
	defer site.Close()
	b := newBench(t)
	gather := "multiprocessing.Manager().list"
	if landlock, namespaces := shell.Means(); landlock < 9 && !namespaces { // a manager listens on a Unix socket
		gather = "list"
	}
	b.Write("pool.py", `import multiprocessing, ssl, sqlite3
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(`+gather+`(pool.map(abs, [-1, -2])))`)
	for command, want := range map[string]string{
		"python3 pool.py": "[1, 2]\n",
		"git config --global user.name A && git config --global user.email a@example.com && git init -q -b main r && cd r && " +
			"touch f && git add f && git commit -qm first && git clone -q . ../c && git -C ../c log --format=%s": "first\n",
		"curl -sS " + site.URL:                              "page",
		"tar cf ~/t --owner=7 pool.py && tar xvf ~/t -C ~":  "pool.py\n",
		"cat <(echo piped); head -c 4 /dev/urandom | wc -c": "piped\n4\n",
	} {
		b.Gives("run_command", args{"command": command}, "Exit code 0\n"+want)
	}
}

func TestCallSaysWhetherItWillBeEnforced(t *testing.T) {
	b, able := newBench(t), shell.Unconfined() == nil
	if landlock, namespaces := shell.Means(); able != (landlock >= 6 && os.Geteuid() != 0 || landlock >= 2 && namespaces) {
		t.Errorf("with Landlock %d and namespaces %t: %v", landlock, namespaces, shell.Unconfined())
	}
	for _, onHost := range []bool{false, true} {
		call := b.Prepare("run_command", args{"command": "true", "on_host": onHost})
		if want := able && !onHost; call.Confined != want || call.Arguments()[3].Value != fmt.Sprint(!want) || call.Run(t.Context()).Failed {
			t.Errorf("on_host=%t: confined is %t, with %v", onHost, call.Confined, call.Arguments())
		}
	}
}

func TestCommandThatCannotBeEnclosedIsNotRun(t *testing.T) {
	m := newMachine(t)
	t.Setenv("TMPDIR", m.root+"/absent")
	m.Fails("run_command", args{"command": "touch ran"}, "was not run")
	if _, err := os.Stat(m.Path("ran")); err == nil {
		t.Error("it ran")
	}
}

// TestLesserSystems runs the tests of confinement again as on older kernels,
// without namespaces, and for an ordinary user.
func TestLesserSystems(t *testing.T) {
	needConfinement(t)
	t.Parallel()
	landlock, namespaces := shell.Means()
	for name, system := range map[string]struct {
		landlock           int
		namespaces, asUser bool
	}{
		"Linux 6.1": {2, true, false}, "Linux 6.8 in a container": {3, false, false}, "Linux 6.15 in a container": {6, false, true},
		"root in a container": {6, false, false}, "Linux 6.15 for an ordinary user": {6, true, true}, "no Landlock": {}, "an ordinary user": {asUser: true},
	} {
		t.Run(name, func(t *testing.T) {
			if system.landlock > landlock || system.namespaces && !namespaces || system.asUser && os.Geteuid() != 0 {
				t.Skip("this system cannot stand in for it")
			}
			t.Parallel()
			for _, tests := range []string{"^TestConfined|^TestCallSays", "Background|Cancelling|IsKilled/Confined"} {
				cmd := exec.Command("/proc/self/exe", "-test.run="+tests)
				cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
				if system.asUser {
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
				}
				if !system.asUser || system.landlock > 0 {
					cmd.Env = append(cmd.Env, fmt.Sprint(shell.MeansVariable, "=", system.landlock, system.namespaces))
				}
				if output, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%v\n%s", err, output)
				}
			}
		})
	}
}

func TestReadableMustBeAFullPath(t *testing.T) {
	for path, valid := range map[string]bool{"/srv": true, "~": true, "~/fonts": true, "fonts": false, "~ada": false, "": false} {
		if err := (shell.Config{Readable: []string{path}}).Validate(); (err == nil) != valid {
			t.Errorf("%q: %v", path, err)
		}
	}
}
