package kustomize

import (
	"cmp"
	"slices"
)

// Route is one way by which the objects of a file get into a build, and what is done to them on it.
type Route struct {
	Prefix, Suffix, Namespace string
	Patches                   []Patch
}

// Routes returns them by file, for a kustomization that has a Request.
func (k *Kustomization) Routes() map[string][]Route {
	routes := map[string][]Route{}
	k.addRoutes(routes, Route{})
	return routes
}

// addRoutes takes what happens after the kustomization.
func (k *Kustomization) addRoutes(routes map[string][]Route, after Route) {
	// A component works on all that comes before it.
	route := k.before(after)
	for _, component := range slices.Backward(k.Components) {
		component.addRoutes(routes, route)
		route = component.withComponents(route)
	}
	for _, file := range k.Resources {
		routes[file] = append(routes[file], route)
	}
	for _, base := range k.Bases {
		base.addRoutes(routes, route)
	}
}

func (k *Kustomization) before(after Route) Route {
	return Route{
		Prefix: after.Prefix + k.fields.NamePrefix, Suffix: k.fields.NameSuffix + after.Suffix,
		Namespace: cmp.Or(after.Namespace, k.fields.Namespace), Patches: slices.Concat(k.Patches, after.Patches),
	}
}

func (k *Kustomization) withComponents(after Route) Route {
	route := k.before(after)
	for _, component := range slices.Backward(k.Components) {
		route = component.withComponents(route)
	}
	return route
}
