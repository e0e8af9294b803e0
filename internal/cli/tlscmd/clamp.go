package tlscmd

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/cli/internal/flags"
	"github.com/posture-operator/posture/internal/cli/internal/output"
	"github.com/posture-operator/posture/internal/tlsprofile"
	"github.com/posture-operator/posture/internal/words"
)

func newTLSClamp(streams output.Streams) *cobra.Command {
	var input profileFiles
	command := &cobra.Command{
		Use:   "clamp -f FILE",
		Short: "Show what a TLS profile becomes under the clamp",
		Long: `Clamp the TLS profile of a KubeletConfig, TLSProfilePolicy, APIServer or kubelet.conf as the operator would,
and show each adjustment. It needs no cluster.

A KubeletConfig's raw tlsMinVersion and tlsCipherSuites overrule its profile, as they do on OpenShift. An object
with no profile follows an APIServer in the same files. A kubelet.conf is also found in a ConfigMap, as kubeadm keeps
it, in a MachineConfig, and in what a kubelet answers at /configz.`,
		Example: `  posture tls clamp -f kubeletconfig.yaml
  oc get apiserver cluster -o yaml | posture tls clamp -f -

  # A drop-in for a kubelet that runs with --config-dir=/etc/kubernetes/kubelet.conf.d
  posture tls clamp -f policy.yaml -o kubelet > /etc/kubernetes/kubelet.conf.d/50-tls.conf`,
		Args:              flags.MoreFiles(&input.files),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := flags.AddFormat(command, output.Kubelet)
	input.addFlags(command, "The objects to clamp.")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *format == output.Kubelet {
			profile, err := input.readOne(command.Context(), streams)
			if err != nil {
				return err
			}
			return writeDropIn(streams, profile)
		}
		profiles, err := input.read(command.Context(), streams)
		if err != nil {
			return err
		}
		return output.Write(streams.Out, *format, clampAnswer{profiles})
	}
	return command
}

func writeDropIn(streams output.Streams, profile clampedProfile) error {
	for _, adjustment := range profile.Adjustments {
		output.Warn(streams, adjustment.Message)
	}
	forRSA := func(suite string) bool { return strings.Contains(suite, "_RSA_") }
	if profile.MinVersion != configv1.VersionTLS13 && !slices.ContainsFunc(profile.CipherSuites, forRSA) {
		output.Warn(
			streams,
			"No suite is for an RSA key. A kubelet that signs its own certificate has one, and would accept only TLS 1.3.",
		)
	}
	return output.WriteData(streams.Out, output.YAML, struct {
		metav1.TypeMeta
		tlsprofile.Settings
	}{metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"}, profile.Settings})
}

type clampAnswer struct {
	Profiles []clampedProfile `json:"profiles"`
}

func (a clampAnswer) Describe(text *output.Text) {
	for _, profile := range a.Profiles {
		from := map[v1alpha1.TLSProfileSource]string{
			v1alpha1.ProfileFromAPIServer: " (the APIServer's, which is never lowered)",
			v1alpha1.ProfileFromDefault:   " (the platform's default)",
		}[profile.Source]
		text.Section("%s", profile.ObjectRef)
		text.Line("  Requested: %s%s", describeProfile(profile.Requested), from)
		text.Line("  Effective: %s", describeProfile(profile.Effective))
		if len(profile.Adjustments) == 0 {
			text.Line("  Adjustments: none")
		} else {
			text.Line("  Adjustments:")
		}
		for _, adjustment := range profile.Adjustments {
			text.Line("    - %s", adjustment.Message)
		}
		text.Line("  kubelet.conf:")
		text.Line("    tlsMinVersion: %s", profile.MinVersion)
		text.Line("    tlsCipherSuites:")
		for _, suite := range profile.CipherSuites {
			text.Line("    - %s", suite)
		}
		groups := profile.CurvePreferences
		if len(groups) > 0 {
			text.Line("    tlsCurvePreferences: %s", strings.ReplaceAll(fmt.Sprint(groups), " ", ", "))
		}
	}
}

func describeProfile(profile v1alpha1.TLSProfileSummary) string {
	return fmt.Sprintf(
		"%s, minimum %s, %s", profile.Type, profile.MinTLSVersion, words.Count(len(profile.Ciphers), "cipher"),
	)
}
