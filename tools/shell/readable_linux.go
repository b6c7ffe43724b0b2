package shell

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

// settingsFolder is readable only as far as every user may read it. It holds
// password hashes and keys, which belong to root, and so may a gateway.
var settingsFolder = "/etc"

// systemPaths are what installed programs need in order to run.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/opt", "/snap", "/nix/store", "/gnu/store",
	"/proc", "/sys/devices", "/sys/class", "/sys/fs/cgroup", "/sys/kernel/mm",
	"/var/cache/fontconfig", "/var/lib/ca-certificates", "/var/lib/dpkg", "/var/lib/ghostscript", "/var/lib/texmf",
	"/etc/resolv.conf", // often a link into /run
}

// survey fills in what the plan's command may read. It returns the variables
// with which toolchains find their files although HOME has moved.
func (r runner) survey(p *plan, skills []string) (variables []string) {
	home := homeFolder()
	private, temporary := resolvedAll(r.private), resolvedAll([]string{p.TempRoot, "/tmp", "/var/tmp"})
	p.Hidden = slices.Concat(private, temporary, []string{home})

	p.Spared = slices.Concat(private, skills, filepath.SplitList(os.Getenv("PATH")))
	if home != "/" && !withinAny(private, home) { // or else it is no person's, and the command needs what is in it
		p.Home = home
	}

	system := resolvedAll(systemPaths)
	found := toolchains{home: home, system: system}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// In the workspace or a private folder, a command could have planted links.
		if filepath.IsAbs(dir) && !withinAny(private, dir) && !within(p.Workspace, dir) {
			found.add(resolved(dir))
		}
	}
	p.Readable = slices.Concat(system, slices.DeleteFunc(found.paths, func(path string) bool { return within(path, home) }))
	for _, path := range r.Readable {
		if strings.HasPrefix(path+"/", "~/") {
			path = home + path[1:]
		}
		p.Readable, p.Spared = append(p.Readable, resolved(path)), append(p.Spared, path)
	}
	p.Readable = slices.DeleteFunc(p.Readable, func(path string) bool { return withinAny(private, path) || slices.Contains(temporary, path) })
	for _, folder := range skills {
		if path := resolved(folder); !within(p.Workspace, folder) && !slices.Contains(p.Hidden, path) {
			p.Readable = append(p.Readable, path)
		}
	}
	p.Spared = append(p.Spared, found.links...)
	return found.variables
}

// readablePaths returns the files and folders that can be opened up whole.
func (p plan) readablePaths() []string {
	paths := carve(settingsFolder, append(restrictedBelow(settingsFolder), p.Hidden...))
	for _, path := range p.Readable {
		paths = append(paths, carve(path, p.Hidden)...)
	}
	return paths
}

// carve returns paths that together hold all of root but the holes below it.
// Landlock can only allow, so the way to a hole is opened one entry at a time.
func carve(root string, holes []string) []string {
	below := strings.TrimSuffix(root, "/") + "/" // the paths are clean, and this is far quicker than [within]
	holes = slices.DeleteFunc(slices.Clone(holes), func(hole string) bool { return hole == root || !strings.HasPrefix(hole, below) })
	if len(holes) == 0 {
		return []string{root}
	}
	var paths []string
	entries, _ := os.ReadDir(root) // what cannot be listed stays shut
	for _, entry := range entries {
		switch path := filepath.Join(root, entry.Name()); {
		case entry.Type() == fs.ModeSymlink: // judged by where it leads, when it is followed
		case slices.Contains(holes, path):
		case entry.IsDir():
			paths = append(paths, carve(path, holes)...)
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// restrictedBelow returns what not every user may read in a folder.
func restrictedBelow(dir string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir) // its mode said that it can be listed
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := entry.Info(); err != nil || info.Mode()&0o004 == 0 {
			paths = append(paths, path)
		} else if entry.IsDir() {
			paths = append(paths, restrictedBelow(path)...)
		}
	}
	return paths
}

func homeFolder() string {
	if home, err := os.UserHomeDir(); err == nil {
		return resolved(home)
	}
	if account, err := user.Current(); err == nil { // a service may have no HOME
		return resolved(account.HomeDir)
	}
	return "/root"
}

// resolved returns where a path leads. It need not exist.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := tools.Resolve(path); err == nil {
		return target
	}
	return path // a loop of links, which nothing can open
}

func resolvedAll(paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = resolved(path)
	}
	return all
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	_, below := tools.Below(dir, path)
	return below
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}
