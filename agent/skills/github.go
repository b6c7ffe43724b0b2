package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
)

// maxRefParts bounds the guesses at where a branch's name ends.
const maxRefParts = 4

// A repository is a place on GitHub as a person writes it.
type repository struct {
	owner, name string
	// parts lead to a folder. If hasRef, they begin with a branch, tag or commit, whose name may hold slashes.
	parts  []string
	hasRef bool
	skill  string
}

// parseRepository reads owner/repo[/folder][@skill], or the address of a page on github.com or on host.
func parseRepository(source, host string) (r repository, _ error) {
	malformed := fmt.Errorf("%.200q is not owner/repo, owner/repo/folder, owner/repo@skill or a link to a folder on GitHub", source)
	source = strings.TrimSpace(source)
	if strings.HasPrefix(source, "github.com/") {
		source = "https://" + source
	}
	if strings.Contains(source, "://") {
		link, err := url.Parse(source)
		if err != nil || !slices.Contains([]string{"github.com", "www.github.com", strings.ToLower(host)}, strings.ToLower(link.Host)) {
			return r, malformed
		}
		source = link.Path
	} else if strings.HasPrefix(source, "/") {
		return r, malformed
	}
	if at := strings.LastIndex(source, "@"); at > strings.LastIndex(source, "/") {
		source, r.skill = source[:at], source[at+1:]
	}
	source = strings.Trim(source, "/")
	parts := strings.Split(source, "/")
	if len(parts) < 2 || !fs.ValidPath(source) || strings.ContainsAny(parts[0]+parts[1], ` :?#%\`) {
		return r, malformed
	}
	r.owner, r.name, r.parts = parts[0], strings.TrimSuffix(parts[1], ".git"), parts[2:]
	if n := len(r.parts); n > 0 && strings.EqualFold(r.parts[n-1], fileName) {
		r.parts = r.parts[:n-1]
	}
	if r.hasRef = len(r.parts) > 1 && (r.parts[0] == "tree" || r.parts[0] == "blob"); r.hasRef {
		r.parts = r.parts[1:]
	}
	return r, nil
}

// InstallGitHub installs a skill from a public repository's archive.
func (s Shelf) InstallGitHub(ctx context.Context, c Config, source string, pick Pick) (*Skill, error) {
	base, err := url.Parse(c.gitHub())
	if err != nil {
		return nil, c.Validate()
	}
	r, err := parseRepository(source, base.Host)
	if err != nil {
		return nil, err
	}
	download, err := os.CreateTemp("", "clawgate-skill-*.zip")
	if err != nil {
		return nil, err
	}
	defer os.Remove(download.Name())
	defer download.Close()
	var size int64
	folder, err := r.fetch(ctx, c, base, func(body io.Reader) (err error) {
		size, err = io.Copy(download, io.LimitReader(body, maxArchive+1))
		return err
	})
	if errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("%s/%s was not found: it may be private, or have no such branch", r.owner, r.name)
	} else if err != nil {
		return nil, fmt.Errorf("download %s/%s: %w", r.owner, r.name, err)
	}
	archive, err := openZIP(download, size)
	if err != nil {
		return nil, err
	}
	// Everything lies in one folder, whose name varies.
	tops, err := fs.ReadDir(archive, ".")
	if err != nil || len(tops) != 1 {
		return nil, errors.New("the download is not a repository's archive")
	}
	top := path.Join(tops[0].Name(), folder)
	if info, err := fs.Stat(archive, top); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s/%s has no folder %.200q", r.owner, r.name, folder)
	}
	pick.Name = cmp.Or(pick.Name, r.skill)
	return s.installFrom(archive, top, path.Base(cmp.Or(folder, r.name)), pick)
}

// fetch hands the repository's archive to save, and returns the folder that is meant in it.
func (r repository) fetch(ctx context.Context, c Config, base *url.URL, save func(io.Reader) error) (folder string, err error) {
	get := func(ref string) error {
		address := *base
		address.Path = path.Join("/", base.Path, r.owner, r.name, "archive", ref+".zip")
		return c.get(ctx, &address, save)
	}
	if !r.hasRef {
		return path.Join(r.parts...), get("HEAD")
	}
	for n := 1; n <= min(len(r.parts), maxRefParts); n++ {
		if err = get(path.Join(r.parts[:n]...)); !errors.Is(err, errNotFound) {
			return path.Join(r.parts[n:]...), err
		}
	}
	return "", err
}
