// Package bench measures the built app against its speed targets, and prints the rows that scripts/bench.sh collects.
package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

// Row is one line of the table. Any test named TestBench… with the build tag "bench" may print rows.
type Row struct {
	What     string
	Measured string
	Baseline string  // empty where the target is not a ratio
	Value    float64 // what the target limits
	Limit    float64
	Unit     string // of Value and Limit
}

// Ratio is a row whose target is a multiple of a time from the same run.
func Ratio(what string, measured, baseline time.Duration, limit float64) Row {
	return Row{what, Millis(measured), Millis(baseline), float64(measured) / float64(baseline), limit, "×"}
}

// Amount is a row whose target is a fixed figure.
func Amount(what string, value, limit float64, unit string) Row {
	return Row{What: what, Measured: figure(value) + unit, Value: value, Limit: limit, Unit: unit}
}

// Print writes the row to stdout. A missed target fails no test, since a busy machine misses any.
func (r Row) Print() { fmt.Println(r) }

// String gives the row in Markdown: what, measured, baseline, ratio, target, met.
func (r Row) String() string {
	ratio, met := "", "yes"
	if r.Baseline != "" {
		ratio = figure(r.Value) + r.Unit
	}
	if r.Value > r.Limit || math.IsNaN(r.Value) {
		met = "**no**"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | ≤ %g%s | %s |", r.What, r.Measured, r.Baseline, ratio, r.Limit, r.Unit, met)
}

// Millis writes a time in milliseconds.
func Millis(d time.Duration) string { return figure(d.Seconds()*1000) + " ms" }

// figure keeps three digits, and all of those before the point.
func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Samples are repeated timings of one thing.
type Samples []time.Duration

// Percentile is the smallest sample that p percent of them do not exceed.
func (s Samples) Percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[max((len(s)*p+99)/100, 1)-1]
}

// Median is the 50th percentile.
func (s Samples) Median() time.Duration { return s.Percentile(50) }
