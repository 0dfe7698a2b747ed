# Everything here needs only Go and make. Other programs are installed into .tools/ when first used.

export CGO_ENABLED := 0

# Every build tag in the repository, so that lint sees all code.
BUILD_TAGS := corpus

CONTROLLER_GEN_VERSION := v0.22.0
CONTROLLER_GEN := .tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen

# -count=1: Go's test cache does not see the programs that tests build and run.
GO_TEST := go test -count=1 -parallel 8

.PHONY: help build test test-charts lint generate tools demo demo-down bench

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/... ./examples/sample-operator

test: ## Run the tests, against a real local control plane
	$(GO_TEST) -timeout 20m $(TEST_FLAGS) ./...

test-charts: ## Install, upgrade and delete the public charts in the folder CHART_CORPUS
	@test -d "$(CHART_CORPUS)" || { echo "Set CHART_CORPUS to a folder of chart archives: make test-charts CHART_CORPUS=DIR" >&2; exit 1; }
	CHART_CORPUS="$$(cd "$(CHART_CORPUS)" && pwd)" $(GO_TEST) -timeout 90m -tags corpus $(TEST_FLAGS) ./test/charts/...

lint: ## Run go vet and golangci-lint on all code
	go vet -tags $(BUILD_TAGS) ./...
	@go run ./hack/tools/install golangci-lint >/dev/null
	.tools/bin/golangci-lint run --build-tags $(BUILD_TAGS) ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep copies and CRDs from the Go types
	$(CONTROLLER_GEN) object paths=./pkg/apis/...
	$(CONTROLLER_GEN) crd paths=./pkg/apis/... output:crd:dir=charts/operator-manager/crds
	cp charts/operator-manager/crds/*.yaml pkg/internal/owncrd/
	$(CONTROLLER_GEN) object crd paths=./examples/sample-operator/api/... output:crd:dir=examples/sample-operator/chart/crds

tools: ## Link every pinned program into .tools/bin
	@go run ./hack/tools/install

demo: ## Start a local cluster with the manager and the sample operator
	@go run ./hack/demo up

demo-down: ## Stop the demo
	@go run ./hack/demo down

bench: ## Measure the manager against bare applies and the Helm CLI
	@go run ./hack/bench $(BENCH_FLAGS)

# Installing by version keeps its dependencies out of go.mod.
$(CONTROLLER_GEN):
	GOBIN="$(CURDIR)/$(@D)" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)
