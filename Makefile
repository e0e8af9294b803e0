VERSION ?= 0.3.0
IMG ?= ghcr.io/posture-operator/posture:v$(VERSION)
IMG_NAME = $(shell echo '$(IMG)' | sed -E 's/@.*//; s/:[^:/]*$$//')
BUNDLE_IMG ?= $(IMG_NAME)-bundle:v$(VERSION)
CATALOG_IMG ?= $(IMG_NAME)-catalog:v$(VERSION)
CHART_REGISTRY ?= $(dir $(IMG_NAME))charts
PLATFORMS ?= linux/amd64,linux/arm64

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
RELEASE_TOOLS := goreleaser syft cosign helm kubectl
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
	@echo "Building posture (about 900 packages the first time)"
	@go build -v -ldflags '$(LDFLAGS)' -o bin/posture . 2>&1 | $(PROGRESS)

.PHONY: generate
generate: ## Write the DeepCopy methods, and the RBAC markers for the table of kinds.
	go run ./internal/tools/kindrules >controllers/podsecurity/zz_generated.rbac.go
	go tool controller-gen object paths=./api/...

.PHONY: manifests
manifests: ## Write the CRDs and RBAC rules from the markers.
	go tool controller-gen crd paths=./api/... output:crd:dir=config/crd/bases
	go tool controller-gen rbac:roleName=posture-operator paths='{./controllers/...,./internal/operator/...}' output:rbac:dir=config/rbac

.PHONY: bundle
bundle: manifests ## Write the OLM bundle, the catalog and the chart's generated parts, for VERSION and IMG.
	go run ./internal/tools/packaging -version '$(VERSION)' -image '$(IMG)' -bundle-image '$(BUNDLE_IMG)' \
		-catalog-image '$(CATALOG_IMG)' -chart-registry '$(CHART_REGISTRY)'

.PHONY: docs
docs: ## Write the command reference and the API reference.
	go run -ldflags '-s -w' ./internal/tools/reference

# Every target that writes files which are committed.
GENERATORS := generate manifests bundle docs

.PHONY: verify
verify: ## Fail if a generated file or go.mod is stale.
	@.ci/verify $(GENERATORS)

.PHONY: vet
vet: ## Run go vet.
	go vet -tags e2e ./...

# golangci-lint keys its cache on a package's contents, but stores absolute paths in it. A checkout that read another's
# cache would get findings for the other's files, which no exclusion matches. So each location has its own.
.PHONY: lint
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache/$(firstword $(shell pwd -P | cksum))
lint: ## Run golangci-lint on source and tests.
	@$(NEED) golangci-lint
	$(TOOLS)/golangci-lint run

.PHONY: lint-scripts
lint-scripts: ## Check the workflows and the scripts. Needs shellcheck.
	@$(NEED) actionlint
	shellcheck .ci/* test/*.sh config/*/*.sh
	$(TOOLS)/actionlint .github/workflows/*.yaml

.PHONY: fmt
fmt: ## Format the source.
	@$(NEED) golangci-lint
	$(TOOLS)/golangci-lint fmt

##@ Test

TEST_FLAGS := -ldflags '-s -w' $(if $(RACE),-race)
TEST_BIN := $(CURDIR)/bin/test$(if $(RACE),-race)/posture
PACKAGES ?= ./...
# The API servers between which test/integration/upgrade upgrades.
UPGRADE_VERSIONS := 1.33.4 1.34.3

# The suites often wait on their control planes, so more of them run at once than there are cores. The longest go first,
# and the unit tests, which never wait, go last. With the cores that full, every program of the run, the linker too, costs
# less with one thread and fewer garbage collections. RACE=1 keeps the threads, since it looks for races between them.
LONGEST := $(addprefix ./test/integration/,faults podsecurity tls compatibility webhook manual cli identity)
.PHONY: test
test: export CGO_ENABLED := $(if $(RACE),1,0)
test: export GOGC := 400
test: export GOMAXPROCS := $(if $(RACE),,1)
test: ## Run the unit tests and the integration suites. RACE=1 adds the race detector.
	@$(NEED) $(CONTROL_PLANE) helm prometheus openssl
	@for version in $(UPGRADE_VERSIONS); do \
		KUBEBUILDER_ASSETS= KUBERNETES_VERSION=$$version TOOLS=$(TOOLS)/$$version $(NEED) kube-apiserver; \
	done
	GOMAXPROCS= go build -v $(TEST_FLAGS) -o $(TEST_BIN) . 2>&1 | $(PROGRESS)
	TEST_RUN=$$(date +%s) POSTURE_BIN=$(TEST_BIN) go test $(TEST_FLAGS) -vet=off -p $(if $(RACE),4,6) -timeout 30m \
		$(PACKAGES:./...=$(LONGEST) ./test/... ./...)

.PHONY: test-alerts
test-alerts: ## Check the Prometheus alerts, and run their tests, with promtool.
	@$(NEED) promtool
	$(TOOLS)/promtool check rules config/prometheus/alerts.yaml
	$(TOOLS)/promtool test rules config/prometheus/*_test.yaml

# The tests make a cluster of their own, which needs Linux, root and .ci/packages. With CLUSTER=current, the install
# tests run alone, against the current kubeconfig's cluster, which must be able to pull IMG.
E2E_TEST = go test $(TEST_FLAGS) -tags e2e -vet=off -count=1 -p 4 -timeout 30m -v
E2E_IMG := localhost/posture:e2e
PAUSE_IMG := localhost/posture-pause:e2e
HOST_PLATFORM = linux/$(shell go env GOHOSTARCH)

.PHONY: e2e
e2e: ## Install the built image on a real cluster, and test against a real kubelet, LDAP server and Argo CD.
ifeq ($(origin CLUSTER) $(CLUSTER),command line current)
	@$(NEED) kubectl helm
	$(E2E_TEST) ./test/e2e/install -current-cluster-image '$(IMG)'
else
	@[ '$(origin CLUSTER)' != 'command line' ] || { echo 'CLUSTER can only be "current".' >&2; exit 1; }
	@$(NEED) $(CONTROL_PLANE) kube-scheduler kubelet kube-proxy helm prometheus
	$(MAKE) --no-print-directory argocd-tools e2e-images
	@echo "The packages run side by side, and each reports when it ends. The install tests take a few minutes."
	POSTURE_BIN=$(CURDIR)/dist/image/$(notdir $(HOST_PLATFORM))/posture $(E2E_TEST) $(PACKAGES:./...=./test/e2e/...)
endif

# Argo CD 3.2 comes with Helm 3.
.PHONY: argocd-tools
argocd-tools:
	@KUBEBUILDER_ASSETS= HELM_VERSION=3.19.0 TOOLS=$(TOOLS)/argocd $(NEED) argocd redis-server helm kustomize

.PHONY: e2e-images
e2e-images:
	$(MAKE) --no-print-directory operator-image IMG=$(E2E_IMG) PLATFORMS=$(HOST_PLATFORM)
	go build -ldflags '-s -w' -o dist/pause/pause ./test/node/pause
	$(IMAGE) build $(PAUSE_IMG) $(HOST_PLATFORM) --file test/node/pause/Dockerfile dist/pause
	$(IMAGE) export $(E2E_IMG) $(HOST_PLATFORM) dist/e2e-operator.tar
	$(IMAGE) export $(PAUSE_IMG) $(HOST_PLATFORM) dist/e2e-pause.tar

.PHONY: test-release
test-release: ## Make a snapshot and a release on loopback, and try them, the Action and the hook. Needs what e2e needs.
	@$(NEED) $(CONTROL_PLANE) $(RELEASE_TOOLS) actionlint pre-commit
	go mod download
	$(E2E_TEST) ./test/release

.PHONY: bench
bench: build ## Measure the built binary against a real API server. ARGS=-help lists its parts and sizes.
	@$(NEED) $(CONTROL_PLANE) helm
	go build -ldflags '-s -w' -o bin/bench ./test/bench
	@POSTURE_BIN=$(CURDIR)/bin/posture exec bin/bench $(ARGS)

##@ Package

IMAGE := config/images/image.sh

.PHONY: images
images: bundle-image operator-image ## Build IMG and BUNDLE_IMG for PLATFORMS, with docker, podman or buildah.

.PHONY: bundle-image
bundle-image: bundle
	$(IMAGE) build '$(BUNDLE_IMG)' '$(PLATFORMS)' --file bundle.Dockerfile .

.PHONY: operator-image
operator-image: operator-binaries
	cp LICENSE dist/image/
	go run ./internal/tools/roots >dist/image/ca-certificates.crt
	chmod -R a+rX dist/image
	$(IMAGE) build '$(IMG)' '$(PLATFORMS)' --build-arg 'VERSION=$(VERSION)' --file Dockerfile dist/image

.PHONY: operator-binaries
operator-binaries:
	for platform in $$(tr , ' ' <<<'$(PLATFORMS)'); do \
		echo "Building posture for $$platform"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} \
			go build -v -ldflags '$(LDFLAGS)' -o dist/image/$${platform#*/}/posture . 2>&1 | $(PROGRESS); \
	done

.PHONY: push
push: bundle-push operator-push ## Push what `make images` built.

.PHONY: operator-push
operator-push:
	$(IMAGE) push '$(IMG)' '$(PLATFORMS)' $(PUSH_FLAGS)

.PHONY: bundle-push
bundle-push:
	$(IMAGE) push '$(BUNDLE_IMG)' '$(PLATFORMS)' $(PUSH_FLAGS)

.PHONY: catalog-push
catalog-push: bundle ## Build CATALOG_IMG on opm's image, or on OPM_IMAGE, and push it.
	$(IMAGE) build '$(CATALOG_IMG)' '$(PLATFORMS)' $(OPM_IMAGE:%=--build-arg 'OPM_IMAGE=%') --file catalog.Dockerfile config/catalog
	$(IMAGE) push '$(CATALOG_IMG)' '$(PLATFORMS)' $(PUSH_FLAGS)

.PHONY: chart
chart: bundle ## Lint the Helm chart, and package it in dist/.
	@$(NEED) helm
	$(TOOLS)/helm lint --strict config/chart
	$(TOOLS)/helm package --destination dist config/chart

.PHONY: chart-push
chart-push: chart ## Push the chart to the OCI registry CHART_REGISTRY.
	$(TOOLS)/helm push $(HELM_PUSH_FLAGS) dist/posture-operator-$(VERSION).tgz 'oci://$(CHART_REGISTRY)'

##@ Release

WITH_TOOLS = PATH='$(TOOLS)':"$$PATH" VERSION='$(VERSION)'

.PHONY: snapshot
snapshot: ## Build a release in dist/, and its images, and publish nothing. TARGETS=linux/amd64 builds one platform.
	@$(NEED) $(RELEASE_TOOLS)
	$(WITH_TOOLS) goreleaser release --timeout 1h --clean --snapshot
	config/release/packages.sh images '$(VERSION)-snapshot'

.PHONY: release
release: ## From the tag of VERSION: draft the release on GitHub, and push and sign the images and the chart.
	@$(NEED) $(RELEASE_TOOLS)
	$(WITH_TOOLS) goreleaser release --timeout 1h --clean
	$(WITH_TOOLS) config/release/packages.sh publish '$(VERSION)'

##@ Run against the current kubeconfig

NAMESPACE ?= posture-system
KUBECTL = $(TOOLS)/kubectl

.PHONY: install
install: ## Install the CRDs.
	@$(NEED) kubectl
	$(KUBECTL) apply --server-side --force-conflicts -k config/crd
	$(KUBECTL) wait --for=condition=Established -f config/crd/bases

.PHONY: uninstall
uninstall: ## Delete the CRDs, and so every policy.
	@$(NEED) kubectl
	$(KUBECTL) delete --ignore-not-found -k config/crd

.PHONY: deploy
deploy: install bin/deploy ## Run IMG in NAMESPACE.
	$(KUBECTL) get namespace $(NAMESPACE) >/dev/null 2>&1 || $(KUBECTL) create namespace $(NAMESPACE)
	$(KUBECTL) apply --server-side --force-conflicts -k bin/deploy

.PHONY: undeploy
undeploy: bin/deploy ## Remove the operator and its webhook. The CRDs, the policies and the namespace stay.
	@$(NEED) kubectl
	$(KUBECTL) delete --ignore-not-found -k bin/deploy

.PHONY: bin/deploy
bin/deploy:
	@mkdir -p $@
	@printf '%s\n' 'namespace: $(NAMESPACE)' 'resources: [../../config/rbac, ../../config/manager]' \
		'images: [{name: posture, newName: "$(IMG)"}]' >$@/kustomization.yaml

.PHONY: run
run: build ## Run the operator here. The webhook works only if the API server runs on this machine too.
	@$(NEED) kubectl
	$(KUBECTL) get namespace $(NAMESPACE) >/dev/null 2>&1 || $(KUBECTL) create namespace $(NAMESPACE)
	@echo "Once this stops, its webhook blocks new pods until you run: kubectl delete mutatingwebhookconfiguration posture"
	bin/posture run --namespace $(NAMESPACE) --metrics-bind-address 0 --health-probe-bind-address 127.0.0.1:8081 \
		--webhook-bind-address 127.0.0.1:9443 --webhook-url https://127.0.0.1:9443 $(ARGS)
