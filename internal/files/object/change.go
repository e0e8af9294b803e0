package object

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/posture-operator/posture/internal/kube/fieldpath"
)

// WithJSON returns the object as a controller has changed it. Its fields keep their places.
func (o Object) WithJSON(text []byte) (Object, error) {
	repeats, err := o.Repeats()
	if err != nil {
		return o, err
	}
	var h head
	if err := json.Unmarshal(text, &h); err != nil {
		return o, o.Errorf("", "%v", err)
	}
	o.value.json, o.value.repeats, o.value.isJSON = text, repeats, false
	o.Namespace = h.Metadata.Namespace
	if h.Metadata.Name != "" {
		o.Name = h.Metadata.Name
	}
	return o, nil
}

// InNamespace returns the object as it is once it has been applied to a namespace. One that it names itself wins.
func (o Object) InNamespace(namespace string) (Object, error) {
	if namespace == "" || o.Namespace != "" || o.isClusterScoped() {
		return o, nil
	}
	return o.withMetadata(func(metadata map[string]json.RawMessage) {
		metadata["namespace"], _ = json.Marshal(namespace)
	})
}

// WithEntries returns the object with more labels or annotations, which win over its own. Its pods get none of them.
func (o Object) WithEntries(field string, entries map[string]string) (Object, error) {
	if len(entries) == 0 {
		return o, nil
	}
	return o.withMetadata(func(metadata map[string]json.RawMessage) {
		var all map[string]any
		if json.Unmarshal(metadata[field], &all) != nil || all == nil {
			all = map[string]any{}
		}
		for key, value := range entries {
			all[key] = value
		}
		metadata[field], _ = json.Marshal(all)
	})
}

func (o Object) withMetadata(change func(metadata map[string]json.RawMessage)) (Object, error) {
	var fields, metadata map[string]json.RawMessage
	// newObject has seen that both are maps, or absent.
	_ = json.Unmarshal(o.value.json, &fields)
	_ = json.Unmarshal(fields["metadata"], &metadata)
	if metadata == nil {
		metadata = map[string]json.RawMessage{}
	}
	change(metadata)
	fields["metadata"], _ = json.Marshal(metadata)
	text, _ := json.Marshal(fields)
	return o.WithJSON(text)
}

func (o Object) isClusterScoped() bool {
	custom := []string{"SecurityContextConstraints", "PodSecurityPolicySync", "TLSProfilePolicy", "Group", "User"}
	return slices.Contains(custom, o.Kind) || strings.HasPrefix(o.Kind, "ClusterRole") ||
		openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: o.APIVersion, Kind: o.Kind})
}

// Of returns the object as one of another unit, which renders the same.
func (o Object) Of(unit Unit) Object {
	source := *o.Source
	source.Unit = unit
	o.Source = &source
	return o
}

// Moved returns the object with each of its places passed through a function.
func (o Object) Moved(move func(Place) Place) Object {
	source := *o.Source
	source.move = move
	if earlier := o.Source.move; earlier != nil {
		source.move = func(at Place) Place { return move(earlier(at)) }
	}
	o.Source = &source
	return o
}

// PlaceAt returns the place of one character.
func PlaceAt(at fieldpath.Position) Place { return Place{Position: at, EndColumn: at.Column + 1} }
