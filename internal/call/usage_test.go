package call

import (
	"slices"
	"testing"
)

func TestSeriesStaysBoundedAndKeepsItsPeak(t *testing.T) {
	var s series
	for ms := range int64(100_000) {
		sample := Sample{MS: ms, CPUMS: ms, MemoryBytes: 1}
		if ms == 12_345 {
			sample.MemoryBytes = 99
		}
		s.add(sample)
	}
	peak := slices.IndexFunc(s.samples, func(s Sample) bool { return s.MemoryBytes == 99 })
	if n := len(s.samples); n < maxSamples/2 || n > maxSamples || s.samples[n-1].CPUMS != 99_999 || peak < 1 {
		t.Fatalf("%d samples, with the peak at %d", n, peak)
	}
	if before, at := s.samples[peak-1].MS, s.samples[peak].MS; before >= 12_345 || at < 12_345 || at-before != s.samples[1].MS-s.samples[0].MS {
		t.Errorf("the peak lies between %d and %d", before, at)
	}
}
