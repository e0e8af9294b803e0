package sccreview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/cli/internal/target"
	"github.com/posture-operator/posture/internal/files"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
	"github.com/posture-operator/posture/internal/podsecurity/fix"
	"github.com/posture-operator/posture/internal/podsecurity/fix/inspect"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/scc"
	"github.com/posture-operator/posture/internal/words"
)

func (r *run) readCluster(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (answer, error) {
	only := r.source.NamespaceFlag()
	progress.Set("Reading namespaces, their grants and their workloads")
	inventory, err := cluster.Inventory(ctx, podfacts.Scope{Namespace: only})
	if err != nil {
		return answer{}, err
	}
	if len(inventory.Namespaces) == 0 || inventory.Facts(inventory.Namespaces[0].Name).Access == nil {
		if len(inventory.Unread) > 0 {
			return answer{}, errors.New(words.Some(inventory.Unread, 5))
		}
		return answer{}, errors.New("the cluster has no SecurityContextConstraints, which are OpenShift's")
	}
	sightings := podfacts.Sightings{}
	// What may not be listed is in Unread already, and then no grant is called needless.
	if len(inventory.Unread) == 0 {
		progress.Set("Reading the pods' images and users")
		if err := sightings.ReadCluster(ctx, cluster.Client, only); err != nil {
			return answer{}, err
		}
	}
	inventory.Evidence.Sightings = sightings
	namespaces := slices.DeleteFunc(slices.Clone(inventory.Namespaces), func(n *plan.Namespace) bool {
		return only == "" && n.Exemption() == plan.ExemptPayload
	})
	a := r.review(ctx, inventory, namespaces)
	subjects, err := podfacts.ReadSubjects(ctx, cluster.Client, only, a.holders())
	a.writeCommands(subjects)
	return a, err
}

func (r *run) newFileReader(ctx context.Context) target.FileReader[answer] {
	only := r.source.NamespaceFlag()
	facts, sightings := podfacts.NewFiles(podfacts.Scope{Namespace: only}), podfacts.Sightings{}
	places := map[assess.Holder]fieldpath.Position{}
	add := func(object files.Object) error {
		sightings.AddManifest(object, only)
		holder := assess.Holder{Kind: object.GroupVersionKind().Kind, Name: object.Name}
		switch holder.Kind {
		case "RoleBinding":
			holder.Namespace = cmp.Or(object.Namespace, only, metav1.NamespaceDefault)
			places[holder] = object.Locator().Locate(fieldpath.New("subjects"))
		case "ClusterRoleBinding":
			places[holder] = object.Locator().Locate(fieldpath.New("subjects"))
		case assess.KindSCC:
			places[holder] = object.Locator().Locate(fieldpath.New("users"))
		}
		return facts.Add(object)
	}
	finish := func(coverage *files.Coverage) (answer, error) {
		inventory, err := facts.Inventory(coverage)
		if err != nil && (!errors.Is(err, podfacts.ErrNothingToJudge) || len(coverage.NotJudged) == 0) {
			return answer{}, err
		}
		if err := r.addRunningPods(ctx, sightings, inventory.Namespaces); err != nil {
			return answer{}, err
		}
		mayHideWork := func(n files.NotJudged) bool { return !strings.HasSuffix(n.Kind, "Role") }
		inventory.Evidence.Sightings = sightings
		inventory.Evidence.Incomplete = slices.ContainsFunc(coverage.NotJudged, mayHideWork)
		a := r.review(ctx, inventory, inventory.Namespaces)
		a.NotJudged, a.places = coverage.NotJudged, places
		return a, ctx.Err()
	}
	return target.FileReader[answer]{Add: add, Finish: finish}
}

func (r *run) addRunningPods(ctx context.Context, sightings podfacts.Sightings, namespaces []*plan.Namespace) error {
	if !r.inspectCluster {
		return nil
	}
	read := func(ctx context.Context, cluster *target.Cluster, progress *output.Progress) (podfacts.Sightings, error) {
		for _, namespace := range namespaces {
			progress.Set("Reading the pods of %s", namespace.Name)
			if err := sightings.ReadCluster(ctx, cluster.Client, namespace.Name); err != nil {
				return nil, err
			}
		}
		return sightings, nil
	}
	_, err := target.ReadClusters(ctx, r.source, read).Only()
	return err
}

// review asks registries only about the images on which a verdict turns.
func (r *run) review(ctx context.Context, inventory *assess.Inventory, namespaces []*plan.Namespace) answer {
	reviews, warnings := inventory.ReviewSCCs(namespaces, r.now), slices.Clone(inventory.Warnings)
	if r.inspectImages {
		names := inventory.UnseenImages(reviews)
		found := inspect.FromRegistries(ctx, names)
		inventory.Evidence.Images = map[string]scc.Image{}
		for _, name := range names {
			image, err := userOf(found[name])
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("the user of image %s is not known: %v", name, err))
				continue
			}
			inventory.Evidence.Images[name] = image
		}
		reviews = inventory.ReviewSCCs(namespaces, r.now)
	}
	a := newAnswer(reviews)
	a.warnings, a.Unread = warnings, slices.Clone(inventory.Unread)
	for _, namespace := range namespaces {
		a.Unread = append(a.Unread, inventory.Facts(namespace.Name).Unread...)
	}
	return a
}

// userOf needs all of an image's builds for Linux to agree, since any of them may run.
func userOf(image fix.Image) (scc.Image, error) {
	var users []string
	for _, variant := range image.Variants {
		if variant.OS != "windows" {
			user, _, _ := strings.Cut(variant.User, ":")
			users = words.AppendNew(users, user)
		}
	}
	switch {
	case image.Err != nil:
		return scc.Image{}, image.Err
	case len(users) != 1:
		return scc.Image{}, errors.New("it has no build for Linux, or several with different users")
	case users[0] == "" || users[0] == "root":
		return scc.Image{UID: new(int64(0))}, nil
	}
	var known scc.Image
	if uid, err := strconv.ParseInt(users[0], 10, 64); err == nil {
		known.UID = &uid
	}
	return known, nil
}
