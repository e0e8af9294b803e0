package target

import (
	"context"

	"github.com/posture-operator/posture/internal/podsecurity/assess"
	podfacts "github.com/posture-operator/posture/internal/podsecurity/facts"
)

// Inventory reads what Pod Security is judged by.
func (c *Cluster) Inventory(ctx context.Context, scope podfacts.Scope) (*assess.Inventory, error) {
	server, err := podfacts.ReadServer(c)
	if err != nil {
		return nil, err
	}
	return podfacts.FromCluster(ctx, c.Client, c.API, server, scope)
}
