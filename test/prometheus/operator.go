package prometheus

import (
	"context"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/posture-operator/posture/test/controlplane"
)

// Fields is a part of Prometheus's configuration, whose Go types are in a module too large to depend on.
type Fields = map[string]any

// serviceMonitor has the fields that the stand-in follows, and any other is an error. So it also refuses what OpenShift's
// user workload monitoring would reject or ignore: files on Prometheus's disk, other namespaces, and honorLabels.
type serviceMonitor struct {
	Selector  struct{ MatchLabels map[string]string }
	Endpoints []struct {
		Port, Scheme, Interval string
		Authorization          struct{ Credentials corev1.SecretKeySelector }
		TLSConfig              struct{ InsecureSkipVerify bool }
	}
}

// readSpec reads the spec of posture's ServiceMonitor or PrometheusRule, as JSON.
func readSpec(ctx context.Context, cluster controlplane.User, namespace, resource string) ([]byte, error) {
	spec, err := cluster.Kubectl(ctx, "get", "-n", namespace, resource+".monitoring.coreos.com", "posture-operator", "-o", "jsonpath={.spec}")
	return []byte(spec), err
}

// scrapeJobs turns the ServiceMonitor into jobs, as the Prometheus Operator would. Prometheus finds the targets itself.
func scrapeJobs(ctx context.Context, cluster controlplane.User, options Options) ([]Fields, error) {
	spec, err := readSpec(ctx, cluster, options.Namespace, "servicemonitors")
	if err != nil {
		return nil, err
	}
	var monitor serviceMonitor
	if err := yaml.UnmarshalStrict(spec, &monitor); err != nil {
		return nil, fmt.Errorf("reading the ServiceMonitor: %w", err)
	}
	var jobs []Fields
	for i, endpoint := range monitor.Endpoints {
		var secret corev1.Secret
		credentials := endpoint.Authorization.Credentials
		if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: options.Namespace, Name: credentials.Name}, &secret); err != nil {
			return nil, err
		}
		if len(secret.Data[credentials.Key]) == 0 {
			return nil, fmt.Errorf("the Secret %s has no %s", credentials.Name, credentials.Key)
		}
		jobs = append(jobs, Fields{
			"job_name":      fmt.Sprintf("serviceMonitor/%d", i),
			"scheme":        endpoint.Scheme,
			"authorization": Fields{"credentials": string(secret.Data[credentials.Key])},
			"tls_config":    Fields{"insecure_skip_verify": endpoint.TLSConfig.InsecureSkipVerify},
			"kubernetes_sd_configs": []Fields{{
				"role": "endpoints", "kubeconfig_file": cluster.Kubeconfig, "namespaces": Fields{"names": []string{options.Namespace}},
			}},
			"relabel_configs": append(relabelings(monitor.Selector.MatchLabels, endpoint.Port), options.Relabelings...),
		})
	}
	return jobs, nil
}

var notInLabelNames = regexp.MustCompile(`\W`)

// relabelings keep one port of the selected Services, and give their series the usual labels.
func relabelings(selector map[string]string, port string) []Fields {
	var rules []Fields
	keep := func(label, value string) {
		rules = append(rules, Fields{"action": "keep", "source_labels": []string{"__meta_kubernetes_" + label}, "regex": regexp.QuoteMeta(value)})
	}
	keep("endpoint_port_name", port)
	for key, value := range selector {
		keep("service_label_"+notInLabelNames.ReplaceAllString(key, "_"), value)
	}
	for label, from := range map[string]string{"job": "service_name", "service": "service_name", "namespace": "namespace", "pod": "pod_name"} {
		rules = append(rules, Fields{"source_labels": []string{"__meta_kubernetes_" + from}, "target_label": label})
	}
	return rules
}
