package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/posture-operator/posture/internal/kube"
	"github.com/posture-operator/posture/internal/kube/feed"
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

// untilWoken holds back every request that follows one which no server answered.
type untilWoken struct {
	next    http.RoundTripper
	refused *atomic.Bool
	woken   context.Context
}

func (u untilWoken) RoundTrip(request *http.Request) (*http.Response, error) {
	if u.refused.Load() {
		<-u.woken.Done()
	}
	response, err := u.next.RoundTrip(request)
	if utilnet.IsConnectionRefused(err) {
		u.refused.Store(true)
	}
	return response, err
}

var _ = It("What a restore of etcd has undone is forgotten, by a process that slept through it and by one that saw the outage", func() {
	name := tenant("undone", "undone")
	newPolicy("undone", "undone", "modes: [warn]")
	restore := snapshotEtcd()
	// Both go straight to the API server: the proxy would answer for it.
	operator := suite.StartOperator(cluster, controlplane.OperatorOptions{NoWait: true})
	woken, wake := context.WithCancel(ctx)
	defer wake()
	config, refused := rest.CopyConfig(cluster.Config), &atomic.Bool{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return untilWoken{next, refused, woken} })
	direct, err := kube.NewClient(config)
	Expect(err).NotTo(HaveOccurred())
	accounts := feed.New(feed.Source{Client: direct, Resource: "serviceaccounts", List: &corev1.ServiceAccountList{}},
		func(account client.Object) (string, bool) { return account.GetName(), true })
	running, stop := context.WithCancel(ctx)
	defer stop()
	controlplane.Follow(running, accounts)
	Eventually(accounts.Err).Should(Succeed())

	advanceRevision := func(prefix string, by int) {
		for i := range by {
			create(scenery.Account(name, fmt.Sprint(prefix, i)))
		}
	}
	advanceRevision("undone-", 150)
	create(scenery.Grant(name, "default", "privileged"))
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=privileged:latest"))
	Eventually(accounts.In).WithArguments(name).Should(ContainElement("undone-149"))

	Expect(syscall.Kill(operator.PID(), syscall.SIGSTOP)).To(Succeed())
	DeferCleanup(syscall.Kill, operator.PID(), syscall.SIGCONT)
	restore()
	Eventually(labelsOf).WithArguments(name).Should(BeEmpty())
	Expect(syscall.Kill(operator.PID(), syscall.SIGCONT)).To(Succeed())
	Eventually(labelsOf).WithArguments(name).Should(Equal("warn=restricted:latest"))

	By("also when the revision has caught up before the watch is resumed")
	advanceRevision("later-", 200)
	wake()
	Eventually(accounts.In).WithArguments(name).Should(And(HaveLen(201), Not(ContainElement("undone-0"))))
})
