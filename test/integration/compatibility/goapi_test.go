package compatibility_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/controllers"
	"github.com/posture-operator/posture/test/controlplane"
)

var _ = Describe("Today's Go packages", func() {
	It("declare every released name, with the same type", func() {
		Expect(missingLines("go-api.txt", exportedLines(controlplane.Path()))).To(BeEmpty())
		Expect(controllers.FieldManager).To(Equal("posture"))
	})
})

// exportedLines has a line for each exported name, field and method of the packages that another module can import.
// It reads only the source, so that it need not compile them.
func exportedLines(root string) (lines []string) {
	GinkgoHelper()
	for _, pattern := range []string{"api/*/*.go", "controllers/*.go", "test/*/*.go"} {
		names, err := filepath.Glob(filepath.Join(root, pattern))
		Expect(err).NotTo(HaveOccurred())
		for _, name := range names {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			Expect(err).NotTo(HaveOccurred())
			if strings.HasSuffix(name, "_test.go") || file.Name.Name == "main" {
				continue
			}
			dir, err := filepath.Rel(root, filepath.Dir(name))
			Expect(err).NotTo(HaveOccurred())
			for _, line := range declarationLines(file) {
				lines = append(lines, dir+": "+hideInternalNames(file, line))
			}
		}
	}
	return lines
}

func declarationLines(file *ast.File) (lines []string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			lines = append(lines, funcLines(node)...)
		case *ast.TypeSpec:
			lines = append(lines, typeLines(node)...)
		case *ast.ValueSpec:
			lines = append(lines, valueLines(node)...)
		default:
			return true
		}
		return false
	})
	return lines
}

func funcLines(declaration *ast.FuncDecl) []string {
	name := declaration.Name.Name
	if declaration.Recv != nil {
		receiver := typeString(declaration.Recv.List[0].Type)
		if !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return nil
		}
		name = "(" + receiver + ")." + name
	}
	if !declaration.Name.IsExported() {
		return nil
	}
	return []string{name + " " + typeString(declaration.Type)}
}

func typeLines(spec *ast.TypeSpec) []string {
	if !spec.Name.IsExported() {
		return nil
	}
	structure, isStruct := spec.Type.(*ast.StructType)
	if !isStruct {
		return []string{"type " + spec.Name.Name + " " + typeString(spec.Type)}
	}
	lines := []string{"type " + spec.Name.Name + " struct"}
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 {
			lines = append(lines, spec.Name.Name+" embeds "+typeString(field.Type))
		}
		for _, name := range field.Names {
			if name.IsExported() {
				lines = append(lines, spec.Name.Name+"."+name.Name+" "+typeString(field.Type))
			}
		}
	}
	return lines
}

func valueLines(spec *ast.ValueSpec) (lines []string) {
	for i, name := range spec.Names {
		if !name.IsExported() {
			continue
		}
		line := name.Name
		if spec.Type != nil {
			line += " " + typeString(spec.Type)
		}
		lines = append(lines, line)
		if i < len(spec.Values) {
			if literal, ok := spec.Values[i].(*ast.BasicLit); ok {
				lines = append(lines, line+" = "+literal.Value)
			}
		}
	}
	return lines
}

// typeString leaves out the names of parameters and results, which no caller depends on.
func typeString(expression ast.Expr) string {
	ast.Inspect(expression, func(node ast.Node) bool {
		if function, ok := node.(*ast.FuncType); ok {
			dropNames(function.Params)
			dropNames(function.Results)
		}
		return true
	})
	return types.ExprString(expression)
}

func dropNames(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var unnamed []*ast.Field
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			unnamed = append(unnamed, &ast.Field{Type: field.Type})
		}
	}
	fields.List = unnamed
}

// hideInternalNames lets the types of internal packages move and be renamed, since no other module can name them.
func hideInternalNames(file *ast.File, line string) string {
	for _, imported := range file.Imports {
		if importPath := strings.Trim(imported.Path.Value, `"`); strings.Contains(importPath, "/internal/") {
			name := path.Base(importPath)
			if imported.Name != nil {
				name = imported.Name.Name
			}
			line = regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\.[A-Z]\w*`).ReplaceAllString(line, "(internal)")
		}
	}
	return line
}
