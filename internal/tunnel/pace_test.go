//go:build unix

package tunnel

import (
	"testing"
	"time"
)

func TestDefaultPaceKeepsItsPromises(t *testing.T) {
	p := defaultPace
	if worst := max(p.Beat, p.Renew) + 2*p.Answer + p.Pause + p.HeadStart; worst >= 30*time.Second {
		t.Errorf("a failure, and then a provider that hangs, hold up the next for %v", worst)
	}
	if most := meteredBurst + int(31*24*time.Hour/meteredEvery); most > 20_000/4 {
		t.Errorf("probes may take %d of ngrok's 20,000 requests a month", most)
	}
}
