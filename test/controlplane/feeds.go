package controlplane

import (
	"context"

	"github.com/posture-operator/posture/internal/kube/feed"
)

// Follow enables feeds, and keeps them up to date in the background until ctx ends.
func Follow(ctx context.Context, feeds ...feed.Any) {
	hub := &feed.Hub{}
	hub.Add(feeds...)
	feed.Group(feeds).Enable(true)
	go func() { _ = hub.Start(ctx) }() // It has no error to return.
}
