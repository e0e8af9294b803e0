// Package mco is a stand-in for OpenShift's Machine Config Operator, which needs OpenShift to run. It turns
// KubeletConfigs into MachineConfigs, renders pools and counts imaginary machines through their reboots, with the
// real one's suffixes, order, name mapping and status. It shares no code with the operator that it tests.
package mco

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Stage is one of the three steps from a KubeletConfig to the machines.
type Stage int

// The stages, in order.
const (
	Accept Stage = iota
	Render
	Reboot
)

// Options set the pace. The real one renders about five seconds after a change, and a reboot takes minutes.
type Options struct {
	RenderDelay, RebootTime time.Duration
}

// StandIn is a running stand-in.
type StandIn struct {
	client  client.WithWatch
	options Options
	wake    chan struct{}

	// mu is held for a whole pass, so nothing happens in a stage after Hold has returned.
	mu       sync.Mutex
	held     map[Stage]bool
	degraded map[string]string
	// cordoned and empty are sets of pools.
	cordoned, empty map[string]bool
	pools           map[string]*machines
	err             error
}

// Start runs a stand-in until stop is called. The cluster needs the CRDs of KubeletConfig, MachineConfig and
// MachineConfigPool.
func Start(c client.WithWatch, options Options) (s *StandIn, stop func()) {
	s = &StandIn{
		client: c, options: options, wake: make(chan struct{}, 1),
		held: map[Stage]bool{}, degraded: map[string]string{}, pools: map[string]*machines{},
		cordoned: map[string]bool{}, empty: map[string]bool{},
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { s.run(ctx) })
	running.Go(func() { s.watch(ctx, &mcfgv1.KubeletConfigList{}) })
	running.Go(func() { s.watch(ctx, &mcfgv1.MachineConfigPoolList{}) })
	running.Go(func() { s.watch(ctx, &mcfgv1.MachineConfigList{}) })
	return s, func() {
		cancel()
		running.Wait()
	}
}

// Hold stops a stage until Release.
func (s *StandIn) Hold(stage Stage) { s.change(func() { s.held[stage] = true }) }

// Release lets a stage go on.
func (s *StandIn) Release(stage Stage) { s.change(func() { s.held[stage] = false }) }

// Degrade makes a machine of a pool fail with a message. An empty one mends it.
func (s *StandIn) Degrade(pool, message string) { s.change(func() { s.degraded[pool] = message }) }

// Cordon makes a machine of a pool unschedulable, or schedulable again. It reboots all the same.
func (s *StandIn) Cordon(pool string, cordoned bool) {
	s.change(func() { s.cordoned[pool] = cordoned })
}

// Empty takes all machines from a pool, or gives them back.
func (s *StandIn) Empty(pool string, empty bool) { s.change(func() { s.empty[pool] = empty }) }

// Reboots is how many times a machine of a pool has rebooted.
func (s *StandIn) Reboots(pool string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.pools[pool]; m != nil {
		return m.reboots
	}
	return 0
}

// Err is what went wrong in the last pass. Every pass is tried again.
func (s *StandIn) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *StandIn) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.poke()
}

func (s *StandIn) poke() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *StandIn) pokeAfter(delay time.Duration) { time.AfterFunc(delay, s.poke) }

func (s *StandIn) watch(ctx context.Context, list client.ObjectList) {
	for ctx.Err() == nil {
		if watcher, err := s.client.Watch(ctx, list); err == nil {
			for range watcher.ResultChan() {
				s.poke()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (s *StandIn) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		s.mu.Lock()
		if s.err = s.pass(ctx); s.err != nil {
			s.pokeAfter(100 * time.Millisecond)
		}
		s.mu.Unlock()
	}
}

func (s *StandIn) pass(ctx context.Context) error {
	var (
		pools          mcfgv1.MachineConfigPoolList
		machineConfigs mcfgv1.MachineConfigList
		failures       []error
	)
	noPools := s.client.List(ctx, &pools)
	if !s.held[Accept] {
		// Even with no pools to be had, a deleted KubeletConfig must lose its finalizer.
		failures = append(failures, s.syncKubeletConfigs(ctx, pools.Items))
	}
	if err := errors.Join(noPools, s.client.List(ctx, &machineConfigs)); err != nil {
		return err
	}
	for i := range pools.Items {
		if err := s.syncPool(ctx, &pools.Items[i], machineConfigs.Items); err != nil {
			failures = append(failures, fmt.Errorf("pool %s: %w", pools.Items[i].Name, err))
		}
	}
	return errors.Join(failures...)
}
