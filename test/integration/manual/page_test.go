package manual_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// block is a fenced block of a page.
type block struct {
	line     int
	language string
	text     string
	// before is the last line of prose above it.
	before string
}

var fence = regexp.MustCompile("(?ms)^[ >]*(?:```|~~~)([^\n]*)\n(.*?)^[ >]*(?:```|~~~)$")

// split returns a page's fenced blocks, and the rest of its text.
func split(page string) (blocks []block, prose string) {
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		above := strings.TrimSpace(page[:at[0]])
		blocks = append(blocks, block{
			line: strings.Count(page[:at[0]], "\n") + 1, language: page[at[2]:at[3]], text: page[at[4]:at[5]],
			before: above[strings.LastIndex(above, "\n")+1:],
		})
	}
	return blocks, fence.ReplaceAllString(page, "")
}

// The platforms. A block whose line before starts with one of these is for that platform alone.
const (
	plainKubernetes = "On plain Kubernetes"
	openShift       = "On OpenShift"
)

func (b block) isFor(platform string) bool {
	return strings.HasPrefix(b.before, platform) || (!strings.HasPrefix(b.before, plainKubernetes) && !strings.HasPrefix(b.before, openShift))
}

// example is a command of a console block, with what the page says of its result.
type example struct {
	line     int
	command  string
	output   string
	exitCode int
}

// examples reads a console block: commands after "$ ", each followed by its output. The exit code is 0 unless
// "$ echo $?" shows another.
func (b block) examples() ([]example, error) {
	parts := regexp.MustCompile(`(?m)^\$ `).Split(b.text, -1)
	if parts[0] != "" || len(parts) == 1 {
		return nil, fmt.Errorf("line %d: a console block must start with \"$ \"", b.line)
	}
	var examples []example
	line := b.line + 1
	for _, part := range parts[1:] {
		command, output, _ := strings.Cut(part, "\n")
		if command == "echo $?" && len(examples) > 0 {
			code, err := strconv.Atoi(strings.TrimSpace(output))
			if err != nil {
				return nil, fmt.Errorf("line %d: reading the exit code: %w", line, err)
			}
			examples[len(examples)-1].exitCode = code
		} else {
			examples = append(examples, example{line: line, command: command, output: output})
		}
		line += strings.Count(part, "\n")
	}
	return examples, nil
}

var (
	inlineCode    = regexp.MustCompile("`([^`]+)`")
	startsCommand = regexp.MustCompile(`^(\$|\S*posture|kubectl|oc|helm|kustomize|make|go|git|curl|docker|podman|sudo|cat|cd|cp|diff|rm|export) `)
	indentedCode  = regexp.MustCompile(`\n\n(?: {4}|\t).*|<pre|<code`)
)

// notRun lists what looks like a command in a guide, and would not be run: a block of another language, an indented
// block, or code in a sentence that is no part of a command that is run.
func notRun(guide string) []string {
	blocks, prose := split(guide)
	missed := indentedCode.FindAllString(prose, -1)
	var run strings.Builder
	for _, b := range blocks {
		switch b.language {
		case "sh":
			run.WriteString(b.text)
		case "console":
			examples, _ := b.examples() // Following the guide reports the error.
			for _, e := range examples {
				run.WriteString(e.command + "\n")
			}
		case "promql":
			// `make test-alerts` runs the queries of that file.
			if !strings.Contains(contents("config/prometheus/gpu_hours_test.yaml"), "expr: "+b.text) {
				missed = append(missed, b.text)
			}
		default:
			missed = append(missed, b.text)
		}
	}
	for _, match := range inlineCode.FindAllStringSubmatch(prose, -1) {
		if code := oneSpace(match[1]); startsCommand.MatchString(code) && !strings.Contains(run.String(), code) {
			missed = append(missed, code)
		}
	}
	return missed
}

func oneSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

// varies is what differs from run to run: the generated ends of names, ports, times, ages, and the server's version.
var varies = regexp.MustCompile(`-[2-9b-df-hj-np-tv-xz]{6,10}(-[2-9b-df-hj-np-tv-xz]{5})?\b|127\.0\.0\.1:\d+|` +
	`\d{4}-\d\d-\d\dT[\d:]+Z|\b(\d+m\d+s|\d+[ms])\b|\bv1\.\d\d\b`)

// shows reports whether a page's output stands for what was printed. The width of columns does not count. "..." stands
// for any lines if it is alone on its line, and otherwise for any text within one.
func shows(page, printed string) bool {
	steady := func(text string) []string {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		for i, line := range lines {
			indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
			lines[i] = strings.TrimRight(indent+varies.ReplaceAllString(oneSpace(line), "*"), " ")
		}
		return lines
	}
	var pattern strings.Builder
	for _, line := range steady(page) {
		if line == "..." {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`) + `\n`)
		}
	}
	return regexp.MustCompile(`^` + pattern.String() + `$`).MatchString(strings.Join(steady(printed), "\n") + "\n")
}
