package worker

import (
	"context"
	"time"

	"github.com/posture-operator/posture/internal/files/gitops/jsonnet"
)

// JsonnetLimits returns those for one file. What it imports is not known beforehand, and libraries such as
// kube-prometheus are large.
func JsonnetLimits() Limits {
	return Limits{Time: 90 * time.Second, Memory: 1024 * mebibyte, Output: 64 * mebibyte}
}

// EvaluateJsonnet is jsonnet.Evaluate within limits. A fault of the file is a *Failure.
func (p *Pool) EvaluateJsonnet(ctx context.Context, request *jsonnet.Request, limits Limits) (*jsonnet.Result, error) {
	result, err := p.do(ctx, job{Jsonnet: request, Limits: limits})
	return result.Jsonnet, err
}

func (j job) evaluateJsonnet() reply {
	result, err := jsonnet.Evaluate(j.Jsonnet)
	if err != nil {
		return reply{Failure: &Failure{Reason: err.Error()}}
	}
	if int64(len(result.JSON)) > j.Limits.Output {
		return reply{Failure: runaway("it prints more than %d MiB", j.Limits.Output/mebibyte)}
	}
	return reply{Jsonnet: result}
}
