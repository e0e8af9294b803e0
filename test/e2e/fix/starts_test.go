//go:build e2e

package fix_test

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/posture-operator/posture/test/controlplane"
	. "github.com/posture-operator/posture/test/manifests"
)

// needyVariable passes the path of ./needy into the sandbox, where nothing can be built.
const needyVariable = "POSTURE_E2E_NEEDY"

func buildNeedy() error {
	if os.Getenv(needyVariable) != "" {
		return nil
	}
	program := controlplane.Path("dist", "needy")
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", program, "./needy")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building needy: %w: %s", err, out)
	}
	return os.Setenv(needyVariable, program)
}

// pushNeedy pushes an image that has the program under some names, and runs the first.
func pushNeedy(base v1.Image, image, user string, programs ...string) {
	// This is cap_net_bind_service=+ep, as CoreDNS and Caddy have it.
	bindService := Must(binary.Append(nil, binary.LittleEndian, []uint32{0x02000001, 1 << 10, 0, 0, 0}))
	content := Must(os.ReadFile(os.Getenv(needyVariable)))
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, program := range programs {
		header := &tar.Header{Name: program, Mode: 0o755, Size: int64(len(content))}
		switch program {
		case "sudo", "helper":
			header.Mode = 0o4755
		case "dns":
			header.PAXRecords = map[string]string{"SCHILY.xattr.security.capability": string(bindService)}
		}
		Expect(writer.WriteHeader(header)).To(Succeed())
		Must(writer.Write(content))
	}
	Expect(writer.Close()).To(Succeed())
	layer := Must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }))
	made := Must(mutate.Config(Must(mutate.AppendLayers(base, layer)), v1.Config{User: user, Entrypoint: []string{"/" + programs[0]}}))
	Expect(remote.Write(Must(name.ParseReference(images+"/"+image+":1")), made)).To(Succeed())
}

// A needyPod runs before fix, and must run after it.
type needyPod struct {
	name, image string
	// pod and container are more fields, each with its comma.
	pod, container string
	flags          []string
	// left is why fix leaves it. With none, it must run under enforce: restricted.
	left string
	// harm is a security context, such as a careless fixer would add, with which it does not run.
	harm string
}

const (
	hardened  = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"
	ownVolume = "initContainers: [{name: own, image: IMAGES/chown:1, command: [/chown], volumeMounts: [{name: data, mountPath: /data}]}],"
)

var needyPods = []needyPod{
	{name: "capability", image: "dns", container: "ports: [{containerPort: 53}],", flags: []string{"--inspect-images"}, harm: hardened},
	{name: "sudo", image: "sudo", flags: []string{"--inspect-images"}, left: "it runs sudo", harm: hardened},
	{
		name: "builder", image: "builder", pod: "securityContext: {seccompProfile: {type: Unconfined}},",
		flags: []string{"--assume-non-root"}, left: "would gain no level", harm: hardened,
	},
	{name: "named-user", image: "as", container: `args: ["101:101"],`, flags: []string{"--inspect-images", "--run-as-user", "101"}},
	{name: "root-init", image: "plain", pod: ownVolume, flags: []string{"--run-as-user", "101"}, left: "it runs chown"},
	{name: "meshed", image: "plain", flags: []string{"--run-as-user", "101"}},
}

// write returns the file of its manifest. The pod is ready only once its program has got what it needs.
func (p needyPod) write() string {
	text := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s
  restartPolicy: Never, volumes: [{name: data, emptyDir: {}}],
  containers: [{name: app, image: IMAGES/%s:1, %s readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}]}}
`, p.name, p.pod, p.image, p.container)
	file := filepath.Join(GinkgoT().TempDir(), p.name+".yaml")
	Expect(os.WriteFile(file, []byte(strings.ReplaceAll(text, "IMAGES", images)), 0o600)).To(Succeed())
	return file
}

var _ = It("stops no pod that ran before", func(ctx context.Context) {
	for _, namespace := range []string{"before", "after", "harmed"} {
		Must(admin.Kubectl(ctx, "create", "namespace", namespace))
		Eventually(admin.Kubectl).WithContext(ctx).WithArguments("get", "serviceaccount", "default", "-n", namespace).ShouldNot(BeEmpty())
	}
	// outcomes are by namespace/name.
	outcomes := map[string]string{}
	create := func(namespace, name, file, outcome string) {
		Must(admin.Kubectl(ctx, "create", "-n", namespace, "-f", file))
		outcomes[namespace+"/"+name] = outcome
	}
	const ready, failed = "Running true", "Failed false"
	for _, p := range needyPods {
		file := p.write()
		create("before", p.name, file, ready)
		summary, code := fix(ctx, file, p.flags...)
		if p.left == "" {
			Expect(code).To(BeZero(), summary)
			create("strict", p.name, file, ready)
		} else {
			Expect(summary).To(ContainSubstring(p.left))
			create("after", p.name, file, ready)
		}
		if p.name == "meshed" {
			// A mesh's webhook adds such a container to the pod that fix has written.
			injected := strings.Replace(string(Must(os.ReadFile(file))), "spec: {", "spec: {"+strings.ReplaceAll(ownVolume, "IMAGES", images), 1)
			Expect(os.WriteFile(file, []byte(injected), 0o600)).To(Succeed())
			create("after", p.name, file, ready)
		}
		if p.harm != "" {
			p.container += " securityContext: {" + p.harm + "},"
			create("harmed", p.name, p.write(), failed)
		}
	}
	const each = `jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name}={.status.phase} {.status.containerStatuses[0].ready}{"\n"}{end}`
	Eventually(func(g Gomega) {
		lines := strings.Split(Must(admin.Kubectl(ctx, "get", "pods", "-A", "-o", each)), "\n")
		for pod, outcome := range outcomes {
			g.Expect(lines).To(ContainElement(pod + "=" + outcome))
		}
	}).WithContext(ctx).Should(Succeed())
})
