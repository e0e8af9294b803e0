package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

func name(group, kind string) schema.GroupKind { return schema.GroupKind{Group: group, Kind: kind} }

// all gives some rows the same relation to pods.
func all(pods Pods, rows []Kind) []Kind {
	for i := range rows {
		rows[i].Pods = pods
	}
	return rows
}

func named(pods Pods, group string, kinds ...string) []Kind {
	rows := make([]Kind, len(kinds))
	for i, kind := range kinds {
		rows[i] = Kind{GroupKind: name(group, kind), Pods: pods}
	}
	return rows
}

// groupsWithoutPods is only for groups in which no kind makes a pod, nor any kind of a group below them.
func groupsWithoutPods(groups ...string) []Kind {
	rows := make([]Kind, len(groups))
	for i, group := range groups {
		rows[i] = Kind{GroupKind: name(group, ""), Pods: NoPods}
	}
	return rows
}
