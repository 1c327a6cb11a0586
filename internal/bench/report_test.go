package bench

import (
	"testing"
	"time"
)

func TestRowsSayWhetherTheTargetIsMet(t *testing.T) {
	for want, row := range map[string]Row{
		"| Reply | 4.5 ms | 1.5 ms | 3× | ≤ 3× | yes |":          Ratio("Reply", 4500*time.Microsecond, 1500*time.Microsecond, 3),
		"| Start | 1234 ms | 10 ms | 123× | ≤ 100× | **no** |":   Ratio("Start", 1234*time.Millisecond, 10*time.Millisecond, 100),
		"| Request | 2001 bytes |  |  | ≤ 2000 bytes | **no** |": Amount("Request", 2001, 2000, " bytes"),
	} {
		if got := row.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPercentilesGoByRank(t *testing.T) {
	var samples Samples
	for i := range 200 {
		samples = append(samples, time.Duration(200-i))
	}
	if median, p99, only := samples.Median(), samples.Percentile(99), samples[:1].Median(); median != 100 || p99 != 198 || only != 200 {
		t.Errorf("median %d, p99 %d, of one %d", median, p99, only)
	}
}
