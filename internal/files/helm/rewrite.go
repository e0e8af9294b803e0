package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template/parse"
)

// rewriter prints a template again, with calls that let a run note who wrote what. Helm's engine offers no other way to
// trace its output. The output stays the same.
type rewriter struct {
	text strings.Builder

	run *run
	// source is the template, and sourceID its index among those of the run.
	source   Template
	sourceID int
	// scope says which values the dot and the variables stand for, as far as the text shows.
	scope map[string][]string
	// named gathers the values that the action in hand names.
	named [][]string
}

// rewrite returns a text that cannot be parsed as it is, for Helm to report.
func (r *run) rewrite(s Template, isFile bool) string {
	const top = "posture's top"
	trees, parser := map[string]*parse.Tree{}, parse.New(top)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(s.Text, "", "", trees); err != nil {
		return s.Text
	}
	w := rewriter{run: r, source: s, sourceID: r.addSource(s)}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		root := trees[name].Root
		if name != top {
			w.printf("{{define %q}}", name)
		}
		// An empty template does not replace another of its name, so it has to stay empty.
		w.scope = map[string][]string{}
		if parse.IsEmptyTree(root) {
			w.write(root.String())
		} else {
			if name == top && isFile {
				w.write("{{postureFile $}}")
			}
			w.list(root)
		}
		if name != top {
			w.write("{{end}}")
		}
	}
	return w.text.String()
}

func (w *rewriter) printf(format string, args ...any) { fmt.Fprintf(&w.text, format, args...) }

func (w *rewriter) write(text string) { w.text.WriteString(text) }

func (w *rewriter) action(n *parse.ActionNode) {
	w.write("{{")
	w.pipe(n.Pipe)
	if len(n.Pipe.Decl) == 0 {
		start := max(strings.LastIndex(w.source.Text[:n.Pos], "{{"), 0)
		w.printf(" | posturePrint %d", w.run.addSite(site{Source: w.sourceID, Offset: start, Values: w.named}))
	} else {
		w.scope[n.Pipe.Decl[0].Ident[0]] = w.firstNamed()
	}
	w.write("}}")
}

func (w *rewriter) list(list *parse.ListNode) {
	for _, node := range list.Nodes {
		w.named = nil
		switch n := node.(type) {
		case *parse.TextNode:
			id := w.run.addSite(site{Source: w.sourceID, Offset: int(n.Pos), IsText: true, text: string(n.Text)})
			w.printf("{{postureText %d}}", id)
		case *parse.ActionNode:
			w.action(n)
		case *parse.IfNode:
			w.branch("if", &n.BranchNode)
		case *parse.WithNode:
			w.branch("with", &n.BranchNode)
		case *parse.RangeNode:
			w.branch("range", &n.BranchNode)
		case *parse.TemplateNode:
			w.printf("{{postureNest 1}}{{template %q ", n.Name)
			if n.Pipe != nil {
				w.pipe(n.Pipe)
			}
			w.write("}}{{postureNest -1}}")
		default:
			w.write(n.String())
		}
	}
}

func (w *rewriter) firstNamed() []string {
	if len(w.named) == 0 {
		return nil
	}
	return w.named[0]
}

func (w *rewriter) branch(keyword string, n *parse.BranchNode) {
	w.printf("{{%s ", keyword)
	w.pipe(n.Pipe)
	w.write("}}")
	dot := w.scope["."]
	switch keyword {
	case "with":
		w.scope["."] = w.firstNamed()
	case "range":
		w.scope["."] = nil
	}
	w.list(n.List)
	w.scope["."] = dot
	if n.ElseList != nil {
		w.write("{{else}}")
		w.list(n.ElseList)
	}
	w.write("{{end}}")
}

func (w *rewriter) pipe(pipe *parse.PipeNode) {
	for i, variable := range pipe.Decl {
		w.write(variable.String())
		switch {
		case i < len(pipe.Decl)-1:
			w.write(", ")
		case pipe.IsAssign:
			w.write(" = ")
		default:
			w.write(" := ")
		}
	}
	for i, command := range pipe.Cmds {
		if i > 0 {
			w.write(" | ")
		}
		w.command(command)
	}
}

func (w *rewriter) command(command *parse.CommandNode) {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	// include and tpl write to a text of their own. What tpl is given has to be rewritten too.
	enter := ""
	if isCall && len(command.Args) > 1 {
		enter = map[string]string{"include": "postureInclude", "tpl": "postureTpl"}[function.Ident]
	}
	for i, arg := range command.Args {
		if i > 0 {
			w.write(" ")
		}
		if i == 1 && enter != "" {
			w.printf("(%s ", enter)
			w.arg(arg)
			w.write(")")
		} else {
			w.arg(arg)
		}
	}
	if enter != "" {
		w.write(" | postureLeave")
	}
}

func (w *rewriter) arg(arg parse.Node) {
	switch n := arg.(type) {
	case *parse.PipeNode:
		w.write("(")
		w.pipe(n)
		w.write(")")
		return
	case *parse.ChainNode:
		w.arg(n.Node)
		w.write("." + strings.Join(n.Field, "."))
		return
	case *parse.DotNode:
		w.name(".", nil)
	case *parse.FieldNode:
		w.name(".", n.Ident)
	case *parse.VariableNode:
		w.name(n.Ident[0], n.Ident[1:])
	}
	w.write(arg.String())
}

// name notes the value that some fields of the dot or of a variable stand for.
func (w *rewriter) name(of string, fields []string) {
	at := slices.Index(fields, "Values")
	known := w.scope[of]
	if at >= 0 {
		w.named = append(w.named, slices.Concat(w.source.Prefix, fields[at+1:]))
	} else if known != nil {
		w.named = append(w.named, slices.Concat(known, fields))
	}
}
