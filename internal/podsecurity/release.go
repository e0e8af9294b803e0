package podsecurity

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	argoTrackingAnnotation = "argocd.argoproj.io/tracking-id"
	argoInstanceLabel      = "argocd.argoproj.io/instance"
)

// Release is what installed an object, by the marks that it left there. A fix has to be made in that.
type Release struct {
	Helm string `json:"helmRelease,omitempty"`
	Argo string `json:"argoApplication,omitempty"`
}

// releaseOf does not go by app.kubernetes.io/instance, which charts set whoever applies them.
func releaseOf(object metav1.Object) Release {
	annotations := object.GetAnnotations()
	application, _, _ := strings.Cut(annotations[argoTrackingAnnotation], ":")
	return Release{
		Helm: Intern(annotations[helmReleaseAnnotation]),
		Argo: Intern(cmp.Or(application, object.GetLabels()[argoInstanceLabel])),
	}
}

// Describe names it in words. It is empty for none.
func (r Release) Describe() string {
	var names []string
	if r.Argo != "" {
		names = append(names, "Argo CD application "+r.Argo)
	}
	if r.Helm != "" {
		names = append(names, "Helm release "+r.Helm)
	}
	return strings.Join(names, " and ")
}
