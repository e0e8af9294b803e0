//go:build e2e

package release_test

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// publication is what `make release` left.
type publication struct {
	github
	checkout, publicKey string
	// binary is the program from the archive.
	binary string
}

var published publication

func publish() publication {
	keys := GinkgoT().TempDir()
	in(keys, "COSIGN_PASSWORD=").must(tool("cosign"), "generate-key-pair")
	p := publication{github: startGitHub(), checkout: clone(), publicKey: filepath.Join(keys, "cosign.pub")}
	releasing(p.checkout, p.github, "COSIGN_KEY="+filepath.Join(keys, "cosign.key"), "OPM_IMAGE="+pushOpm()).must("make", "release")
	p.binary = filepath.Join(unpack(filepath.Join(p.files, archiveName(version))), "posture")
	return p
}

// releasing is a checkout whose release goes to the stand-in for GitHub and to the registry on loopback.
func releasing(checkout string, to github, variables ...string) place {
	in(checkout).must("git", "remote", "set-url", "origin", to.url+"/"+project)
	return in(checkout, append(variables,
		"GITHUB_TOKEN=none", "GITHUB_API_URL="+to.url, "GITHUB_UPLOAD_URL="+to.url, "COSIGN_PASSWORD=",
		"TARGETS="+platform, "IMG="+tagged(""), "PUSH_FLAGS=--tls-verify=false", "HELM_PUSH_FLAGS=--plain-http",
	)...)
}

func pushOpm() string {
	dir, image := GinkgoT().TempDir(), registryHost+"/opm:stand-in"
	in(source).must("go", "build", "-ldflags", "-s -w", "-o", dir, "./test/release/testdata/opm")
	write(filepath.Join(dir, "Dockerfile"), "FROM scratch\nCOPY opm /bin/opm\n")
	in(dir).must("buildah", "build", "--tag", image, ".")
	in(dir).must("buildah", "push", image)
	return image
}

// tagged names the operator's image, or with a suffix the bundle's or the catalog's.
func tagged(suffix string) string { return registryHost + "/" + project + suffix + ":v" + version }

func chart() string { return registryHost + "/posture-operator/charts/posture-operator" }

// pinned asks the registry for a tag's digest, and returns the name with that in the tag's place.
func pinned(image string) string {
	GinkgoHelper()
	digest, err := crane.Digest(image)
	Expect(err).NotTo(HaveOccurred())
	return image[:strings.LastIndex(image, ":")] + "@" + digest
}

func fileIn(image, path string) string {
	GinkgoHelper()
	pulled, err := crane.Pull(image, crane.WithPlatform(&v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}))
	Expect(err).NotTo(HaveOccurred())
	content := mutate.Extract(pulled)
	defer content.Close()
	for files := tar.NewReader(content); ; {
		header, err := files.Next()
		Expect(err).NotTo(HaveOccurred(), "looking for %s in %s", path, image)
		if header.Name == path {
			file, err := io.ReadAll(files)
			Expect(err).NotTo(HaveOccurred())
			return string(file)
		}
	}
}

func checksum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

var _ = Describe("A release", func() {
	It("is a draft of its tag, and changes no committed file", func() {
		var request struct {
			Tag   string `json:"tag_name"`
			Draft bool
		}
		Expect(json.Unmarshal([]byte(read(published.request)), &request)).To(Succeed())
		Expect(request.Tag).To(Equal("v" + version))
		Expect(request.Draft).To(BeTrue())
		Expect(in(published.checkout).must("git", "status", "--porcelain")).To(BeEmpty())
	})

	It("has its files, under signed checksums", func() {
		listed := []string{
			archiveName(version), archiveName(version) + ".sbom.json", "posture-operator-" + version + ".tgz", "install.yaml", "dashboard.json",
		}
		Expect(fs.Glob(os.DirFS(published.files), "*")).To(ConsistOf(append(listed, "checksums.txt", "checksums.txt.sigstore.json", "krew.yaml")))
		checked := in(published.files).must("sha256sum", "--check", "checksums.txt")
		for _, name := range listed {
			Expect(checked).To(ContainSubstring(name + ": OK"))
		}
		Expect(verifyChecksums(published.files, published.publicKey)).To(BeZero())

		changed := GinkgoT().TempDir()
		write(filepath.Join(changed, "checksums.txt"), read(published.files, "checksums.txt")+"\n")
		write(filepath.Join(changed, "checksums.txt.sigstore.json"), read(published.files, "checksums.txt.sigstore.json"))
		Expect(verifyChecksums(changed, published.publicKey)).NotTo(BeZero())
	})

	It("lists the program's modules in its SBOM", func() {
		var sbom struct {
			SPDXVersion string
			Packages    []struct{ Name string }
		}
		Expect(json.Unmarshal([]byte(read(published.files, archiveName(version)+".sbom.json")), &sbom)).To(Succeed())
		Expect(sbom.SPDXVersion).To(HavePrefix("SPDX-2"))
		Expect(sbom.Packages).To(ContainElements(
			HaveField("Name", "github.com/"+project), HaveField("Name", "k8s.io/pod-security-admission"), HaveField("Name", "stdlib")))
	})

	It("has a krew manifest for its archive, which works under a plugin's name", func() {
		var plugin struct {
			Spec struct {
				Version   string
				Platforms []struct{ URI, SHA256, Bin string }
			}
		}
		Expect(yaml.Unmarshal([]byte(read(published.files, "krew.yaml")), &plugin)).To(Succeed())
		Expect(plugin.Spec.Version).To(Equal("v" + version))
		Expect(plugin.Spec.Platforms).To(HaveLen(1))
		entry := plugin.Spec.Platforms[0]
		Expect(entry.URI).To(Equal("https://github.com/" + project + "/releases/download/v" + version + "/" + archiveName(version)))
		Expect(entry.SHA256).To(Equal(checksum(read(published.files, archiveName(version)))))

		unpacked, plugins := filepath.Dir(published.binary), GinkgoT().TempDir()
		Expect(filepath.Join(unpacked, "LICENSE")).To(BeARegularFile(), "krew's index requires it")
		Expect(os.Symlink(filepath.Join(unpacked, entry.Bin), filepath.Join(plugins, "kubectl-posture"))).To(Succeed())
		Expect(in(plugins, "PATH="+plugins).must(tool("kubectl"), "posture", "version")).To(HavePrefix("posture v" + version + " "))
	})

	It("has the archive's program in its image", func() {
		Expect(checksum(fileIn(tagged(""), "posture"))).To(Equal(checksum(read(published.binary))))
	})

	It("leads by digests from the catalog to the bundle to the operator", func() {
		catalog := fileIn(tagged("-catalog"), "configs/posture-operator/catalog.yaml")
		Expect(catalog).To(ContainSubstring("image: " + pinned(tagged("-bundle")) + "\nname: posture-operator.v" + version + "\n"))
		Expect(catalog).To(ContainSubstring("- name: posture-operator.v" + version + "\n  replaces: posture-operator.v"))
		Expect(read(published.checkout, "dist/catalog.yaml")).To(Equal(catalog))

		csv := fileIn(tagged("-bundle"), "manifests/posture-operator.clusterserviceversion.yaml")
		Expect(csv).To(ContainSubstring("  version: " + version + "\n"))
		Expect(csv).To(ContainSubstring("  image: " + pinned(tagged("")) + "\n"))
		Expect(csv).NotTo(ContainSubstring(tagged("")))
	})

	It("pushes the chart that it attaches, which names its image", func() {
		dir, name := GinkgoT().TempDir(), "posture-operator-"+version+".tgz"
		in(dir).must(tool("helm"), "pull", "--plain-http", "--version", version, "oci://"+chart())
		Expect(checksum(read(dir, name))).To(Equal(checksum(read(published.files, name))))
		Expect(in(dir).must(tool("helm"), "template", name)).To(ContainSubstring(tagged("")))
		Expect(read(published.files, "install.yaml")).To(ContainSubstring("image: " + tagged("")))
	})

	It("signs the images and the chart, and lists their digests", func() {
		verify := func(image string) int {
			_, code := in(source).run(tool("cosign"), "verify", "--key", published.publicKey, "--insecure-ignore-tlog", image)
			return code
		}
		var digests []string
		for _, image := range []string{tagged(""), tagged("-bundle"), tagged("-catalog"), chart() + ":" + version} {
			Expect(verify(image)).To(BeZero(), image)
			digests = append(digests, pinned(image))
		}
		Expect(strings.Fields(read(published.checkout, "dist/digests.txt"))).To(Equal(digests))
		Expect(verify(registryHost + "/opm:stand-in")).NotTo(BeZero())
	})

	It("fails with the cause if the registry takes no image", func() {
		out, code := in(published.checkout).run("make", "operator-push", "IMG="+tagged(""), "PLATFORMS="+platform, "PUSH_FLAGS=--tls-verify=true")
		Expect(code).NotTo(BeZero())
		Expect(out).To(ContainSubstring("HTTP response to HTTPS client"))
	})

	DescribeTable("is refused before anything is published", func(change func(checkout string), message string) {
		checkout, to := clone(), startGitHub()
		change(checkout)
		out, code := releasing(checkout, to, "COSIGN_KEY=none").run("make", "release")
		Expect(code).NotTo(BeZero())
		Expect(out).To(ContainSubstring(message))
		Expect(to.request).NotTo(BeAnExistingFile())
	},
		Entry("if the tag is not that of VERSION", func(checkout string) {
			in(checkout).must("git", "tag", "--delete", "v"+version)
			in(checkout).must("git", "tag", "v99.0.0")
		}, "the tag is v99.0.0, but VERSION is"),
		Entry("if a file is not committed", func(checkout string) { write(filepath.Join(checkout, "README.md"), "") }, "dirty state"),
	)
})
