package helm

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// source is the text of a template.
type source struct {
	// name is empty for a template from an archive, and for a text that a chart gives to tpl.
	name, text string
	// prefix is the keys that lead to its chart's values.
	prefix []string
}

// site is a place in a template that writes to the output: a literal text, or an action.
type site struct {
	source *source
	offset int
	isText bool
	// text is a literal's.
	text string
	// values are the paths of the values that an action names.
	values [][]string
}

// rewriter prints a template again, with calls that let a run count its work and note who wrote what. Helm's engine
// offers no other way to stop a template or to trace its output. The output stays the same.
type rewriter struct {
	text strings.Builder

	run    *run
	source *source
	// scope says which values the dot and the variables stand for, as far as the text shows.
	scope map[string][]string
	// named gathers the values that the action in hand names.
	named [][]string
}

// rewrite returns a text that cannot be parsed as it is, for Helm to report.
func (r *run) rewrite(s *source, isFile bool) string {
	const top = "posture's top"
	trees, parser := map[string]*parse.Tree{}, parse.New(top)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(s.text, "", "", trees); err != nil {
		return s.text
	}
	w := rewriter{run: r, source: s}
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		root := trees[name].Root
		if name != top {
			w.printf("{{define %q}}", name)
		}
		// An empty template does not replace another of its name, so it has to stay empty.
		if w.scope = map[string][]string{}; parse.IsEmptyTree(root) {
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

func (w *rewriter) addSite(s site) int {
	s.source = w.source
	w.run.sites = append(w.run.sites, &s)
	return len(w.run.sites) - 1
}

func (w *rewriter) list(list *parse.ListNode) {
	for _, node := range list.Nodes {
		w.named = nil
		switch n := node.(type) {
		case *parse.TextNode:
			w.printf("{{postureText %d}}", w.addSite(site{offset: int(n.Pos), isText: true, text: string(n.Text)}))
		case *parse.ActionNode:
			w.write("{{")
			if w.pipe(n.Pipe); len(n.Pipe.Decl) == 0 {
				w.printf(" | posturePrint %d", w.addSite(site{offset: max(strings.LastIndex(w.source.text[:n.Pos], "{{"), 0), values: w.named}))
			} else {
				w.scope[n.Pipe.Decl[0].Ident[0]] = w.firstNamed()
			}
			w.write("}}")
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
		w.printf("{{postureSteps %d}}", len(n.List.Nodes))
	}
	w.list(n.List)
	if w.scope["."] = dot; n.ElseList != nil {
		w.write("{{else}}")
		w.list(n.ElseList)
	}
	w.write("{{end}}")
}

func (w *rewriter) pipe(pipe *parse.PipeNode) {
	for i, variable := range pipe.Decl {
		switch w.write(variable.String()); {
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
			if readsWholeValues(command) {
				w.write("postureWhole | ")
			}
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
		switch kind := arg.Type(); {
		case i == 1 && enter != "":
			w.argThrough(enter, arg)
		case i > 0 && readsWholeValues(command) && kind != parse.NodeNumber && kind != parse.NodeString && kind != parse.NodeNil:
			w.argThrough("postureWhole", arg)
		default:
			w.arg(arg)
		}
	}
	if enter != "" {
		w.write(" | postureLeave")
	} else if isCall {
		w.write(" | postureResult")
	}
}

// wholeValueFuncs matches the functions whose work grows with all that their arguments hold, however small the result.
var wholeValueFuncs = regexp.MustCompile(`^((must)?([tT]o|[fF]rom)(Pretty|Raw)?(Yaml|Json|Toml|String)\w*|(must)?[dD]eepCopy|print(f|ln)?|s?quote|cat|join|\w+sum)$`)

func readsWholeValues(command *parse.CommandNode) bool {
	function, isCall := command.Args[0].(*parse.IdentifierNode)
	return isCall && wholeValueFuncs.MatchString(function.Ident)
}

func (w *rewriter) argThrough(function string, arg parse.Node) {
	w.printf("(%s ", function)
	w.arg(arg)
	w.write(")")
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
	if at := slices.Index(fields, "Values"); at >= 0 {
		w.named = append(w.named, slices.Concat(w.source.prefix, fields[at+1:]))
	} else if known := w.scope[of]; known != nil {
		w.named = append(w.named, slices.Concat(known, fields))
	}
}
