package report

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/tlsprofile"
	tlsfacts "github.com/posture-operator/posture/internal/tlsprofile/facts"
	"github.com/posture-operator/posture/internal/words"
)

type poolReport = tlsprofile.PoolReport

// kubeletTLS is the part of the answer that is about pools.
type kubeletTLS struct {
	Pools      []poolReport            `json:"pools"`
	LeftBehind []tlsprofile.LeftBehind `json:"leftBehind,omitempty"`
}

func reportPools(ctx context.Context, reader client.WithWatch) (kubeletTLS, error) {
	cluster, err := tlsfacts.ReadIfServed(ctx, reader)
	if err != nil {
		return kubeletTLS{}, err
	}
	reports := []poolReport{}
	for i := range cluster.Pools {
		pool := &cluster.Pools[i]
		present, err := tlsfacts.ReadMachineConfig(ctx, reader, pool.PresentConfiguration())
		if err != nil {
			return kubeletTLS{}, err
		}
		report, err := cluster.Report(pool, present, time.Now())
		if err != nil {
			return kubeletTLS{}, err
		}
		reports = append(reports, report)
	}
	return kubeletTLS{reports, cluster.LeftBehind()}, nil
}

func describeSettings(settings tlsprofile.Settings) string {
	if settings.MinVersion == "" {
		return ""
	}
	return fmt.Sprintf("%s, %s", settings.MinVersion, words.Count(len(settings.CipherSuites), "suite"))
}
