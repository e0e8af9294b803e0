package accessreport

import (
	"slices"

	"github.com/posture-operator/posture/internal/access"
	"github.com/posture-operator/posture/internal/words"
)

const benchmark = "CIS Kubernetes Benchmark 1.10"

// A control is one of the benchmark's, with its topic in our own words.
type control struct{ ID, Topic string }

// controls is in the benchmark's order. 5.1 is the section, for the risks that it has no control for.
var controls = []control{
	{"5.1", "RBAC and service accounts in general"},
	{"5.1.1", "Who is cluster admin"},
	{"5.1.2", "Who reads Secrets"},
	{"5.1.3", "Wildcards in roles"},
	{"5.1.4", "Who creates pods"},
	{"5.1.7", "The group system:masters"},
	{"5.1.8", "Who may bind, impersonate or escalate"},
	{"5.1.9", "Who creates persistent volumes"},
	{"5.1.10", "Who reaches nodes/proxy"},
	{"5.1.11", "Who approves certificates"},
	{"5.1.12", "Who changes webhooks"},
	{"5.1.13", "Who creates service account tokens"},
	{"5.2.1", "A policy on pods stays in force"},
	{"5.2.2", "Privileged containers"},
}

var controlOfRisk = map[access.Risk]string{
	access.ClusterAdmin:        "5.1.1",
	access.BecomesClusterAdmin: "5.1.1",
	access.ReadsSecrets:        "5.1.2",
	access.ChangesAdmission:    "5.2.1",
	access.ChangesSCCs:         "5.2.1",
	access.ChangesPosture:      "5.2.1",
	access.ChangesPodSecurity:  "5.2.1",
	access.EntersPods:          "5.1",
	access.Everyone:            "5.1",
	access.DoesNotExist:        "5.1",
	access.UnknownRole:         "5.1",
}

// controlsOf returns the control of the risk itself, and then those that a step of its path falls under.
func controlsOf(finding access.Finding) []string {
	var ids []string
	add := func(id string) {
		if id != "" {
			ids = words.AppendNew(ids, id)
		}
	}
	add(controlOfRisk[finding.Risk])
	for step := finding.Path; step != nil; step = step.Next {
		add(controlOfStep(step))
		if step.Via.Name == access.Masters || step.Binding.Subjects[0].Name == access.Masters {
			add("5.1.7")
		}
	}
	rule := finding.Path.Rule
	if slices.Contains(rule.Verbs, "*") || slices.Contains(rule.Resources, "*") {
		add("5.1.3")
	}
	return ids
}

// controlOfRequest is by verb, or else by resource.
var controlOfRequest = map[string]string{
	"bind": "5.1.8", "escalate": "5.1.8", "impersonate": "5.1.8", "use": "5.2.2",

	"secrets":                             "5.1.2",
	"persistentvolumes":                   "5.1.9",
	"nodes/proxy":                         "5.1.10",
	"certificatesigningrequests/approval": "5.1.11",
	"mutatingwebhookconfigurations":       "5.1.12",
	"validatingwebhookconfigurations":     "5.1.12",
	"serviceaccounts/token":               "5.1.13",
}

func controlOfStep(step *access.Path) string {
	if step.Reason == access.RunAsAccount || step.Reason == access.MountInPod {
		return "5.1.4"
	}
	if id, found := controlOfRequest[step.Check.Verb]; found {
		return id
	}
	return controlOfRequest[access.Request{Resource: step.Check.Resource, Subresource: step.Check.Subresource}.Target()]
}
