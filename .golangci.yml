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
  - misspell
  - nolintlint
  - revive
  - unconvert
  - unparam
  settings:
    gocyclo:
      min-complexity: 20
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
      - pattern: ^time\.(Now|Since|Until|Sleep|After|Tick|NewTimer|NewTicker)$
        msg: a pure package takes the time as an argument
    depguard:
      # docs/architecture.md draws these rules. In a "lax" list, whatever is not denied is allowed.
      rules:
        pure:
          list-mode: lax
          files:
          - "${base-path}/api/**"
          - "${base-path}/internal/rbac/**"
          - "${base-path}/internal/podsecurity/**"
          - "${base-path}/internal/tlsprofile/**"
          - "${base-path}/internal/identity/**"
          - "${base-path}/internal/pki/**"
          - "!$test"
          deny:
          - {pkg: context, desc: a pure package takes no context}
          - {pkg: log, desc: a pure package returns its reasons as data}
          - {pkg: github.com/go-logr, desc: a pure package returns its reasons as data}
          - {pkg: k8s.io/klog, desc: a pure package returns its reasons as data}
          - {pkg: os, desc: a pure package does no I/O}
          - {pkg: net/http, desc: a pure package does no I/O}
          - {pkg: k8s.io/client-go, desc: a pure package takes no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package takes no client}
        imports-nothing:
          list-mode: lax
          files:
          - "${base-path}/api/**"
          - "${base-path}/internal/rbac/**"
          - "${base-path}/internal/pki/**"
          - "${base-path}/internal/version/**"
          - "!$test"
          deny: &ours
          - {pkg: github.com/posture-operator/posture, desc: this import goes against the layers in docs/architecture.md}
        imports-api:
          list-mode: lax
          files:
          - "${base-path}/internal/tlsprofile/**"
          - "${base-path}/internal/identity/**"
          - "${base-path}/internal/groups/**"
          - "${base-path}/internal/status/**"
          - "!$test"
          allow: [github.com/posture-operator/posture/api]
          deny: *ours
        podsecurity:
          list-mode: lax
          files: ["${base-path}/internal/podsecurity/**", "!$test"]
          allow: [github.com/posture-operator/posture/api, github.com/posture-operator/posture/internal/rbac]
          deny: *ours
        facts:
          list-mode: lax
          files: ["${base-path}/internal/facts/**", "!$test"]
          allow:
          - github.com/posture-operator/posture/api
          - github.com/posture-operator/posture/internal/rbac
          - github.com/posture-operator/posture/internal/podsecurity
          - github.com/posture-operator/posture/internal/tlsprofile
          - github.com/posture-operator/posture/internal/identity
          - github.com/posture-operator/posture/internal/pki
          deny: *ours
        webhook:
          list-mode: lax
          files: ["${base-path}/internal/webhook/**", "!$test"]
          allow:
          - github.com/posture-operator/posture/api
          - github.com/posture-operator/posture/internal/facts
          - github.com/posture-operator/posture/internal/groups
          - github.com/posture-operator/posture/internal/identity
          deny: *ours
        controllers:
          list-mode: lax
          files: ["${base-path}/controllers/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/operator, desc: the wiring imports the controllers}
          - {pkg: github.com/posture-operator/posture/internal/cli, desc: the commands are the top layer}
        cli:
          list-mode: lax
          files: ["${base-path}/internal/cli/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/controllers, desc: commands call the pure decisions}
          - {pkg: github.com/posture-operator/posture/internal/webhook, desc: commands call the pure decisions}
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
      path-except: ^(api|internal/(rbac|podsecurity|tlsprofile|identity|pki))/
    # Tests run programs, read files by name, seed their random numbers and import ginkgo with a dot.
    - path: (_test\.go$|^test/)
      linters: [gosec, forcetypeassert, forbidigo]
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
