VERSION ?= 0.1.0
IMG ?= ghcr.io/posture-operator/posture:v$(VERSION)

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
.NOTPARALLEL:

# Every target compiles with the same settings, so that all share one build cache. RACE=1 is the exception.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CGO_ENABLED := 0
TOOLS ?= $(CURDIR)/bin/tools
export TOOLS
NEED := test/install-tools.sh
CONTROL_PLANE := etcd kube-apiserver kube-controller-manager kubectl
LDFLAGS := -s -w -X github.com/posture-operator/posture/internal/version.release=$(VERSION)
# Turns the package names that `go build -v` prints into a line now and then.
PROGRESS := awk '/^[^ :\#]+$$/ { if (++n % 100 == 0) { print "  " n " packages compiled"; fflush() }; next } { print }'

##@ Try it

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^##@/ { print "\n" substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: demo
demo: bin/demo ## Walk through the three kinds on a local control plane.
	@POSTURE_BIN=$(CURDIR)/bin/posture exec bin/demo

.PHONY: playground
playground: bin/demo ## Leave that control plane and the operator up until Ctrl-C.
	@POSTURE_BIN=$(CURDIR)/bin/posture exec bin/demo -playground

.PHONY: bin/demo
bin/demo: build
	@$(NEED) $(CONTROL_PLANE)
	@echo "Building the demo"
	@go build -v -ldflags '-s -w' -o $@ ./test/demo 2>&1 | $(PROGRESS)

##@ Develop

.PHONY: build
build: ## Build bin/posture.
	@echo "Building posture (about 1,300 packages the first time)"
	@go build -v -ldflags '$(LDFLAGS)' -o bin/posture . 2>&1 | $(PROGRESS)

.PHONY: generate
generate: ## Write the DeepCopy methods.
	go tool controller-gen object paths=./api/...

.PHONY: manifests
manifests: ## Write the CRDs and RBAC rules from the markers.
	go tool controller-gen crd paths=./api/... output:crd:dir=config/crd/bases
	go tool controller-gen rbac:roleName=posture-operator paths='{./controllers/...,./internal/operator/...}' output:rbac:dir=config/rbac

# Every target that writes files which are committed.
GENERATORS := generate manifests

.PHONY: verify
verify: ## Fail if a generated file or go.mod is stale.
	@.ci/verify $(GENERATORS)

.PHONY: vet
vet: ## Run go vet.
	go vet -tags e2e,bench ./...

.PHONY: lint
lint: ## Run golangci-lint on source and tests.
	@$(NEED) golangci-lint
	$(TOOLS)/golangci-lint run

.PHONY: fmt
fmt: ## Format the source.
	@$(NEED) golangci-lint
	$(TOOLS)/golangci-lint fmt

##@ Test

TEST_FLAGS := -ldflags '-s -w' $(if $(RACE),-race)
TEST_BIN := $(CURDIR)/bin/test$(if $(RACE),-race)/posture
PACKAGES ?= ./...

# The suites mostly wait on their control planes, so more of them run at once than there are cores.
.PHONY: test
test: export CGO_ENABLED := $(if $(RACE),1,0)
test: ## Run the unit tests and the integration suites. RACE=1 adds the race detector.
	@$(NEED) $(CONTROL_PLANE)
	go build -v $(TEST_FLAGS) -o $(TEST_BIN) . 2>&1 | $(PROGRESS)
	POSTURE_BIN=$(TEST_BIN) go test $(TEST_FLAGS) -vet=off -count=1 -p 4 -timeout 20m $(PACKAGES)

##@ Run against the current kubeconfig

NAMESPACE ?= posture-system
KUBECTL = $(TOOLS)/kubectl

.PHONY: install
install: ## Install the CRDs.
	@$(NEED) kubectl
	$(KUBECTL) apply --server-side -k config/crd

.PHONY: run
run: build ## Run the operator here. The webhook works only if the API server runs on this machine too.
	@$(NEED) kubectl
	$(KUBECTL) get namespace $(NAMESPACE) >/dev/null 2>&1 || $(KUBECTL) create namespace $(NAMESPACE)
	bin/posture run --namespace $(NAMESPACE) --metrics-bind-address 0 --health-probe-bind-address 127.0.0.1:8081 \
		--webhook-bind-address 127.0.0.1:9443 --webhook-url https://127.0.0.1:9443 $(ARGS)
