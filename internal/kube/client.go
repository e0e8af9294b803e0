// Package kube makes the client for a cluster, and says what its errors mean.
package kube

import (
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	securityv1 "github.com/openshift/api/security/v1"
	userv1 "github.com/openshift/api/user/v1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// NewScheme knows every kind that posture reads or writes.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme,
		configv1.Install, mcfgv1.Install, securityv1.Install, userv1.Install, operatorsv2.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// NewClient returns a client that always asks the API server. It leaves rate limiting to the server's own fairness.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	config = RetryingReads(config)
	config.QPS = -1
	return client.NewWithWatch(config, client.Options{Scheme: NewScheme()})
}
