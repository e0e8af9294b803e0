version: "2"

run:
  build-tags: [e2e]
  timeout: 20m

linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - depguard
  - errorlint
  - forbidigo
  - forcetypeassert
  - ginkgolinter
  - gocyclo
  - gosec
  - importas
  - lll
  - misspell
  - nolintlint
  - revive
  - unconvert
  - unparam
  settings:
    gocyclo:
      min-complexity: 20
    lll:
      line-length: 120
      tab-width: 1
    importas:
      no-unaliased: true
      alias:
      - {pkg: github.com/posture-operator/posture/internal/podsecurity/facts, alias: podfacts}
      - {pkg: github.com/posture-operator/posture/internal/tlsprofile/facts, alias: tlsfacts}
      - {pkg: github.com/posture-operator/posture/internal/identity/facts, alias: identityfacts}
      - {pkg: github.com/posture-operator/posture/internal/access/facts, alias: accessfacts}
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
      - pattern: ^time\.(Now|Since|Until|Sleep|After|Tick|NewTimer|NewTicker)$
        msg: a pure package takes the time as an argument
    depguard:
      # The five rules of docs/architecture.md. In a "lax" list, whatever is not denied is allowed, and the longer path wins.
      rules:
        1-pure:
          list-mode: lax
          files:
          - "${base-path}/api/**"
          - "${base-path}/internal/words/**"
          - "${base-path}/internal/kube/kinds/**"
          - "${base-path}/internal/kube/fieldpath/**"
          - "${base-path}/internal/kube/status/**"
          - "${base-path}/internal/podsecurity/**"
          - "${base-path}/internal/tlsprofile/**"
          - "${base-path}/internal/identity/**"
          - "${base-path}/internal/access/**"
          - "!${base-path}/internal/podsecurity/facts/**"
          - "!${base-path}/internal/podsecurity/dryrun/**"
          - "!${base-path}/internal/podsecurity/fix/apply/**"
          - "!${base-path}/internal/podsecurity/fix/inspect/**"
          - "!${base-path}/internal/tlsprofile/facts/**"
          - "!${base-path}/internal/tlsprofile/handshake/**"
          - "!${base-path}/internal/identity/facts/**"
          - "!${base-path}/internal/identity/ldap/**"
          - "!${base-path}/internal/identity/webhook/**"
          - "!${base-path}/internal/access/facts/**"
          - "!$test"
          allow:
          - github.com/posture-operator/posture/api
          - github.com/posture-operator/posture/internal/words
          - github.com/posture-operator/posture/internal/kube/kinds
          - github.com/posture-operator/posture/internal/kube/fieldpath
          - github.com/posture-operator/posture/internal/kube/status
          - github.com/posture-operator/posture/internal/podsecurity
          - github.com/posture-operator/posture/internal/tlsprofile
          - github.com/posture-operator/posture/internal/identity
          - github.com/posture-operator/posture/internal/access
          deny:
          - {pkg: context, desc: pure code takes no context}
          - {pkg: log, desc: pure code returns its reasons as data}
          - {pkg: github.com/go-logr, desc: pure code returns its reasons as data}
          - {pkg: k8s.io/klog, desc: pure code returns its reasons as data}
          - {pkg: os, desc: pure code does no I/O}
          - {pkg: net/http, desc: pure code does no I/O}
          - {pkg: k8s.io/client-go, desc: pure code takes no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: pure code takes no client}
          - {pkg: github.com/posture-operator/posture, desc: pure code imports only pure code}
        1-pure-imports-no-io:
          list-mode: lax
          files:
          - "${base-path}/internal/podsecurity/**"
          - "${base-path}/internal/tlsprofile/**"
          - "${base-path}/internal/identity/**"
          - "${base-path}/internal/access/**"
          - "!${base-path}/internal/podsecurity/facts/**"
          - "!${base-path}/internal/podsecurity/dryrun/**"
          - "!${base-path}/internal/podsecurity/fix/apply/**"
          - "!${base-path}/internal/podsecurity/fix/inspect/**"
          - "!${base-path}/internal/tlsprofile/facts/**"
          - "!${base-path}/internal/tlsprofile/handshake/**"
          - "!${base-path}/internal/identity/facts/**"
          - "!${base-path}/internal/identity/ldap/**"
          - "!${base-path}/internal/identity/webhook/**"
          - "!${base-path}/internal/access/facts/**"
          - "!$test"
          deny:
          - {pkg: github.com/posture-operator/posture/internal/podsecurity/facts, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/podsecurity/dryrun, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/podsecurity/fix/apply, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/podsecurity/fix/inspect, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile/facts, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile/handshake, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/identity/facts, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/identity/ldap, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/identity/webhook, desc: it does I/O}
          - {pkg: github.com/posture-operator/posture/internal/access/facts, desc: it does I/O}
        2-kube-and-files-import-no-subject:
          list-mode: lax
          files: ["${base-path}/internal/kube/**", "${base-path}/internal/files/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/podsecurity, desc: it is a subject}
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile, desc: it is a subject}
          - {pkg: github.com/posture-operator/posture/internal/identity, desc: it is a subject}
          - {pkg: github.com/posture-operator/posture/internal/access, desc: it is a subject}
        3-podsecurity-imports-no-other-subject:
          list-mode: lax
          files: ["${base-path}/internal/podsecurity/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile, desc: it is another subject}
          - {pkg: github.com/posture-operator/posture/internal/identity, desc: it is another subject}
        3-tlsprofile-imports-no-other-subject:
          list-mode: lax
          files: ["${base-path}/internal/tlsprofile/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/podsecurity, desc: it is another subject}
          - {pkg: github.com/posture-operator/posture/internal/identity, desc: it is another subject}
        3-identity-imports-no-other-subject:
          list-mode: lax
          files: ["${base-path}/internal/identity/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/podsecurity, desc: it is another subject}
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile, desc: it is another subject}
        3-access-imports-no-other-subject:
          list-mode: lax
          files: ["${base-path}/internal/access/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/podsecurity, desc: it is another subject}
          - {pkg: github.com/posture-operator/posture/internal/tlsprofile, desc: it is another subject}
          - {pkg: github.com/posture-operator/posture/internal/identity, desc: it is another subject}
        4-only-operator-imports-controllers:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/operator/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/controllers, desc: only internal/operator imports the controllers}
        4-no-controller-imports-another:
          list-mode: lax
          files: ["${base-path}/controllers/**", "!$test"]
          allow: [github.com/posture-operator/posture/controllers/internal/]
          deny:
          - {pkg: github.com/posture-operator/posture/controllers/, desc: no controller imports another}
        5-only-main-and-tools-import-cli:
          list-mode: lax
          files:
          - "${base-path}/controllers/**"
          - "${base-path}/internal/**"
          - "!${base-path}/internal/cli/**"
          - "!${base-path}/internal/tools/**"
          - "!$test"
          deny:
          - {pkg: github.com/posture-operator/posture/internal/cli, desc: only main and the tools import the commands}
        5-no-command-imports-another:
          list-mode: lax
          files: ["${base-path}/internal/cli/*/**", "!$test"]
          allow:
          - github.com/posture-operator/posture/internal/cli/internal/
          - github.com/posture-operator/posture/internal/cli/report/
          deny:
          - {pkg: github.com/posture-operator/posture/internal/cli, desc: no command imports another}
        product:
          list-mode: lax
          files: ["${base-path}/api/**", "${base-path}/controllers/**", "${base-path}/internal/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/test, desc: the product does not import its tests}
        real-servers:
          list-mode: lax
          deny:
          - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: test against a real API server}
          - {pkg: k8s.io/client-go/kubernetes/fake, desc: test against a real API server}
  exclusions:
    presets: [std-error-handling]
    rules:
    - linters: [forbidigo]
      path-except: ^(api|internal/(words|kube/(kinds|fieldpath|status)|podsecurity|tlsprofile|identity|access))/
    - linters: [forbidigo]
      path: /(facts|dryrun|apply|inspect|handshake|ldap|webhook)/
    # A marker cannot be broken.
    - linters: [lll]
      source: ^\s*// \+(kubebuilder|operator-sdk)
    # Tests run programs, read files by name, seed their random numbers and import ginkgo with a dot. A table
    # reads best with one case to a line, however long.
    - path: (_test\.go$|^test/)
      linters: [gosec, forcetypeassert, forbidigo, importas, lll]
    - path: (_test\.go$|^test/)
      text: (dot-imports|ST1001)

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/posture-operator/posture]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
