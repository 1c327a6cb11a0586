package taskpane

import "testing"

func TestBudgetsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]int64{"": 0, " 20 ": 20, "500.000": 500_000, "1,500,000": 1_500_000, "50 000": 50_000, "5'000": 5000} {
		if got, err := wholeNumber(typed); got != want || err != nil {
			t.Errorf("%q is %d, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"0", "-3", "1.5", "1,50", "1.5000", "0.500", "ten", "99999999999999999999"} {
		if got, err := wholeNumber(typed); err == nil {
			t.Errorf("%q is taken for %d", typed, got)
		}
	}
}
