package dryrun

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/podsecurity/plan"
	"github.com/posture-operator/posture/internal/podsecurity/podspecs"
)

// maxRelease bounds an unpacked record. A Secret holds a mebibyte, and real records pack about tenfold.
const maxRelease = 32 << 20

var currentReleases = metav1.ListOptions{
	FieldSelector: "type=helm.sh/release.v1", LabelSelector: "owner=helm,status notin (superseded,uninstalled)",
}

// releaseHooks has the hooks of a namespace's Helm releases, with their whole templates for dry runs.
type releaseHooks struct {
	plan.Hooks

	templates map[podsecurity.Digest]*corev1.PodTemplateSpec
	// wasAllowed says that the releases of all namespaces could be read at the time.
	wasAllowed bool
}

// mayReadReleases reports whether the Secrets of a namespace, or with "" of all, may be listed.
func (s server) mayReadReleases(ctx context.Context, namespace string) bool {
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: namespace, Verb: "list", Resource: "secrets",
	}
	return s.live.Create(ctx, review) == nil && review.Status.Allowed
}

// FindReleases saves a reader of the whole cluster one request for each namespace that has no Helm release. If its one
// list fails, each namespace is asked as usual, and says why.
func (a *Answers) FindReleases(ctx context.Context, namespaces []*plan.Namespace) {
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	if !a.About(&plan.Namespace{}, nil).ReadsReleases ||
		a.server.live.List(ctx, records, &client.ListOptions{Raw: new(currentReleases)}) != nil {
		return
	}
	hasRelease := map[string]bool{}
	for _, record := range records.Items {
		hasRelease[record.Namespace] = true
	}
	none := &releaseHooks{Hooks: plan.Hooks{ReadAt: time.Now()}}
	for _, namespace := range namespaces {
		if !hasRelease[namespace.Name] {
			a.update(namespace.Name, func(own *namespaceAnswers) { own.hooks = none })
		}
	}
}

// readHooks asks first whether it may, since a refused list of Secrets sets off alarms.
func (s server) readHooks(ctx context.Context, namespace string, mayRead bool) *releaseHooks {
	hooks := &releaseHooks{templates: map[podsecurity.Digest]*corev1.PodTemplateSpec{}}
	hooks.ReadAt, hooks.wasAllowed = time.Now(), mayRead
	if !mayRead && !s.mayReadReleases(ctx, namespace) {
		hooks.Forbidden = true
		return hooks
	}
	list, err := s.core.Secrets(namespace).List(ctx, currentReleases)
	if err != nil {
		if hooks.Forbidden = apierrors.IsForbidden(err); !hooks.Forbidden {
			hooks.Unread = []string{fmt.Sprintf("Its Helm releases could not be read: %v.", err)}
		}
		return hooks
	}
	for _, secret := range list.Items {
		if isReplaced(secret, list.Items) {
			continue
		}
		if err := hooks.add(secret); err != nil {
			hooks.Unread = append(hooks.Unread, fmt.Sprintf("The Helm record %s cannot be read: %v.", secret.Name, err))
		}
	}
	return hooks
}

// isReplaced reports whether a record is of an attempt that failed before a later one.
func isReplaced(record corev1.Secret, all []corev1.Secret) bool {
	version := func(s corev1.Secret) int {
		number, _ := strconv.Atoi(s.Labels["version"])
		return number
	}
	return record.Labels["status"] != "deployed" && slices.ContainsFunc(all, func(other corev1.Secret) bool {
		return other.Labels["name"] == record.Labels["name"] && version(other) > version(record)
	})
}

func (h *releaseHooks) add(secret corev1.Secret) error {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data["release"])))
	if err != nil {
		return err
	}
	var release struct {
		Name  string `json:"name"`
		Hooks []struct {
			Manifest string `json:"manifest"`
		} `json:"hooks"`
	}
	if err := json.NewDecoder(io.LimitReader(unpacked, maxRelease)).Decode(&release); err != nil {
		return err
	}
	for _, hook := range release.Hooks {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(hook.Manifest), &object.Object); err != nil {
			return err
		}
		if namespace := object.GetNamespace(); namespace != "" && namespace != secret.Namespace {
			continue
		}
		object.SetNamespace(secret.Namespace)
		stated := podspecs.Of(object)
		for _, w := range podspecs.Workloads(object, stated.Specs) {
			w.APIVersion, w.Kind = "", plan.KindHook
			w.Owner = podsecurity.Ref{GroupKind: schema.GroupKind{Kind: "Helm release"}, Name: release.Name}
			h.Workloads = append(h.Workloads, w)
			h.templates[w.Digest], _ = podspecs.Whole(object, w.SpecPath) // Without one, its dry run is missed.
		}
		if stated.Err != nil {
			return stated.Err
		}
	}
	return nil
}
