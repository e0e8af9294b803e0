package groups

import (
	"maps"
	"reflect"
	"sync"

	"github.com/posture-operator/posture/api/v1alpha1"
)

// Directories keeps each policy's Directory, and so its cache, for as long as the policy's LDAP settings stay the same.
type Directories struct {
	credentials ReadCredentials

	mu       sync.Mutex
	byPolicy map[string]*Directory
}

// NewDirectories returns an empty set.
func NewDirectories(credentials ReadCredentials) *Directories {
	return &Directories{credentials: credentials, byPolicy: map[string]*Directory{}}
}

// For returns a policy's directory.
func (ds *Directories) For(policy string, spec *v1alpha1.LDAPDirectory) (*Directory, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if known := ds.byPolicy[policy]; known != nil && reflect.DeepEqual(&known.spec, spec) {
		return known, nil
	}
	directory, err := NewDirectory(*spec, ds.credentials)
	if err != nil {
		return nil, err
	}
	ds.byPolicy[policy] = directory
	return directory, nil
}

// Retain forgets the directories of all other policies.
func (ds *Directories) Retain(keep func(policy string) bool) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	maps.DeleteFunc(ds.byPolicy, func(policy string, _ *Directory) bool { return !keep(policy) })
}
