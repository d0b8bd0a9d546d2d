// Package doctor tests each step of connecting and each right, and says what failed, what that costs
// and how to mend it. It uses the same readers as every other command, so it takes the same route,
// and it reads no record and asks for no thread dump.
package doctor

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/whylag/whylag/model"
)

// Result is how a check went, the worst last.
type Result int

// The results.
const (
	Passed  Result = iota
	Skipped        // It could not be tested, or does not apply.
	Noted          // Something is missing that the monitor itself does not need.
	Warned         // Some figures will be missing or rough, now or soon.
	Failed         // Lag cannot be read, or not all of it.
)

// check is one step. Its texts are sentences, which may lack the capital and the full stop.
type check struct {
	result             Result
	name               string
	finding, cost, fix string
}

// Doctor prints each check as it is made.
type Doctor struct {
	Out   io.Writer
	Width int // In cells.
	Style model.Style
	// Clock is the one that the readers were given.
	Clock func() time.Duration

	counts   [Failed + 1]int
	answered bool
	err      error
}

// Worst is the worst Result so far.
func (d *Doctor) Worst() Result {
	worst := Passed
	for result, count := range d.counts {
		if count > 0 {
			worst = Result(result)
		}
	}
	return worst
}

// Answered says whether any source has answered.
func (d *Doctor) Answered() bool { return d.answered }

// Conclude prints the last line, and returns the first error in printing.
func (d *Doctor) Conclude() error {
	var conclusion string
	switch failed, warned := d.counts[Failed], d.counts[Warned]; {
	case !d.answered:
		conclusion = "whylag cannot connect. Mend what failed, and run doctor again."
	case failed > 0:
		conclusion = fmt.Sprintf("%s failed: whylag connects, but cannot read all that it needs.", counted(failed, "check"))
	case warned > 0:
		conclusion = fmt.Sprintf("whylag will work, with %s.", counted(warned, "warning"))
	default:
		conclusion = "Nothing failed."
	}
	d.print("\n")
	d.paragraph("", conclusion)
	return d.err
}

func (d *Doctor) heading(text string) {
	if d.counts != [Failed + 1]int{} {
		d.print("\n")
	}
	d.print(text + "\n")
}

func (d *Doctor) pass(name, finding string) {
	d.add(check{result: Passed, name: name, finding: finding})
}

func (d *Doctor) skip(name, why string) { d.add(check{result: Skipped, name: name, finding: why}) }

func (d *Doctor) add(c check) {
	d.counts[c.result]++
	lead := fmt.Sprintf("  %-4s  %-12s ", [...]string{"ok", "skip", "note", "WARN", "FAIL"}[c.result], c.name)
	d.paragraph(lead, sentence(c.finding))
	indent := strings.Repeat(" ", len(lead))
	if c.cost != "" {
		d.paragraph(indent+"Cost: ", sentence(c.cost))
	}
	if c.fix != "" {
		d.paragraph(indent+"Fix:  ", sentence(c.fix))
	}
}

// paragraph breaks lines only at spaces, so that flags, keys and addresses can be copied.
func (d *Doctor) paragraph(lead, text string) {
	line, empty := lead, true
	for word := range strings.FieldsSeq(text) {
		if !empty && ansi.StringWidth(line)+1+ansi.StringWidth(word) > d.Width {
			d.print(line + "\n")
			line, empty = strings.Repeat(" ", len(lead)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	d.print(line + "\n")
}

func (d *Doctor) print(text string) {
	if d.err == nil {
		_, d.err = io.WriteString(d.Out, text)
	}
}

// sentence must not be given text that begins with a name from a cluster, whose case matters.
func sentence(text string) string {
	runes := []rune(strings.TrimSuffix(text, ".") + ".")
	runes[0] = unicode.ToUpper(runes[0])
	return string(runes)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// names lists the first few.
func (d *Doctor) names(all []string) string {
	const most = 3
	var shown []string
	for _, name := range all[:min(len(all), most)] {
		shown = append(shown, d.Style.Name(name))
	}
	if len(all) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(all)-most)
	}
	return strings.Join(shown, ", ")
}

// explain parts a Failure into cause and fix. The fallback is for one that names no fix.
func (d *Doctor) explain(failure *model.Failure, fallback string) (cause, fix string) {
	cause, fix, found := strings.Cut(d.Style.Name(failure.Detail), "; ")
	if cause == "" {
		cause = string(failure.Kind)
	}
	if !found {
		fix = fallback
	}
	return cause, fix
}
