package ldap

import (
	"maps"
	"reflect"
	"sync"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Directories keeps each policy's Directory. Its cached answers last until a setting changes that they depend on.
type Directories struct {
	credentials ReadCredentials

	mu       sync.Mutex
	byPolicy map[string]*Directory
	// accounts outlast the policies, so that neither an edit nor a second policy tries a refused password again.
	accounts map[accountKey]*account
}

type accountKey struct{ url, secret string }

// NewDirectories returns an empty set.
func NewDirectories(credentials ReadCredentials) *Directories {
	return &Directories{credentials: credentials, byPolicy: map[string]*Directory{}, accounts: map[accountKey]*account{}}
}

// For takes a policy's settings, with the API server's defaults, and returns its directory. An error names the field at
// fault.
func (ds *Directories) For(policy string, spec *v1alpha1.LDAPDirectory) (*Directory, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	known := ds.byPolicy[policy]
	if known != nil && reflect.DeepEqual(&known.spec, spec) {
		return known, nil
	}
	key := accountKey{spec.URL, spec.BindSecretName}
	if ds.accounts[key] == nil {
		ds.accounts[key] = newAccount()
	}
	server, err := newServer(*spec, ds.credentials, ds.accounts[key])
	if err != nil {
		return nil, err
	}
	directory := newDirectory(*spec, server.groupsOf, server.probe)
	if known != nil && sameAnswers(known.spec, *spec) {
		directory.answers = known.answers
	}
	ds.byPolicy[policy] = directory
	return directory, nil
}

// sameAnswers ignores the settings that only say how to reach the directory and how long to keep what it said. Those
// are what an admin changes in an outage, when the cache is needed most.
func sameAnswers(a, b v1alpha1.LDAPDirectory) bool {
	a.CA, a.BindSecretName, a.Timeout, a.Cache = b.CA, b.BindSecretName, b.Timeout, b.Cache
	return reflect.DeepEqual(a, b)
}

// Retain forgets the directories of all other policies.
func (ds *Directories) Retain(keep func(policy string) bool) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	maps.DeleteFunc(ds.byPolicy, func(policy string, _ *Directory) bool { return !keep(policy) })
}
