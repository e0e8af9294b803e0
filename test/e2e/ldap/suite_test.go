//go:build e2e

// Package ldap_test covers the group source ldap, against a real OpenLDAP server.
package ldap_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"github.com/posture-operator/posture/test/suite"
)

var (
	ctx    = context.Background()
	server *slapd
)

func TestLDAP(t *testing.T) { suite.Run(t, "LDAP") }

var _ = BeforeSuite(func() { server = startSlapd() })
