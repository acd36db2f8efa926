package verdict

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tickscope/tickscope/dissect/record"
	"github.com/tickscope/tickscope/internal/analysis/check"
	"github.com/tickscope/tickscope/internal/analysis/figures"
	"github.com/tickscope/tickscope/internal/analysis/filter"
	"github.com/tickscope/tickscope/internal/export"
	"github.com/tickscope/tickscope/internal/text/words"
)

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []testSuite `xml:"testsuite"`
}

type testSuite struct {
	Name string `xml:"name,attr"`
	counts
	Skipped int        `xml:"skipped,attr"`
	Cases   []testCase `xml:"testcase"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

// testCase has at most one outcome. An error is something that could not be checked.
type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Failure *outcome `xml:"failure"`
	Error   *outcome `xml:"error"`
	Skipped *outcome `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// WriteJUnit writes a suite with a case for each kind of finding, and one for each
// budget with a case for each connection. Case names hold no address, so that a CI
// server can follow them from run to run.
func (r *Report) WriteJUnit(w io.Writer) error {
	all := testSuites{Name: "tickscope check " + words.Printable(r.Capture.Source)}
	all.add("capture", []testCase{r.completenessCase()})
	var cases []testCase
	for _, kind := range r.kinds() {
		cases = append(cases, r.findingCase(kind))
	}
	all.add("findings", cases)
	for _, budget := range r.Result.Budgets {
		all.add("budget "+expression(budget), budgetCases(budget))
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func (s *testSuites) add(name string, cases []testCase) {
	if len(cases) == 0 {
		return
	}
	suite := testSuite{Name: name, Cases: cases}
	for i := range cases {
		cases[i].Class = "tickscope." + strings.Fields(name)[0]
		suite.count(cases[i])
		s.count(cases[i])
		if cases[i].Skipped != nil {
			suite.Skipped++
		}
	}
	s.Suites = append(s.Suites, suite)
}

func (c *counts) count(one testCase) {
	c.Tests++
	if one.Failure != nil {
		c.Failures++
	}
	if one.Error != nil {
		c.Errors++
	}
}

func (r *Report) completenessCase() testCase {
	one := testCase{Name: "can be checked"}
	if r.Incomplete != "" {
		lines := strings.Split(r.Incomplete, "\n")
		for i, line := range lines {
			lines[i] = words.Printable(line)
		}
		one.Error = &outcome{Message: lines[0], Detail: strings.Join(lines, "\n")}
	}
	return one
}

func (r *Report) findingCase(kind record.Kind) testCase {
	one := testCase{Name: "no " + string(kind)}
	found := slices.DeleteFunc(slices.Clone(r.Result.Failing), func(f *record.Finding) bool { return f.Kind != kind })
	lack := slices.IndexFunc(r.Result.Lacks, func(lack check.Lack) bool { return lack.Kind == kind })
	checked := slices.ContainsFunc(r.Result.Games, func(c *record.Connection) bool { return c.AnalysisOf(kind).Conclusive() })
	switch {
	case len(found) > 0:
		var detail strings.Builder
		export.WriteFindings(&detail, found, 0)
		message := fmt.Sprintf("%s, the worst on conn %d: %s", words.Count(len(found), "finding"), found[0].Conn, found[0].Message)
		one.Failure = &outcome{Message: words.Printable(message), Detail: detail.String()}
	case lack >= 0:
		one.Error = &outcome{Message: words.Printable(r.Result.Lacks[lack].Reason)}
	case len(r.Result.Games) == 0:
		one.Skipped = &outcome{Message: "no game was recognised"}
	case !checked:
		one.Skipped = &outcome{Message: words.Printable(r.Result.Games[0].AnalysisOf(kind).Reason)}
	default:
		for _, status := range bestStatusFirst[1:] {
			if conns := r.connsWith(kind, status); len(conns) > 0 {
				one.Output += fmt.Sprintf("%s %s%s.\n", figures.CheckedFor(status), kind, OnSome(conns, r.Result.Games))
			}
		}
	}
	return one
}

func budgetCases(budget check.Budget) (cases []testCase) {
	for _, m := range budget.Measurements {
		one := testCase{Name: fmt.Sprintf("conn %d: %s", m.Connection.Conn, expression(budget))}
		message := fmt.Sprintf("%s: %s; the budget is %s", who(m.Connection), measured(m), expression(budget))
		switch m.Holds {
		case filter.False:
			one.Failure = &outcome{Message: message, Detail: message}
		case filter.Undecided:
			one.Error = &outcome{Message: message, Detail: message}
		case filter.True:
			one.Output = message
		}
		cases = append(cases, one)
	}
	return cases
}
