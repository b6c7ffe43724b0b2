package shell

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// toolchains collects what the programs on PATH need to read. It goes by how
// installations are laid out, since the folder above a bin can be anything:
// ~/.cargo has credentials, ~/.local has key rings, and a project has its .env.
type toolchains struct {
	home   string
	system []string // readable already

	seen, paths, variables []string
	links                  []string // what those among the programs say, which may lead through others
}

// add takes in a folder of programs, whose path has no links.
func (t *toolchains) add(dir string) {
	if slices.Contains(t.seen, dir) || withinAny(t.system, dir) && !within(t.home, dir) {
		return
	}
	t.seen, t.paths = append(t.seen, dir), append(t.paths, dir)
	if prefix := filepath.Dir(dir); prefix != t.home && prefix != "/" {
		t.addInstallation(prefix, filepath.Base(dir))
	}
	switch rustup := filepath.Join(t.home, ".rustup"); dir {
	case filepath.Join(t.home, ".cargo/bin"):
		t.paths, t.variables = append(t.paths, resolved(rustup)), append(t.variables, "RUSTUP_HOME="+rustup)
	case filepath.Join(t.home, ".local/bin"):
		t.variables = append(t.variables, "PYTHONUSERBASE="+filepath.Dir(dir))
	}
	entries, _ := os.ReadDir(dir) // PATH often names folders that are not there
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			link := filepath.Join(dir, entry.Name())
			if target, _ := os.Readlink(link); filepath.IsAbs(target) {
				t.links = append(t.links, target)
			} else {
				t.links = append(t.links, filepath.Join(dir, target))
			}
			t.addProgram(resolved(link))
		}
	}
}

func (t *toolchains) addInstallation(prefix, programs string) {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(prefix, name))
		return err == nil
	}
	switch {
	case programs == "shims": // pyenv, rbenv and their kin
		t.paths = append(t.paths, prefix)
	case programs != "bin":
	case slices.ContainsFunc([]string{"conda-meta", "go.env", "lib/jvm.cfg", "Cellar"}, has): // conda, Go, Java, Homebrew
		t.paths = append(t.paths, prefix)
	default:
		for _, name := range []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg"} {
			if has(name) {
				t.paths = append(t.paths, resolved(filepath.Join(prefix, name)))
			}
		}
	}
}

// addProgram takes in what a link on PATH leads to, as pipx, uv and virtual environments make them.
func (t *toolchains) addProgram(path string) {
	switch info, err := os.Stat(path); {
	case err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0:
	case filepath.Base(filepath.Dir(path)) == "bin":
		t.add(filepath.Dir(path))
	default:
		t.paths = append(t.paths, path)
	}
}
