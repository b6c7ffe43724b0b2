package locale

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template/parse"
)

// walkSource visits each template of the product, and each node of its Go source.
func walkSource(t *testing.T, template func(path string) error, visit func(ast.Node)) {
	err := filepath.WalkDir(filepath.Join("..", ".."), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "emulator", "demo"}, entry.Name()) {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".html") && !strings.Contains(path, "testdata") {
			return template(path)
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			visit(node)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// phrases returns each phrase in the project's source, with the number of arguments that it is given.
func phrases(t *testing.T) map[string]int {
	found := map[string]int{}
	walkSource(t, func(path string) error { return addTemplatePhrases(path, found) }, func(node ast.Node) {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) == 0 {
			return
		}
		method, _ := call.Fun.(*ast.SelectorExpr)
		literal, _ := call.Args[0].(*ast.BasicLit)
		if method != nil && literal != nil && slices.Contains([]string{"Say", "say", "Phrase"}, method.Sel.Name) {
			phrase, _ := strconv.Unquote(literal.Value)
			found[phrase] = len(call.Args) - 1
		}
	})
	if len(found) < 50 {
		t.Fatalf("found %d phrases", len(found))
	}
	return found
}

// addTemplatePhrases finds the calls of t, which is Say in the console's templates.
func addTemplatePhrases(path string, found map[string]int) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var walk func(parse.Node)
	branch := func(b parse.BranchNode) {
		if walk(b.Pipe); b.ElseList != nil {
			walk(b.ElseList)
		}
		walk(b.List)
	}
	walk = func(node parse.Node) {
		switch n := node.(type) {
		case *parse.ListNode:
			for _, child := range n.Nodes {
				walk(child)
			}
		case *parse.IfNode:
			branch(n.BranchNode)
		case *parse.RangeNode:
			branch(n.BranchNode)
		case *parse.WithNode:
			branch(n.BranchNode)
		case *parse.ActionNode:
			walk(n.Pipe)
		case *parse.TemplateNode:
			if n.Pipe != nil {
				walk(n.Pipe)
			}
		case *parse.PipeNode:
			for _, command := range n.Cmds {
				for i, arg := range command.Args {
					if phrase, ok := arg.(*parse.StringNode); ok && i == 1 && command.Args[0].String() == "t" {
						found[phrase.Text] = len(command.Args) - 2
					}
					walk(arg)
				}
			}
		}
	}
	file, trees := &parse.Tree{Name: path, Mode: parse.SkipFuncCheck}, map[string]*parse.Tree{}
	_, err = file.Parse(string(source), "", "", trees)
	for _, tree := range trees {
		walk(tree.Root)
	}
	return err
}

// An argument shows its number, whatever the verb.
type argument int

func (a argument) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "<%d>", int(a)) }

func TestEveryPhraseIsTranslatedAndKeepsWhatPeopleMustType(t *testing.T) {
	used := phrases(t)
	fixed := regexp.MustCompile("<\\d>|`[^`]+`|/[a-z]+|%!")
	for phrase, count := range used {
		if _, ok := chinese()[phrase]; !ok {
			t.Errorf("no Chinese for %q", phrase)
			continue
		}
		args := make([]any, count)
		for i := range args {
			args[i] = argument(i)
		}
		kept := func(l Language) []string {
			return slices.Sorted(slices.Values(fixed.FindAllString(l.Say(phrase, args...), -1)))
		}
		if !slices.Equal(kept(English), kept(Chinese)) || slices.Contains(kept(English), "%!") {
			t.Errorf("%q has %q in English and %q in Chinese", phrase, kept(English), kept(Chinese))
		}
	}
	for phrase := range chinese() {
		if _, ok := used[phrase]; !ok {
			t.Errorf("nothing says %q", phrase)
		}
	}
}
