package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/helm"
	"github.com/posture-operator/posture/internal/files/worker"
)

// renderRelease renders an install, and adds the workloads that only an upgrade or some API would bring. A fault of the
// install is a *worker.Failure.
func (u *Unit) renderRelease(ctx context.Context, workers *worker.Pool, request *helm.Request) ([]result, error) {
	first, err := workers.RenderChart(ctx, request, worker.ChartLimits(request))
	if err != nil {
		return nil, err
	}
	u.keys = first.Keys
	all := u.chartObjects(request, first)
	for _, variant := range []*helm.Request{request.Upgrade(first), request.WithEveryAPI(first)} {
		if variant == nil || variant.IsUpgrade && u.release.IsNeverUpgraded {
			continue
		}
		rendering, err := workers.RenderChart(ctx, variant, worker.ChartLimits(variant))
		if fault, isFault := errors.AsType[*worker.Failure](err); isFault {
			all = append(all, result{fault: u.notJudged(describeVariant(variant) + oneLine(fault.Reason))})
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, newWorkloads(all, u.chartObjects(variant, rendering), variant.IsUpgrade)...)
	}
	return all, nil
}

func describeVariant(variant *helm.Request) string {
	if variant.IsUpgrade {
		return "it does not render for an upgrade: "
	}
	return "give --api-versions, since it does not render where every API that it asks for is served: "
}

func (u *Unit) chartObjects(request *helm.Request, rendering *helm.Rendering) []result {
	rendering.Outputs = slices.DeleteFunc(rendering.Outputs, func(output *helm.Output) bool {
		return output.Template != "" && u.run.exclusions.cover(u.nameInChart(output.Template))
	})
	origin := helm.Origin{
		NameOf: u.nameInChart, IsArchive: u.IsArchive(), Values: request.Values,
		IsDeployed: u.plan != nil && !u.release.HasNoValues,
	}
	all := collect(rendering.Objects(u.objectReader(), origin))
	return slices.DeleteFunc(all, func(r result) bool {
		return u.release.SkipsTests && r.fault == nil && strings.HasPrefix(gitops.HookOf(r.object), "test")
	})
}

// identity tells the objects of one cluster apart.
type identity struct{ kind, namespace, name string }

func identityOf(o Object) identity { return identity{o.Type(), o.Namespace, o.Name} }

func mayHoldPod(o Object) bool {
	hasSign := bytes.Contains(o.JSON(), []byte(`"containers"`)) || bytes.Contains(o.JSON(), []byte(`"image"`))
	return hasSign && !slices.Contains([]string{"CustomResourceDefinition", "ConfigMap", "Secret"}, o.Kind)
}

// newWorkloads returns those of a second render that the first lacks, and if asked those that it has in another form.
func newWorkloads(first, second []result, orChanged bool) []result {
	isNamed, hasForm := map[identity]bool{}, map[string]bool{}
	for _, one := range objectsIn(first) {
		if mayHoldPod(one) {
			isNamed[identityOf(one)], hasForm[one.Namespace+steadyPart(one)] = true, true
		}
	}
	return slices.DeleteFunc(second, func(r result) bool {
		if r.fault != nil || !mayHoldPod(r.object) {
			return true
		}
		// A hook may have another name in each render.
		return hasForm[r.object.Namespace+steadyPart(r.object)] || isNamed[identityOf(r.object)] && !orChanged
	})
}

// steadyPart leaves out the fields that hold random passwords, checksums and revisions.
func steadyPart(o Object) string {
	var strip func(value any)
	strip = func(value any) {
		list, _ := value.([]any)
		for _, element := range list {
			strip(element)
		}
		fields, _ := value.(map[string]any)
		for _, key := range []string{"env", "args", "command", "labels"} {
			delete(fields, key)
		}
		// Of the metadata, Pod Security reads only some annotations.
		if text, _ := json.Marshal(fields["metadata"]); !bytes.Contains(text, []byte("security.")) {
			delete(fields, "metadata")
		}
		for _, inner := range fields {
			strip(inner)
		}
	}
	var content any
	_ = json.Unmarshal(o.JSON(), &content) // The parser has checked it.
	strip(content)
	text, _ := json.Marshal(content)
	return string(text)
}

// inBatches parts objects so that no batch has two of one identity, which kustomize would refuse.
func inBatches(objects []Object) [][]Object {
	var batches [][]Object
	seen := map[identity]int{}
	for _, one := range objects {
		at := seen[identityOf(one)]
		seen[identityOf(one)]++
		if at == len(batches) {
			batches = append(batches, nil)
		}
		batches[at] = append(batches[at], one)
	}
	return batches
}
