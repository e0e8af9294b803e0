package feed

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These tests hand a feed its events and lists in a chosen order. The faults suite runs feeds against an API server.

var start = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

// history is every change to one resource. The one at index i has version i+1, and was made i+1 seconds after start.
type history []event

func (h *history) change(namespace, name, value string) event {
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: strconv.Itoa(len(*h) + 1)},
		Data:       map[string]string{"value": value},
	}
	*h = append(*h, event{object: object, deleted: value == ""})
	return (*h)[len(*h)-1]
}

// list is what a list of one namespace, or of all, gives after some of the changes.
func (h history) list(namespace string, changes int) (content[string], listing) {
	items := content[string]{}
	for _, e := range h[:changes] {
		if namespace != "" && e.object.GetNamespace() != namespace {
			continue
		}
		var value *string
		if !e.deleted {
			value = new(e.object.(*corev1.ConfigMap).Data["value"])
		}
		items.put(client.ObjectKeyFromObject(e.object), value)
	}
	return items, listing{started: start.Add(time.Duration(changes) * time.Second), version: version(changes)}
}

// filled returns a feed of a history as it stands, and the changes that its listener hears of from now on.
func filled(h history) (*Feed[string], *[]string) {
	f := New(Source{Resource: "configmaps"}, func(c *corev1.ConfigMap) (string, bool) { return c.Data["value"], true })
	items, listed := h.list("", len(h))
	f.replace(items, listed, nil)
	var heard []string
	text := func(value *string) string {
		if value == nil {
			return "none"
		}
		return *value
	}
	f.OnChange(func(c Change[string]) { heard = append(heard, fmt.Sprint(c.Key, " ", text(c.Old), ">", text(c.New))) })
	return f, &heard
}

func relistNow(g Gomega, f *Feed[string], h history, namespace string) {
	running, err := f.beginRelist(namespace)
	g.Expect(err).NotTo(HaveOccurred())
	items, listed := h.list(namespace, len(h))
	g.Expect(f.endRelist(running, items, listed, nil)).To(Succeed())
}

func TestAListBringsWhatALaggingWatchHasNotAndTheWatchDoesNotUndoIt(t *testing.T) {
	g := NewWithT(t)
	var h history
	h.change("shop", "gone", "1")
	f, heard := filled(h)
	h.change("shop", "a", "1")
	h.change("shop", "a", "2")
	h.change("shop", "gone", "")
	h.change("other", "b", "1")

	relistNow(g, f, h, "shop")
	g.Expect(*heard).To(ConsistOf("shop/a none>2", "shop/gone 1>none"))
	g.Expect(f.ListedAt("shop")).To(Equal(start.Add(5 * time.Second)))
	g.Expect(f.ListedAt("other")).To(Equal(start.Add(time.Second)))

	*heard = nil
	for _, e := range h[1:] {
		f.observe(e)
	}
	g.Expect(*heard).To(ConsistOf("other/b none>1"))
}

func TestASlowListDoesNotUndoWhatTheWatchBroughtMeanwhile(t *testing.T) {
	g := NewWithT(t)
	var h history
	h.change("shop", "gone", "1")
	f, _ := filled(h)
	running, _ := f.beginRelist("")
	items, listed := h.list("", 1)
	f.observe(h.change("shop", "gone", ""))
	f.observe(h.change("shop", "new", "2"))
	g.Expect(f.endRelist(running, items, listed, nil)).To(Succeed())
	g.Expect(f.In("shop")).To(ConsistOf("2"))
}

func TestAListThatCannotBeUsedConfirmsNothing(t *testing.T) {
	var h history
	h.change("shop", "a", "1")
	h.change("shop", "a", "2")
	later := start.Add(time.Hour)
	for name, c := range map[string]struct {
		meanwhile func(*Feed[string])
		version   version
		err       error
		want      string
	}{
		"it failed":                  {version: 2, err: errors.New("forbidden"), want: "forbidden"},
		"etcd has been restored":     {version: 1, want: "the revision went back"},
		"the feed has been disabled": {meanwhile: (*Feed[string]).empty, version: 2, want: "still loading"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			f, heard := filled(h)
			running, _ := f.beginRelist("shop")
			if c.meanwhile != nil {
				c.meanwhile(f)
			}
			err := f.endRelist(running, content[string]{}, listing{started: later, version: c.version}, c.err)
			g.Expect(err).To(MatchError(ContainSubstring(c.want)))
			g.Expect(f.ListedAt("shop")).To(BeTemporally("<", later))
			g.Expect(*heard).To(BeEmpty())
		})
	}
}

func TestAnOwnWriteIsReadAtOnceAndWakesNobody(t *testing.T) {
	key := client.ObjectKey{Namespace: "shop", Name: "a"}
	for name, c := range map[string]struct {
		// early is how many of the two events, ours and then another writer's, come before the answer to ours.
		early int
		reads string
	}{
		"the answer comes first":          {0, "ours"},
		"the echo comes first":            {1, "ours"},
		"another's write comes first too": {2, "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var h history
			h.change("shop", "a", "old")
			f, heard := filled(h)
			events := []event{h.change("shop", "a", "ours"), h.change("shop", "a", "theirs")}
			g.Expect(f.Write(key, func() (client.Object, error) {
				for _, e := range events[:c.early] {
					f.observe(e)
				}
				return events[0].object, nil
			})).To(HaveValue(Equal("ours")))
			g.Expect(f.In("shop")).To(ConsistOf(c.reads))
			for _, e := range events[c.early:] {
				f.observe(e)
			}
			g.Expect(*heard).To(ConsistOf("shop/a ours>theirs"))
			g.Expect(f.written).To(BeEmpty())
		})
	}
}

func TestAFailedWriteLosesNoEvent(t *testing.T) {
	g := NewWithT(t)
	var h history
	h.change("shop", "a", "old")
	f, heard := filled(h)
	conflict := errors.New("conflict")
	_, err := f.Write(client.ObjectKey{Namespace: "shop", Name: "a"}, func() (client.Object, error) {
		f.observe(h.change("shop", "a", "theirs"))
		return nil, conflict
	})
	g.Expect(err).To(MatchError(conflict))
	g.Expect(*heard).To(ConsistOf("shop/a old>theirs"))
}

// Each value is the version that wrote it, so that a test can tell how old it is.
func TestNoOrderOfEventsAndListsShowsAnythingOlderThanListedAt(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(26, 26))
	namespaces, names := []string{"a", "b"}, []string{"x", "y"}
	type slowList struct {
		running *relist[string]
		changes int
	}
	for range 200 {
		var h history
		h.change("a", "x", "1")
		f, _ := filled(h)
		watched := 1
		var lists []slowList
		for range 60 {
			switch random.IntN(5) {
			case 0, 1:
				value := []string{"", strconv.Itoa(len(h) + 1)}[random.IntN(2)]
				h.change(namespaces[random.IntN(2)], names[random.IntN(2)], value)
			case 2:
				if watched < len(h) {
					f.observe(h[watched])
					watched++
				}
			case 3:
				running, _ := f.beginRelist([]string{"", "a", "b"}[random.IntN(3)])
				lists = append(lists, slowList{running, len(h)})
			case 4:
				if len(lists) > 0 {
					i := random.IntN(len(lists))
					items, listed := h.list(lists[i].running.namespace, lists[i].changes)
					g.Expect(f.endRelist(lists[i].running, items, listed, nil)).To(Succeed())
					lists = append(lists[:i], lists[i+1:]...)
				}
			}
			for _, namespace := range namespaces {
				promised := max(int(f.ListedAt(namespace).Sub(start).Seconds()), watched)
				var possible []map[string]string
				for changes := promised; changes <= len(h); changes++ {
					items, _ := h.list(namespace, changes)
					possible = append(possible, items[namespace])
				}
				g.Expect(possible).To(ContainElement(Equal(f.items[namespace])))
			}
		}
	}
}
