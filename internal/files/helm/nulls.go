package helm

import (
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
)

// applyNullDefaults gives a null in a chart's values.yaml the meaning that it has in Helm 3. There it removes the
// default of a subchart, such as runAsNonRoot, and otherwise stays. Helm 4 mostly drops it unread.
func (c *loadedChart) applyNullDefaults(overrides map[string]any) error {
	withNulls, err := commonutil.MergeValues(c.top, overrides)
	if err != nil {
		return err
	}
	below := map[string]any{}
	for _, sub := range c.top.Dependencies() {
		defaults, err := commonutil.MergeValues(sub, nil)
		if err != nil {
			return err
		}
		below[sub.Name()] = defaults.AsMap()
	}
	c.applyNulls(c.values, withNulls, overrides, below)
	return nil
}

// applyNulls takes the same part of each: the values as they are, those with every null, the overrides, and the
// defaults of the subcharts.
func (c *loadedChart) applyNulls(values, withNulls, overrides, below map[string]any) {
	if values == nil {
		return
	}
	// Helm copies the defaults of the dependencies that a chart lists into its own, where a null then removes itself.
	isListed := len(c.top.Metadata.Dependencies) > 0
	for key, value := range withNulls {
		_, isOverridden := overrides[key]
		covered, covers := below[key]
		switch {
		case value != nil:
			c.applyNulls(mapAt(values, key), mapAt(withNulls, key), mapAt(overrides, key), mapAt(below, key))
		case isOverridden:
		case covered != nil || covers && isListed:
			delete(values, key)
		default:
			values[key] = nil
		}
	}
}

func mapAt(values map[string]any, key string) map[string]any {
	inner, _ := values[key].(map[string]any)
	return inner
}
