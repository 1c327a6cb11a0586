// Package footprint gives memory back to the system when the app has come to rest.
package footprint

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	afterStart = 2 * time.Second
	interval   = 30 * time.Second
	// A burst of work allocates more than this, and an idle interval less.
	busyBytes = 4 << 20
)

// Keep runs for the life of the process. An idle app allocates too little for the collector to act by itself.
func Keep() {
	time.Sleep(afterStart)
	for {
		trim()
		trimmed := allocated()
		for before, resting := trimmed, false; !resting; {
			time.Sleep(interval)
			now := allocated()
			resting, before = now-before < busyBytes && now-trimmed > 2*busyBytes, now
		}
	}
}

func trim() {
	debug.FreeOSMemory()
	releaseCode()
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
