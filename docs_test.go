package tickscope_test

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
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	uses := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		title := linkTarget.ReplaceAllString(strings.TrimSpace(match[1]), "")
		name := punctuation.ReplaceAllString(strings.ToLower(title), "")
		name = strings.ReplaceAll(name, " ", "-")
		anchor := name
		if uses[name] > 0 {
			anchor = fmt.Sprintf("%s-%d", name, uses[name])
		}
		uses[name]++
		anchors = append(anchors, anchor)
	}
	return anchors
}

// readPages returns the Markdown files by path, without their code blocks.
func readPages(t *testing.T, files fs.FS) map[string]string {
	pages := map[string]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", "dist", "testdata"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if path.Ext(name) != ".md" {
			return nil
		}
		text, err := fs.ReadFile(files, name)
		pages[name] = codeBlock.ReplaceAllString(string(text), "")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

// brokenLinks lists the relative links that lead to no file or to no heading.
func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	pages := readPages(t, files)
	for name, page := range pages {
		prose := codeSpan.ReplaceAllString(page, "")
		for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
			link, err := url.Parse(match[1])
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if link.IsAbs() {
				continue
			}
			target := name
			if link.Path != "" {
				target = path.Join(path.Dir(name), link.Path)
			}
			_, err = fs.Stat(files, target)
			namesHeading := link.Fragment != "" && path.Ext(target) == ".md"
			if err != nil || (namesHeading && !slices.Contains(anchorsOf(pages[target]), link.Fragment)) {
				broken = append(broken, name+": "+match[1])
			}
		}
	}
	slices.Sort(broken)
	return broken
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS(".")) {
		t.Errorf("%s leads nowhere", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"docs/b.md": {Data: []byte("# What `try` can't do\r\n## Loss\n## Loss\n```sh\n# comment\n```\n[up](../a.md#gone)")},
		"a.md": {Data: []byte("# Top\n[ok](#top) [ok](docs) [ok](docs/b.md#what-try-cant-do) [ok](docs/b.md#loss-1)\n" +
			"[ok](https://example.com/x.md) `a[0](code)` [no](docs/b.md#comment) ![no](gone.png)")},
	}
	want := []string{"a.md: docs/b.md#comment", "a.md: gone.png", "docs/b.md: ../a.md#gone"}
	if got := brokenLinks(t, files); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
