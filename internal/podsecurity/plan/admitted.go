package plan

import (
	"fmt"
	"time"

	"github.com/posture-operator/posture/internal/podsecurity"
)

// A Trial is what became of a template's pod in a dry run.
type Trial struct {
	podsecurity.Admitted

	// Unknown is why nothing could be learned, and RetryAt when it is worth asking again.
	Unknown string
	RetryAt time.Time
	// Passing says that the failure may be over at the next try. Until then no running pod stands in for the answer,
	// since it may be older than the injector.
	Passing bool
	// Labels is set if the answer holds only under the Pod Security labels of the time. See Namespace.Judging.
	Labels string
}

// judgeAsAdmitted replaces each template by the pod that admission would make of it. The API server judges a pod after
// every injector and mutating policy has run, so where there is one a template alone proves nothing.
func (s *Situation) judgeAsAdmitted(live []podsecurity.Workload) {
	if !s.Admission.Mutated {
		return
	}
	var witnesses map[podsecurity.Digest]*podsecurity.Shape
	for i, w := range live {
		if w.Digest == 0 {
			continue
		}
		trial := s.trialOf(w)
		if trial != nil {
			live[i] = w.As(&trial.Admitted)
		}
		if trial != nil && trial.Unknown == "" {
			continue
		}
		if witnesses == nil {
			witnesses = s.podsByTemplate()
		}
		if shape := witnesses[w.Digest]; shape != nil && trial != nil && !trial.Passing {
			live[i] = live[i].WithShape(shape)
			continue
		}
		why := "it has not been made yet"
		if trial != nil {
			why = trial.Unknown
		}
		s.Unread = append(s.Unread, fmt.Sprintf("%s was judged as written, though admission may change its pods. "+
			"It has no pod to go by, and a dry run showed none: %s.", w.Ref(), why))
	}
	for i, r := range s.rollbacks {
		if trial := s.trialOf(r.Workload); trial != nil && trial.Unknown == "" {
			s.rollbacks[i].Workload = r.As(&trial.Admitted)
		}
	}
}

// trialOf returns nil if there is no answer that still holds. It notes what has to be asked.
func (s *Situation) trialOf(w podsecurity.Workload) *Trial {
	s.digests = append(s.digests, w.Digest)
	trial := s.Admission.Trials[w.Digest]
	if trial != nil && trial.Labels != "" && trial.Labels != s.Namespace.Judging() {
		trial = nil
	}
	switch {
	case trial == nil || trial.Unknown != "" && !trial.RetryAt.After(s.Now):
		s.untried = append(s.untried, w)
	case trial.Unknown != "":
		s.due = append(s.due, trial.RetryAt)
	}
	return trial
}

// podsByTemplate has a pod of each template that has one, which shows what admission once made of it. Where they differ
// it has the one that needs most.
func (s *Situation) podsByTemplate() map[podsecurity.Digest]*podsecurity.Shape {
	templates := map[podsecurity.Ref]podsecurity.Digest{}
	for _, w := range s.stored {
		if w.Digest != 0 {
			templates[w.Ref()] = w.Digest
		}
	}
	judge := s.Policy.Judge(s.Server)
	shapes := map[podsecurity.Digest]*podsecurity.Shape{}
	for _, pod := range s.stored {
		digest, known := templates[pod.Owner]
		if pod.Kind != podsecurity.KindPod || !known {
			continue
		}
		other := shapes[digest]
		if other == nil || podsecurity.Looser(judge.LevelOf(pod.NextShape()), judge.LevelOf(other)) {
			shapes[digest] = pod.NextShape()
		}
	}
	return shapes
}
