package validator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/syntax"
)

// BenchmarkCheck reports the median, over the labelled commands, of a check's
// time divided by that of a bare parse.
func BenchmarkCheck(b *testing.B) {
	cases := labelledCases(b)
	checks, parses := make([]time.Duration, len(cases)), make([]time.Duration, len(cases))
	for b.Loop() {
		for i, row := range cases {
			start := time.Now()
			Policy{}.Check(row.Command, devScope)
			checked := time.Now()
			syntax.NewParser().Parse(strings.NewReader(row.Command), "")
			checks[i] += checked.Sub(start)
			parses[i] += time.Since(checked)
		}
	}
	ratios := make([]float64, len(cases))
	for i := range ratios {
		ratios[i] = float64(checks[i]) / float64(parses[i])
	}
	slices.Sort(ratios)
	slices.Sort(checks)
	b.ReportMetric(ratios[len(cases)/2], "median-x-parse")
	b.ReportMetric(float64(checks[len(cases)/2])/float64(b.N), "median-ns")
}

func BenchmarkHostile(b *testing.B) {
	for _, shape := range hostileShapes {
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Policy{}.Check(shape.command, devScope)
			}
		})
	}
}
