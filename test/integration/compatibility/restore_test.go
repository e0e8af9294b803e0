package compatibility_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/test/manifests"
)

// restore writes objects straight into this control plane's etcd, where an upgrade finds them. The API server would
// give them new UIDs and creation times, to which seals are bound, and would drop their status.
func restore(objects manifests.Objects) {
	GinkgoHelper()
	put := cluster.Env.ControlPlane.Etcd.URL.JoinPath("v3", "kv", "put").String()
	for _, object := range objects {
		value, err := object.MarshalJSON()
		Expect(err).NotTo(HaveOccurred())
		request, err := json.Marshal(map[string][]byte{"key": []byte(etcdKey(object)), "value": value})
		Expect(err).NotTo(HaveOccurred())
		response, err := http.Post(put, "application/json", bytes.NewReader(request))
		Expect(err).NotTo(HaveOccurred())
		Expect(response).To(HaveHTTPStatus(http.StatusOK))
		Expect(response.Body.Close()).To(Succeed())
		Expect(current(object).GetUID()).To(Equal(object.GetUID()))
	}
}

func etcdKey(object *unstructured.Unstructured) string {
	GinkgoHelper()
	kind := object.GroupVersionKind()
	mapping, err := cluster.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	Expect(err).NotTo(HaveOccurred())
	// Only custom resources have their group in the key.
	group := kind.Group
	if !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") {
		group = ""
	}
	return path.Join("/registry", group, mapping.Resource.Resource, object.GetNamespace(), object.GetName())
}

// current reads what has become of a recorded object.
func current(recorded *unstructured.Unstructured) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(recorded.GroupVersionKind())
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(recorded), object)).To(Succeed())
	return object
}
