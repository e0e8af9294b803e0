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
          - "${base-path}/internal/fieldpath/**"
          - "${base-path}/internal/fix/**"
          - "${base-path}/internal/identity/**"
          - "${base-path}/internal/kinds/**"
          - "${base-path}/internal/pki/**"
          - "${base-path}/internal/podsecurity/**"
          - "${base-path}/internal/podspecs/**"
          - "${base-path}/internal/rbac/**"
          - "${base-path}/internal/tlsprofile/**"
          - "${base-path}/internal/words/**"
          - "!$test"
          allow:
          - github.com/posture-operator/posture/api
          - github.com/posture-operator/posture/internal/fieldpath
          - github.com/posture-operator/posture/internal/fix
          - github.com/posture-operator/posture/internal/identity
          - github.com/posture-operator/posture/internal/kinds
          - github.com/posture-operator/posture/internal/pki
          - github.com/posture-operator/posture/internal/podsecurity
          - github.com/posture-operator/posture/internal/podspecs
          - github.com/posture-operator/posture/internal/rbac
          - github.com/posture-operator/posture/internal/tlsprofile
          - github.com/posture-operator/posture/internal/words
          deny:
          - {pkg: context, desc: a pure package takes no context}
          - {pkg: log, desc: a pure package returns its reasons as data}
          - {pkg: github.com/go-logr, desc: a pure package returns its reasons as data}
          - {pkg: k8s.io/klog, desc: a pure package returns its reasons as data}
          - {pkg: os, desc: a pure package does no I/O}
          - {pkg: net/http, desc: a pure package does no I/O}
          - {pkg: k8s.io/client-go, desc: a pure package takes no client}
          - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package takes no client}
          - &layers {pkg: github.com/posture-operator/posture, desc: this import goes against the layers in docs/architecture.md}
        imports-nothing:
          list-mode: lax
          files: ["${base-path}/api/**", "${base-path}/internal/version/**", "!$test"]
          deny: [*layers]
        no-domain:
          list-mode: lax
          files: ["${base-path}/internal/feed/**", "${base-path}/internal/files/**", "${base-path}/internal/status/**", "!$test"]
          allow:
          - github.com/posture-operator/posture/api
          - github.com/posture-operator/posture/internal/fieldpath
          - github.com/posture-operator/posture/internal/files
          - github.com/posture-operator/posture/internal/words
          deny: [*layers]
        below-the-controllers:
          list-mode: lax
          files:
          - "${base-path}/internal/facts/**"
          - "${base-path}/internal/groups/**"
          - "${base-path}/internal/handshake/**"
          - "!$test"
          deny:
          - {pkg: github.com/posture-operator/posture/internal/status, desc: what reads does not report}
          - {pkg: github.com/posture-operator/posture/internal/webhook, desc: the webhook imports what it reads}
        controllers:
          list-mode: lax
          files: ["${base-path}/controllers/internal/**", "!$test"]
          allow: [github.com/posture-operator/posture/controllers/internal/loop]
          deny:
          - {pkg: github.com/posture-operator/posture/controllers, desc: no controller imports another}
        only-operator-imports-controllers:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/operator/**", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/controllers, desc: only internal/operator imports the controllers}
        only-run-imports-operator:
          list-mode: lax
          files: ["${base-path}/controllers/**", "${base-path}/internal/**", "!${base-path}/internal/cli/run.go", "!$test"]
          deny:
          - {pkg: github.com/posture-operator/posture/internal/operator, desc: only the run command starts the operator}
        commands-are-the-top:
          list-mode: lax
          files:
          - "${base-path}/controllers/**"
          - "${base-path}/internal/**"
          - "!${base-path}/internal/cli/**"
          - "!${base-path}/internal/tools/**"
          - "!$test"
          deny:
          - {pkg: github.com/posture-operator/posture/internal/cli, desc: the commands are the top layer}
        commands:
          list-mode: lax
          files: ["${base-path}/internal/cli/*/**", "!$test"]
          allow:
          - github.com/posture-operator/posture/internal/cli/cmdkit
          - github.com/posture-operator/posture/internal/cli/output
          - github.com/posture-operator/posture/internal/cli/report/
          deny:
          - {pkg: github.com/posture-operator/posture/internal/cli, desc: no command imports another}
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
      path-except: ^(api|internal/(fieldpath|fix|identity|kinds|pki|podsecurity|podspecs|rbac|tlsprofile|words))/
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
