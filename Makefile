# These start no goroutine, so the race detector would only slow their long tests down.
PURE = ./model ./tui/internal/view
UNIT = $(filter-out $(shell go list $(PURE) ./lab/...),$(shell go list ./...))
# The lab's packages run one at a time, as all TaskManagers share one core. Their results are never
# cached: Go cannot see that they depend on the whylag binary and on real servers.
LAB_FLAGS = -race -p 1 -parallel 8 -count 1

.PHONY: build lint test test-short test-long

build:
	CGO_ENABLED=0 go build -o whylag ./cmd/whylag

lint:
	golangci-lint run ./...
	go vet ./...

# Everything but the long lab tests. One that lacks a program, such as Java, skips.
test:
	go test $(PURE)
	go test -race $(UNIT)
	go test $(LAB_FLAGS) -timeout 15m ./lab/...

# Needs Go only.
test-short:
	go test -short ./...

test-long:
	WHYLAG_LONG=1 go test $(PURE)
	WHYLAG_LONG=1 go test -race $(UNIT)
	WHYLAG_LONG=1 go test $(LAB_FLAGS) -timeout 60m ./lab/...
