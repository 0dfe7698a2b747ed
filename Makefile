# Everything here needs only Go and make. Other programs are installed into .tools/ when first used.

export CGO_ENABLED := 0

# The linter's cache holds absolute paths, so one that another checkout filled reports that checkout's files.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache

# Every build tag in the repository, so that lint sees all code.
BUILD_TAGS := browser,chaos,corpus,dist,e2e

CONTROLLER_GEN_VERSION := v0.22.0
CONTROLLER_GEN := .tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen

# -count=1: Go's test cache does not see the programs that tests build and run.
GO_TEST := go test -count=1 -parallel 8

CHART := charts/operator-manager

# Settings of dist and image. The first build for a platform compiles every dependency, which takes minutes.
#   VERSION    of the programs, the chart and the image
#   PLATFORMS  OS/ARCH pairs, separated by commas. For dist: Linux and macOS on amd64 and arm64, and windows/amd64, which
#              gets the plugin alone. For image: this machine's; several need buildah, or Docker's containerd image store
#   TRIMPATH   false reuses the everyday build cache, and leaves your paths in the programs
#   DIST_DIR   the folder that dist writes
#   IMAGE      the image's name. PUSH=true pushes it, and ARCHIVE=FILE saves it as a tar file
#   BUILDER    docker or buildah. By default docker, if its engine answers
#   PROGRAM    the folder of another program to build the image of, with its own Dockerfile
VERSION ?= $(shell sed -n 's/^appVersion: //p' $(CHART)/Chart.yaml)
IMAGE ?= localhost/operator-manager:$(VERSION:v%=%)
DIST_DIR ?= dist
TRIMPATH ?= true
PUSH ?= false
DIST := go run ./hack/dist -version '$(VERSION)' -platforms '$(PLATFORMS)' -trimpath=$(TRIMPATH)

.PHONY: help build dist image test test-fleet test-race test-charts test-console screenshot test-helm test-dist chaos soak fuzz e2e lint generate tools demo demo-down bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/... ./examples/sample-operator

dist: ## Write the programs, the chart and their checksums into dist/
	@$(DIST) -out '$(DIST_DIR)' packages

image: ## Build the manager's image, with Docker or else buildah
	@$(DIST) -image '$(IMAGE)' -program '$(PROGRAM)' -builder '$(BUILDER)' -archive '$(ARCHIVE)' -push=$(PUSH) image

FLEET_WALKTHROUGH := TestFleetWalkthrough

# GOGC: the linker and the tests spend memory to save time. -p: a package waits often, so one more than there are cores runs at once.
# -timeout: test/data shares the cores with two other packages, and can then take more than 20 minutes on a slow machine.
test: ## Run the tests, against a real local control plane
	GOGC=400 $(GO_TEST) -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) -timeout 50m -skip '^$(FLEET_WALKTHROUGH)$$' $(TEST_FLAGS) $$(go list ./... | grep -v '/test/fleet$$')

test-fleet: ## Run the tests of roll-outs, against a hub and its members
	GOGC=400 $(GO_TEST) -timeout 20m $(TEST_FLAGS) ./test/fleet
	GOGC=400 $(GO_TEST) -timeout 20m -run '^$(FLEET_WALKTHROUGH)$$' $(TEST_FLAGS) ./test/tutorial

# The programs that tests run report their races here, where a test that kills one or drops its output cannot lose them.
RACE_REPORTS := $(CURDIR)/bin/race/reports
RACE_PACKAGES ?= ./...

test-race: ## Run the tests, and the programs that they build, under the race detector; needs a C compiler
	@rm -rf '$(RACE_REPORTS)' && mkdir -p '$(RACE_REPORTS)'
	CGO_ENABLED=1 GORACE="atexit_sleep_ms=0 log_path='$(RACE_REPORTS)/race'" $(GO_TEST) -race -timeout 60m $(TEST_FLAGS) $(RACE_PACKAGES); \
	  status=$$?; if grep -rqs 'DATA RACE' '$(RACE_REPORTS)'; then cat '$(RACE_REPORTS)'/*; exit 1; fi; exit $$status

test-charts: ## Install, upgrade and delete the public charts in the folder CHART_CORPUS
	@test -d "$(CHART_CORPUS)" || { echo "Set CHART_CORPUS to a folder of chart archives: make test-charts CHART_CORPUS=DIR" >&2; exit 1; }
	CHART_CORPUS="$$(cd "$(CHART_CORPUS)" && pwd)" $(GO_TEST) -timeout 90m -tags corpus $(TEST_FLAGS) ./test/charts/...

# -v, so that a test says when it is skipped. Each has a browser window and a plugin of its own, so fewer run at once.
test-console: ## Drive the console in Chromium; without one on the PATH or in CHROMIUM, those tests are skipped
	$(GO_TEST) -parallel 4 -timeout 20m -tags browser -v ./test/console $(TEST_FLAGS)

screenshot: ## Renew the picture of the console in the README; needs Chromium
	$(GO_TEST) -tags browser -run TestScreenshot ./test/console -screenshot '$(CURDIR)/docs/console.png'

test-helm: ## Compare the manager with Helm 3 on CASES (500) random charts, from FIRST_SEED on; SEED replays one
	$(GO_TEST) -timeout 120m -tags chaos -v -run TestAgainstHelm $(TEST_FLAGS) ./test/differential $(SEED:%=-seed=%) $(CASES:%=-cases=%) $(FIRST_SEED:%=-first-seed=%)

test-dist: ## Install an operator with what "make dist" writes, and with a build from a clone
	$(GO_TEST) -timeout 60m -tags dist $(TEST_FLAGS) ./test/install/... -run Dist

# Settings of the random histories.
#   HISTORIES     how many to play, from the seed FIRST_SEED on (300, from 1)
#   PROGRAMS_DIR  a folder with other builds of the manager and the plugin, to play them against
#   SHRINK        how long failures are shrunk (5m)
HISTORY_FLAGS := $(HISTORIES:%=-histories=%) $(FIRST_SEED:%=-first-seed=%) $(SHRINK:%=-shrink=%) $(PROGRAMS_DIR:%=-programs='$(abspath $(PROGRAMS_DIR))')

chaos: ## Inject faults, and play random histories; SEED replays a run of faults, and one history
	$(GO_TEST) -timeout 60m -tags chaos -v -run TestChaos $(TEST_FLAGS) ./test/chaos $(SEED:%=-seed=%)
	$(GO_TEST) -timeout 60m -tags chaos -v -run TestChaos $(TEST_FLAGS) ./test/fleet $(SEED:%=-seed=%)
	$(GO_TEST) -timeout 120m -tags chaos -v -run TestHistories $(TEST_FLAGS) ./test/histories $(SEED:%=-seed=%) $(HISTORY_FLAGS)

soak: ## Check that churn leaks nothing, for DURATION (30m)
	$(GO_TEST) -timeout 0 -tags chaos -v -run TestSoak $(TEST_FLAGS) ./test/chaos $(DURATION:%=-duration=%)

FUZZ_TIME ?= 10m
FUZZ_PACKAGES ?= ./pkg/...

# By default Go shrinks each new input for up to a minute, which can take most of the time.
fuzz: ## Fuzz each parser in FUZZ_PACKAGES for FUZZ_TIME (10m), one after the other
	@set -e; for package in $$(go list $(FUZZ_PACKAGES)); do \
	  for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
	    echo "$$package $$target"; go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 200x $(TEST_FLAGS) $$package; \
	  done; \
	done

# One package after the other: each starts a node of its own.
e2e: ## Run the image on a real kubelet, as root or on KIND_CLUSTER; with OPERATORS_DIR and CHART_CORPUS, real operators too
	$(GO_TEST) -timeout 60m -tags e2e -v $(TEST_FLAGS) ./test/e2e
	$(GO_TEST) -timeout 60m -tags e2e -v $(TEST_FLAGS) ./test/e2e/upgrade
	OPERATORS_DIR='$(abspath $(OPERATORS_DIR))' CHART_CORPUS='$(abspath $(CHART_CORPUS))' \
	  $(GO_TEST) -timeout 120m -tags e2e -v $(TEST_FLAGS) ./test/e2e/operators

lint: ## Run go vet and golangci-lint on all code
	go vet -tags $(BUILD_TAGS) ./...
	@go run ./hack/tools/install golangci-lint >/dev/null
	.tools/bin/golangci-lint run --build-tags $(BUILD_TAGS) ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs and the field reference from the Go types, and deploy/ from the chart
	$(CONTROLLER_GEN) object paths=./pkg/apis/...
	$(CONTROLLER_GEN) crd paths=./pkg/apis/... output:crd:dir=charts/operator-manager/crds
	cp charts/operator-manager/crds/*.yaml pkg/internal/store/crdinstall/
	$(CONTROLLER_GEN) object crd paths=./examples/sample-operator/api/... output:crd:dir=examples/sample-operator/chart/crds
	go run ./hack/reference $(CHART)/crds/operatorcontroller.kubeplus_operators.yaml docs/reference.md
	go run ./hack/reference $(CHART)/crds/operatorcontroller.kubeplus_operatorrollouts.yaml docs/reference-rollout.md
	@go run ./hack/tools/install helm >/dev/null
	manifests=$$(.tools/bin/helm template operator-manager $(CHART) --namespace kube-system) && \
	  printf '# Generated from %s by "make generate". DO NOT EDIT.\n%s\n' $(CHART) "$$manifests" > deploy/operator-manager.yaml

tools: ## Link every pinned program into .tools/bin
	@go run ./hack/tools/install

demo: ## Start a local cluster with the manager and the sample operator; FLEET=3 makes it a hub with three members
	@go run ./hack/demo $(FLEET:%=-fleet=%) up

demo-down: ## Stop the demo
	@go run ./hack/demo down

bench: ## Measure the manager against bare applies, the Helm CLI, and the Flux in FLUX_DIR
	@go run ./hack/bench $(BENCH_FLAGS)

# Installing by version keeps its dependencies out of go.mod.
$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)
