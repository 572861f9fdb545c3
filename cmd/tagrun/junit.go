package main

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/cards"
	"github.com/tagrun/tagrun/transcript/golden"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(path string, outcomes []golden.Outcome) error {
	suite := junitSuite{Name: "tagrun replay", Tests: len(outcomes)}
	slices.SortFunc(outcomes, func(a, b golden.Outcome) int { return strings.Compare(a.Path, b.Path) })
	for _, outcome := range outcomes {
		name := filepath.Base(outcome.Path)
		c := junitCase{
			Name: strings.TrimSuffix(name, filepath.Ext(name)), Class: filepath.Dir(outcome.Path), File: outcome.Path,
			Seconds: fmt.Sprintf("%.3f", outcome.Took.Seconds()),
		}
		if outcome.Err != nil {
			text := cards.Literal(outcome.Err.Error())
			message, _, _ := strings.Cut(text, "\n")
			c.Failure, suite.Failures = &junitFailure{message, text}, suite.Failures+1
		}
		suite.Cases = append(suite.Cases, c)
	}
	report, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(report)+"\n"), 0o666)
}
