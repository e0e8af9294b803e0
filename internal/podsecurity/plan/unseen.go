package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/posture-operator/posture/api/v1alpha1"
	"github.com/posture-operator/posture/internal/kube/kinds"
	"github.com/posture-operator/posture/internal/podsecurity"
	"github.com/posture-operator/posture/internal/words"
)

// maxSeen bounds the objects that a record notes. Any more hold a tightening whenever they have no pod.
const maxSeen = 200

// judgeUnseen returns each object whose controller decides its pods as those pods were last seen to be. Until one has
// been seen, nothing is known, and so nothing is tightened.
func (s *Situation) judgeUnseen(objects []podsecurity.Workload) (judged []podsecurity.Workload) {
	if len(objects) == 0 {
		return nil
	}
	stored := map[podsecurity.Ref]podsecurity.Workload{}
	for _, list := range [][]podsecurity.Workload{s.stored, objects} {
		for _, w := range list {
			if w.Kind != podsecurity.KindPod {
				stored[w.Ref()] = w
			}
		}
	}
	needs := s.needsOfOwners(stored)
	s.seen = map[string]podsecurity.Level{}
	for _, object := range objects {
		if _, isOwned := stored[object.Owner]; isOwned {
			continue // Its owner speaks for it.
		}
		level := needs.of(object.Ref())
		if level == "" {
			level = s.Record.Seen[shortUID(object.UID)]
		}
		if level != "" && len(s.seen) < maxSeen {
			s.seen[shortUID(object.UID)] = level
		}
		if w, counts := s.judgeByPods(object, level); counts {
			judged = append(judged, w)
		}
	}
	return judged
}

// judgeByPods is given the level that an object's pods have needed, or none.
func (s *Situation) judgeByPods(object podsecurity.Workload, level podsecurity.Level) (podsecurity.Workload, bool) {
	kind, created := kinds.Lookup(object.Ref().GroupKind), time.Unix(object.Created(), 0)
	needing := func(level podsecurity.Level, why string) podsecurity.Workload {
		refusal := &podsecurity.Refusal{Failures: []podsecurity.Failure{{Check: why}}}
		if level == podsecurity.Privileged {
			refusal.AtBaseline = refusal.Failures
		}
		return object.As(&podsecurity.Admitted{Refusal: refusal})
	}
	if kind.OneRun {
		// Its pods may be long gone, and it will make no more.
		end := created.Add(max(s.Policy.Lookback.Duration, time.Hour))
		if !end.After(s.Now) {
			return object, false
		}
		s.due = append(s.due, end)
	}
	switch {
	case level == podsecurity.Restricted:
		return object, true
	case level != "":
		return needing(level, "its last pods needed "+string(level)), true
	case !created.After(s.Namespace.forgetUntil):
		return object, true
	case kind.AddsPlainContainers:
		return needing(podsecurity.Baseline, "its controller adds a container with no security context"), true
	}
	s.Unread = append(s.Unread, fmt.Sprintf("No pod of %s has been seen, and its controller decides what they need. "+
		"Let it run once, or go on without knowing: kubectl annotate --overwrite namespace %s %s=%s",
		object.Ref(), s.Namespace.Name, v1alpha1.ForgetAnnotation, words.Time(created)))
	return object, true
}

// ownerNeeds has the loosest level that the pods below each owner need.
type ownerNeeds struct {
	levels map[podsecurity.Ref]podsecurity.Level
	// tops are the owners above which none is known.
	tops map[podsecurity.Ref]bool
}

func (s *Situation) needsOfOwners(stored map[podsecurity.Ref]podsecurity.Workload) ownerNeeds {
	judge := s.Policy.Judge(s.Server)
	needs := ownerNeeds{map[podsecurity.Ref]podsecurity.Level{}, map[podsecurity.Ref]bool{}}
	for _, pod := range s.stored {
		if pod.Kind != podsecurity.KindPod || pod.Owner.IsZero() {
			continue
		}
		level, owner := judge.NextLevel(&pod), pod.Owner
		for range podsecurity.MaxOwners {
			needs.levels[owner] = podsecurity.Loosest(needs.levels[owner], level)
			above := stored[owner].Owner
			if above.IsZero() {
				needs.tops[owner] = true
				break
			}
			owner = above
		}
	}
	return needs
}

// of also goes by names, since the kinds in between are often not read: a Fleet's pods belong to GameServers, which are
// named after it. Some operators give the StatefulSet that they make no owner at all.
func (n ownerNeeds) of(object podsecurity.Ref) podsecurity.Level {
	level := n.levels[object]
	for top := range n.tops {
		sameName := top.Name == object.Name
		namedAfter := top.Group == object.Group && top.Kind != object.Kind &&
			(sameName || strings.HasPrefix(top.Name, object.Name+"-"))
		if namedAfter || sameName && top.GroupKind == kinds.StatefulSet {
			level = podsecurity.Loosest(level, n.levels[top])
		}
	}
	return level
}
