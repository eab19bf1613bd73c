package server

import (
	"runtime"
	"runtime/metrics"

	"github.com/gin-gonic/gin"

	"github.com/farhand-dev/farhand/internal/api"
)

// runtimeFigures tells the operator whether the host is growing. It gives counts
// and no profile: stacks and heaps would hold tokens and output.
func runtimeFigures(*gin.Context) (api.Runtime, error) {
	runtime.GC() // or the figure is of whatever went on at the last one
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return api.Runtime{OK: true, Goroutines: runtime.NumGoroutine(), HeapBytes: live[0].Value.Uint64()}, nil
}
