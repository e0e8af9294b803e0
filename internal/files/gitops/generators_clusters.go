package gitops

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/posture-operator/posture/internal/files/gitops/gotemplate"
	"github.com/posture-operator/posture/internal/files/object"
)

type clustersGenerator struct {
	Selector metav1.LabelSelector
	Values   fields
	FlatList bool
}

// ClusterLabel marks the Secrets that tell Argo CD of a cluster.
const ClusterLabel = "argocd.argoproj.io/secret-type"

// cluster is one that such a Secret defines.
type cluster struct {
	metadata
	name, server, project string
}

func clustersIn(secrets []object.Object) []cluster {
	var all []cluster
	for _, secret := range secrets {
		about := metadataOf(secret.JSON())
		entries, err := entriesOf(secret)
		if err != nil || about.Labels[ClusterLabel] != "cluster" {
			continue
		}
		// SOPS leaves the Secret's own name, which has to do for the others.
		text := func(key string) string {
			if entries[key].isEncrypted() {
				return about.Name
			}
			return entries[key].text
		}
		all = append(all, cluster{about, text("name"), strings.TrimSuffix(text("server"), "/"), text("project")})
	}
	return all
}

func (f *Follower) knownClusters() []cluster {
	return clustersIn(f.Cluster.Known("Secret", ClusterLabel))
}

func (s applicationSet) fromClusters(ctx context.Context, g *clustersGenerator) ([]fields, error) {
	secrets, err := s.Cluster.Search("Secret", ClusterLabel)
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&g.Selector)
	if err != nil {
		return nil, err
	}
	clusters := clustersIn(secrets)
	clusters = slices.DeleteFunc(clusters, func(c cluster) bool { return !selector.Matches(labels.Set(c.Labels)) })
	if len(clusters) == 0 {
		const cause = "the files define no such cluster: give Argo CD's cluster Secrets, which need no config, with -f"
		return nil, &object.Gap{What: "the generator clusters", Cause: cause}
	}
	isOwn := func(c cluster) bool { return c.server == inClusterServer }
	if selector.Empty() && !slices.ContainsFunc(clusters, isOwn) {
		clusters = append(clusters, cluster{name: InCluster, server: inClusterServer})
	}
	var sets []fields
	for _, c := range clusters {
		set, err := s.withValues(ctx, s.inStyle(c.parameters()), g.Values)
		if err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if g.FlatList {
		return []fields{{"clusters": sets}}, nil
	}
	return sets, nil
}

func (c cluster) parameters() fields {
	all := fields{
		"name": c.name, "nameNormalized": gotemplate.Normalize(c.name), "server": c.server, "project": c.project,
	}
	// Only Argo CD's own cluster, where it has no Secret, has no label.
	if len(c.Labels) == 0 {
		return all
	}
	about := fields{"labels": gotemplate.Strings(c.Labels)}
	if len(c.Annotations) > 0 {
		about["annotations"] = gotemplate.Strings(c.Annotations)
	}
	all["metadata"] = about
	return all
}
