package api

// Runtime is the reply to GET /v1/runtime.
type Runtime struct {
	OK         bool   `json:"ok"`
	Goroutines int    `json:"goroutines"`
	HeapBytes  uint64 `json:"heap_bytes"` // in use after a collection
}
