package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/feed"
	"github.com/posture-operator/posture/test/controlplane"
	"github.com/posture-operator/posture/test/scenery"
	"github.com/posture-operator/posture/test/suite"
)

// snapshotEtcd copies etcd's data. restore puts the copy back while the API server is down, as an admin would.
func snapshotEtcd() (restore func()) {
	GinkgoHelper()
	etcd, api, saved := cluster.Env.ControlPlane.Etcd, cluster.Env.ControlPlane.APIServer, filepath.Join(cluster.Dir, "snapshot")
	whileDown := func(work func()) {
		Expect(api.Stop()).To(Succeed())
		Expect(etcd.Stop()).To(Succeed())
		work()
		Expect(os.Chmod(etcd.DataDir, 0o700)).To(Succeed())
		Expect(etcd.Start()).To(Succeed())
		Expect(api.Start()).To(Succeed())
	}
	whileDown(func() { Expect(os.CopyFS(saved, os.DirFS(etcd.DataDir))).To(Succeed()) })
	return func() {
		whileDown(func() {
			Expect(os.RemoveAll(etcd.DataDir)).To(Succeed())
			Expect(os.Rename(saved, etcd.DataDir)).To(Succeed())
		})
	}
}

var _ = It("What a restore of etcd has undone is forgotten, by a process that saw the outage and by one that slept through it", func() {
	name := tenant("undone", "undone")
	newPolicy("undone", "undone", "modes: [warn]")
	restore := snapshotEtcd()
	// The operator goes straight to the API server: through the proxy, it would never find the connection refused.
	suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true})
	for i := range 300 {
		create(scenery.Account(name, fmt.Sprint("undone-", i))) // These take the revision far past the snapshot's.
	}
	create(scenery.Grant(name, "default", "privileged"))
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=privileged:latest"))

	config, err := clientcmd.BuildConfigFromFlags("", network.Kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	proxied, err := feed.NewClient(config)
	Expect(err).NotTo(HaveOccurred())
	accounts := feed.New(feed.Source{Client: proxied, Resource: "serviceaccounts", List: &corev1.ServiceAccountList{}},
		func(account client.Object) (string, bool) { return account.GetName(), true })
	running, stop := context.WithCancel(ctx)
	defer stop()
	controlplane.Follow(running, accounts)
	Eventually(accounts.Err).Should(Succeed())
	// A watch that ends with no event within a second is always followed by a list.
	create(scenery.Account(name, "last"))
	Eventually(accounts.In).WithArguments(name).Should(ContainElement("last"))

	asleep := make(chan struct{})
	wake := sync.OnceFunc(func() { close(asleep) })
	defer wake()
	network.Inject(func(http.ResponseWriter, *http.Request) bool {
		<-asleep
		return false
	})
	restore()
	wake()
	Eventually(accounts.In).WithArguments(name).Should(ConsistOf("default"))
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=restricted:latest"))
})
