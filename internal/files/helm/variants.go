package helm

import (
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
)

// Capabilities are what a chart is told of its cluster. The zero value gives Helm's defaults.
type Capabilities struct {
	KubeVersion string
	// APIVersions are served beside those of Kubernetes itself.
	APIVersions []string
}

// Check returns an error if the version is none.
func (c Capabilities) Check() error {
	_, err := c.forHelm()
	return err
}

func (c Capabilities) forHelm() (*common.Capabilities, error) {
	all := common.DefaultCapabilities.Copy()
	all.APIVersions = slices.Concat(all.APIVersions, c.APIVersions)
	if c.KubeVersion == "" {
		return all, nil
	}
	version, err := common.ParseKubeVersion(c.KubeVersion)
	if err != nil {
		return nil, err
	}
	all.KubeVersion = *version
	return all, nil
}

var (
	asksForUpgrade = regexp.MustCompile(`\.(IsUpgrade|IsInstall)\b|\b(gt|lt|eq|ne|ge|le)\b[^}]*\.Release\.Revision`)
	quotedAPI      = regexp.MustCompile(`"([a-z0-9.-]+/v\d\w*(?:/\w+)?)"`)
)

// Upgrade returns the request for the same release when it is upgraded, or nil if no template can tell.
func (r *Request) Upgrade(first *Rendering) *Request {
	canTell := func(t Template) bool {
		has := func(text string) bool { return strings.Contains(t.Text, text) }
		// The pattern is slow, and a chart may have megabytes of CRDs among its templates.
		hasSign := has(".IsUpgrade") || has(".IsInstall") || has(".Revision")
		return hasSign && has("Release") && asksForUpgrade.MatchString(t.Text)
	}
	if !slices.ContainsFunc(first.Templates, canTell) {
		return nil
	}
	variant := *r
	variant.Keys, variant.IsVariant, variant.IsUpgrade = first.Keys, true, true
	return &variant
}

// WithEveryAPI returns the request for a cluster that serves every API for which the templates ask. It is nil if they
// ask for none, or if the request says what is served.
func (r *Request) WithEveryAPI(first *Rendering) *Request {
	if len(r.Capabilities.APIVersions) > 0 {
		return nil
	}
	variant := *r
	variant.Keys, variant.IsVariant = first.Keys, true
	for _, template := range first.Templates {
		if !strings.Contains(template.Text, "APIVersions") && !strings.Contains(template.Text, "apiVersions") {
			continue
		}
		for _, match := range quotedAPI.FindAllStringSubmatch(template.Text, -1) {
			if !common.DefaultCapabilities.APIVersions.Has(match[1]) {
				variant.Capabilities.APIVersions = append(variant.Capabilities.APIVersions, match[1])
			}
		}
	}
	if len(variant.Capabilities.APIVersions) == 0 {
		return nil
	}
	return &variant
}
