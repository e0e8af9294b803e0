package fix

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// A program is what a manifest, and an image that was read, show of what a container does.
type program struct {
	// commands are the names of the programs that it runs.
	commands []string
	// hasLowPort says that it listens below 1024.
	hasLowPort bool
}

var (
	// setuidCommands work for another user than root only by their setuid bit, which needs escalation and capabilities.
	setuidCommands = strings.Fields(`sudo su doas pkexec newuidmap newgidmap rootlesskit fusermount fusermount3`)
	// rootCommands do their usual job only for root.
	rootCommands = strings.Fields(`chown chgrp chroot chcon setcap setfacl mount umount mknod modprobe sysctl iptables
		ip6tables iptables-restore nft nsenter gosu su-exec setpriv runuser useradd adduser usermod groupadd addgroup
		groupmod apt apt-get dpkg apk yum dnf microdnf zypper update-ca-certificates update-ca-trust`)
	// leadingWords may stand before the name of the program that is run.
	leadingWords = strings.Fields(`sh bash ash dash zsh busybox pipefail exec env time timeout nice nohup xargs eval tini
		dumb-init if then elif else while until do ! {`)

	comment       = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	commandBreak  = regexp.MustCompile("[;&|()`\n]|\\s-exec(dir)?\\s")
	optionOrValue = regexp.MustCompile(`^(-|\d|\w+=|$)`)
)

// handlers lead from a container to what may run a command in it, or connect to one of its ports.
var handlers = []fieldpath.Path{
	"/livenessProbe", "/readinessProbe", "/startupProbe", "/lifecycle/postStart", "/lifecycle/preStop",
}

const firstUnprivilegedPort = 1024

// programOf takes a container as it is written, so that a blemish in one field hides no other.
func programOf(written any, variants []ImageVariant) program {
	command, args := textsAt(written, "/command"), textsAt(written, "/args")
	lines := [][]string{slices.Concat(command, args)}
	var ports []string
	listed, _ := fieldpath.Path("/ports").In(written).([]any)
	for _, port := range listed {
		ports = append(ports, textsAt(port, "/containerPort")...)
	}
	for _, handler := range handlers {
		probe := handler.In(written)
		if probe == nil {
			continue
		}
		lines = append(lines, textsAt(probe, "/exec/command"))
		for _, port := range []fieldpath.Path{"/httpGet/port", "/tcpSocket/port", "/grpc/port"} {
			ports = append(ports, textsAt(probe, port)...)
		}
	}
	for _, variant := range variants {
		ports = append(ports, variant.Ports...)
		if len(command) == 0 && len(args) == 0 {
			lines = append(lines, slices.Concat(variant.Entrypoint, variant.Cmd))
		} else if len(command) == 0 {
			lines = append(lines, slices.Concat(variant.Entrypoint, args))
		}
	}
	found := program{hasLowPort: slices.ContainsFunc(ports, isLowPort)}
	for _, line := range lines {
		found.commands = append(found.commands, commandsIn(strings.Join(line, " "))...)
	}
	return found
}

// textsAt returns a field's one value, or those of its list.
func textsAt(holder any, field fieldpath.Path) []string {
	value := field.In(holder)
	if value == nil {
		return nil
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	texts := make([]string, len(values))
	for i := range values {
		texts[i] = fmt.Sprint(values[i])
	}
	return texts
}

// isLowPort takes "53" or "53/udp".
func isLowPort(port string) bool {
	digits, _, _ := strings.Cut(port, "/")
	number, err := strconv.Atoi(digits)
	return err == nil && number > 0 && number < firstUnprivilegedPort
}

// commandsIn reads a command line or a shell script loosely. To find too much only leaves a workload to a person.
func commandsIn(script string) []string {
	if script == "" {
		return nil
	}
	var names []string
	for _, command := range commandBreak.Split(comment.ReplaceAllString(script, ""), -1) {
		for word := range strings.FieldsSeq(command) {
			word = strings.Trim(word, `"'\`)
			name := path.Base(word)
			if !optionOrValue.MatchString(word) && !slices.Contains(leadingWords, name) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

// firstOf returns the first of some commands that it runs, or nothing.
func (p program) firstOf(commands []string) string {
	for _, name := range p.commands {
		if slices.Contains(commands, name) {
			return name
		}
	}
	return ""
}

// rootCommand returns a command that suggests that it runs as root, or nothing. An init container that runs chmod is
// there to open up a volume that is not its own.
func (p program) rootCommand(holder Holder) string {
	if holder.List == initContainers && slices.Contains(p.commands, "chmod") && p.firstOf(rootCommands) == "" {
		return "chmod"
	}
	return p.firstOf(rootCommands)
}
