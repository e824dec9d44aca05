package firn_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`(?m)\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*\S)`)
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN_ -]`)
)

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// resolves reports whether a link on a page leads somewhere. It trusts links to other sites.
func resolves(files fs.FS, page, target string) bool {
	link, err := url.Parse(target)
	if err != nil || link.IsAbs() {
		return err == nil
	}
	if link.Path != "" {
		page = path.Join(path.Dir(page), link.Path)
	}
	if link.Fragment == "" || path.Ext(page) != ".md" {
		_, err := fs.Stat(files, page)
		return err == nil
	}
	text, err := fs.ReadFile(files, page)
	return err == nil && slices.Contains(anchors(string(text)), link.Fragment)
}

// brokenLinks checks every Markdown file, except in folders that tools fill.
func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	t.Helper()
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "venv", "target", "build", "dist"}, entry.Name())):
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(files, name)
		prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(string(text), ""), "code")
		for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
			if target := match[1] + match[2]; !resolves(files, name, target) {
				broken = append(broken, name+": "+target)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

func TestMarkdownLinksResolve(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS(".")) {
		t.Errorf("broken link in %s", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := brokenLinks(t, fstest.MapFS{
		"docs/a.md": {Data: []byte("# The `a` page's 2^53\n## Twice\n## Twice\n```sh\n# comment\nf[x](code)\n```\n[up](../README.md) [self](#twice)")},
		"README.md": {Data: []byte("[a](docs/a.md#the-a-pages-253) [b](docs/a.md#twice-1) [c](docs/) [d](https://example.com/x) `g[x](span)`\n" +
			"[`e`](docs/a.md#comment) ![f](gone.png \"title\") [g](#twice) [h](../outside.md)\n[i]: docs/b.md\n")},
	})
	want := []string{"README.md: docs/a.md#comment", "README.md: gone.png", "README.md: #twice", "README.md: ../outside.md", "README.md: docs/b.md"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
