package files

import (
	"context"
	"errors"

	"github.com/posture-operator/posture/internal/files/gitops"
	"github.com/posture-operator/posture/internal/files/object"
	"github.com/posture-operator/posture/internal/files/worker"
	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// jsonnetUnits returns the Jsonnet files of a deployment, without those that are excluded.
func (r *run) jsonnetUnits(plan gitops.Deployment) []*Unit {
	var units []*Unit
	for _, request := range plan.Jsonnet {
		resolved, _ := RealPath(request.File) // It was found a moment ago.
		unit := r.newPlain(r.nameOf(request.File), resolved)
		unit.Kind, unit.jsonnet = Jsonnet, request
		if !r.exclusions.cover(unit.Path) {
			units = append(units, unit)
		}
	}
	return units
}

func (u *Unit) prepareJsonnet() render {
	u.uses = []string{u.real}
	request := *u.jsonnet
	request.Edited = map[string][]byte{}
	for name, text := range u.Edited {
		resolved, _ := RealPath(name) // A file that is new cannot be imported.
		request.Edited[resolved] = text
	}
	return func(ctx context.Context, workers *worker.Pool) (results, error) {
		printed, err := workers.EvaluateJsonnet(ctx, &request, worker.JsonnetLimits())
		if fault, isFault := errors.AsType[*worker.Failure](err); isFault {
			return failure(u.notJudged(oneLine(fault.Reason))), nil
		}
		if err != nil {
			return nil, err
		}
		u.uses, u.Files = printed.Files, nil
		for _, path := range printed.Files {
			u.Files = append(u.Files, u.nameOf(path))
		}
		whole := func(yield func([]byte, object.Origins) bool) { yield(printed.JSON, printedBy(u.Path)) }
		return u.objectReader().ParseBuilt(u.Path, whole), nil
	}
}

// printedBy is the Origins of what a Jsonnet file prints. Jsonnet does not tell where a field came from, and no text
// holds the object that could be edited.
type printedBy string

func (file printedBy) Find(fieldpath.Path) Place {
	return object.PlaceAt(fieldpath.Position{File: string(file), Line: 1, Column: 1})
}

func (printedBy) Origin() Origin { return Origin{} }
