package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// saveProfile writes the operator's profile of a kind, such as heap, if -profiles is set.
func (b *bench) saveProfile(kind string) {
	if b.profiles != "" {
		check(b.download(http.DefaultClient, "http://"+b.pprofAddress+"/debug/pprof/"+kind+"?gc=1", "operator-"+kind))
	}
}

// profileCPU records the operator and the API server for the next five seconds, if -profiles is set.
func (b *bench) profileCPU() (wait func()) {
	const path = "/debug/pprof/profile?seconds=5"
	var running sync.WaitGroup
	errs := make([]error, 2)
	if b.profiles != "" {
		admin := must(rest.HTTPClientFor(b.cluster.Config))
		running.Go(func() { errs[0] = b.download(http.DefaultClient, "http://"+b.pprofAddress+path, "operator-cpu") })
		running.Go(func() {
			errs[1] = b.download(admin, strings.TrimSuffix(b.cluster.Config.Host, "/")+path, "apiserver-cpu")
		})
	}
	return func() {
		running.Wait()
		check(errors.Join(errs...))
	}
}

func (b *bench) download(c *http.Client, url, name string) error {
	response, err := c.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("reading %s: %s", url, response.Status), err)
	}
	return os.WriteFile(filepath.Join(b.profiles, b.part+"-"+name+".pprof"), content, 0o600)
}
