package packaging_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"sigs.k8s.io/yaml"

	. "github.com/posture-operator/posture/test/manifests"
)

// blob is the part of a file-based catalog's documents that OLM resolves by.
type blob struct {
	Schema, Name, Package, DefaultChannel, Image string

	Entries    []struct{ Name, Replaces, SkipRange string }
	Properties []struct {
		Type  string
		Value struct{ PackageName, Version, Kind string }
	}
	text string
}

var _ = Describe("The catalog", func() {
	const (
		first = "posture-operator.v0.1.0"
		// firstChecksum is that of the olm.bundle document in the catalog that 0.1.0 published.
		firstChecksum = "1c244b3faaf8ac1d4b0c188d215ac652d6a0439b4d96c9999e53a67be6ca83a6"
	)
	var (
		pkg, channel blob
		bundles      map[string]blob
	)
	BeforeEach(func() {
		bySchema := map[string][]blob{}
		for document := range strings.SplitSeq(contents("config/catalog/index/posture-operator/catalog.yaml"), "\n---\n") {
			b := blob{text: strings.TrimSpace(document)}
			Expect(yaml.Unmarshal([]byte(document), &b)).To(Succeed())
			bySchema[b.Schema] = append(bySchema[b.Schema], b)
		}
		Expect(bySchema).To(And(HaveKeyWithValue("olm.package", HaveLen(1)), HaveKeyWithValue("olm.channel", HaveLen(1))))
		pkg, channel, bundles = bySchema["olm.package"][0], bySchema["olm.channel"][0], map[string]blob{}
		for _, bundle := range bySchema["olm.bundle"] {
			Expect(bundles).NotTo(HaveKey(bundle.Name))
			bundles[bundle.Name] = bundle
		}
	})

	It("leads from the package through its default channel to the bundle", func() {
		csv := readCSV()
		bundle := bundles[csv.Name]
		Expect([]string{pkg.Name, channel.Package, bundle.Package}).To(HaveEach("posture-operator"))
		Expect(channel.Name).To(Equal(pkg.DefaultChannel))
		Expect(bundle.Image).NotTo(BeEmpty())

		var properties []string
		for _, p := range bundle.Properties {
			properties = append(properties, strings.Join(strings.Fields(p.Type+" "+p.Value.PackageName+" "+p.Value.Kind), " "))
			if p.Type == "olm.package" {
				Expect(p.Value.Version).To(Equal(csv.Spec.Version.String()))
			}
		}
		Expect(properties).To(ConsistOf("olm.package posture-operator", "olm.csv.metadata",
			"olm.gvk PodSecurityPolicySync", "olm.gvk TLSProfilePolicy", "olm.gvk UserGroupResolution"))
	})

	It("holds 0.1.0 as it was released", func() {
		Expect(fmt.Sprintf("%x", sha256.Sum256([]byte(bundles[first].text)))).To(Equal(firstChecksum))
	})

	It("has one head, today's version, from which `replaces` leads through every bundle to 0.1.0", func() {
		replaces := map[string]string{}
		for _, entry := range channel.Entries {
			replaces[entry.Name] = entry.Replaces
		}
		var chain []string
		for name := readCSV().Name; name != "" && !slices.Contains(chain, name); name = replaces[name] {
			chain = append(chain, name)
		}
		Expect(chain).To(And(ConsistOf(slices.Collect(maps.Keys(bundles))), HaveLen(len(channel.Entries))))
		Expect(chain[1:]).To(ContainElement(first))
		Expect(readCSV().Spec.Replaces).To(Equal(chain[1]))
	})

	It("upgrades every older version in one step", func() {
		head := channel.Entries[len(channel.Entries)-1]
		Expect(head.Name).To(Equal(readCSV().Name))
		skips := semver.MustParseRange(head.SkipRange)
		Expect([]semver.Version{semver.MustParse("0.0.1"), semver.MustParse("0.1.0")}).To(HaveEach(Satisfy(skips)))
		Expect(skips(readCSV().Spec.Version.Version)).To(BeFalse())
	})

	It("is what the examples ask for", func() {
		examples := Must(Read("config/catalog/*.yaml"))
		source := Must(Get[operatorsv1alpha1.CatalogSource](examples, "CatalogSource/"))
		for _, example := range []Objects{examples, Must(Read("config/catalog/own-namespace/*.yaml"))} {
			Expect(Must(Get[operatorsv1alpha1.Subscription](example, "Subscription/")).Spec).To(And(
				HaveField("Package", pkg.Name), HaveField("Channel", channel.Name),
				HaveField("CatalogSource", source.Name), HaveField("CatalogSourceNamespace", source.Namespace)))
		}

		catalog, extension := examples.OfKind("ClusterCatalog")[0], examples.OfKind("ClusterExtension")[0]
		Expect(field(catalog, "spec", "source", "image", "ref")).To(Equal(source.Spec.Image))
		Expect(field(extension, "spec", "source", "catalog")).To(And(
			HaveKeyWithValue("packageName", pkg.Name), HaveKeyWithValue("channels", ConsistOf(channel.Name))))
		Expect(examples.Names()).To(ContainElement("ServiceAccount/" + field(extension, "spec", "serviceAccount", "name").(string)))
	})
})
