package output

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/whylag/whylag/model"
)

// Snapshot is one reading of some groups.
type Snapshot struct {
	Time     time.Time
	Groups   []model.GroupSnapshot
	Problems []model.Text
}

type snapshotJSON struct {
	Schema   int         `json:"schema"`
	Time     string      `json:"time"`
	Groups   []groupJSON `json:"groups"`
	Problems []string    `json:"problems"`
}

type groupJSON struct {
	Group             string          `json:"group"`
	State             word            `json:"state"`
	Members           model.Opt[int]  `json:"members"`
	Lag               count           `json:"lag"`
	UnknownPartitions int             `json:"unknown_partitions"`
	Partitions        []partitionJSON `json:"partitions"`
}

// JSON writes the Snapshot as one object.
func (s Snapshot) JSON(w io.Writer, style model.Style) error {
	out := snapshotJSON{Schema: schema, Time: timestamp(s.Time), Groups: []groupJSON{}, Problems: sentences(s.Problems, style)}
	for _, g := range s.Groups {
		out.Groups = append(out.Groups, groupJSON{
			masked(g.Subject.Group, style), nonEmpty(g.State), g.Members, g.Lag, g.UnknownPartitions, partitionsToJSON(g.Partitions, style),
		})
	}
	return writeJSON(w, out)
}

func digits[N int | int32 | int64](n model.Opt[N], unknown string) string {
	if !n.Known {
		return unknown
	}
	return strconv.FormatInt(int64(n.Value), 10)
}

// CSV writes a row for each partition. Unknown is an empty cell. It has no rows of totals, which
// would be counted twice by whatever sums the rest.
func (s Snapshot) CSV(w io.Writer, style model.Style) error {
	// A spreadsheet runs a cell that starts like a formula.
	cell := func(name string) string {
		if name = style.Name(name); strings.IndexAny(strings.TrimLeft(name, " "), "=+-@") == 0 {
			return "'" + name
		}
		return name
	}
	rows := [][]string{{"group", "topic", "partition", "start", "end", "position", "lag", "lost", "owner", "leader", "state", "group_lag"}}
	for _, g := range s.Groups {
		for _, p := range g.Partitions {
			rows = append(rows, []string{
				cell(g.Subject.Group), cell(p.Topic), strconv.Itoa(int(p.Partition)), digits(p.Start, ""), digits(p.End, ""),
				digits(p.Position, ""), digits(p.Lag, ""), digits(p.Lost, ""), cell(p.Owner), digits(p.Leader, ""),
				p.State.String(), digits(g.Lag, ""),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// Table writes each group's total and then its partitions.
func (s Snapshot) Table(w io.Writer, style model.Style) error {
	var out strings.Builder
	var total count
	unknown := 0
	for _, g := range s.Groups {
		fmt.Fprintf(&out, "%s  state %s  members %s  lag %s%s\n", style.Name(g.Subject.Group),
			orUnknown(nonEmpty(g.State), figures{style}.state), digits(g.Members, "?"), digits(g.Lag, "?"), leftOut(g.UnknownPartitions))
		rows := []string{"  TOPIC\tPARTITION\tPOSITION\tEND\tLAG\tOWNER\tNOTE"}
		for _, p := range g.Partitions {
			rows = append(rows, fmt.Sprintf("  %s\t%d\t%s\t%s\t%s\t%s\t%s", style.Name(p.Topic), p.Partition,
				digits(p.Position, "?"), digits(p.End, "?"), digits(p.Lag, "?"), cmp.Or(style.Name(p.Owner), "-"), partitionNote(p)))
		}
		if len(g.Partitions) > 0 {
			out.WriteString(aligned(rows))
		}
		out.WriteByte('\n')
		total, unknown = count{Value: total.Value + g.Lag.Value, Known: total.Known || g.Lag.Known}, unknown+g.UnknownPartitions
	}
	if len(s.Groups) == 0 {
		out.WriteString("There are no groups, or none that this principal may describe.\n")
	} else if len(s.Groups) > 1 {
		fmt.Fprintf(&out, "TOTAL  groups %d  lag %s%s\n", len(s.Groups), digits(total, "?"), leftOut(unknown))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func leftOut(partitions int) string {
	if partitions == 0 {
		return ""
	}
	return fmt.Sprintf("  (unknown partitions left out: %d)", partitions)
}

func partitionNote(p model.Partition) string {
	switch {
	case p.State == model.PartitionNoPosition:
		return "no commit"
	case p.State == model.PartitionAbandoned:
		return "abandoned; not in the total"
	case p.State != model.PartitionLive:
		return p.State.String()
	case p.Lost.Value > 0:
		return digits(p.Lost, "") + " lost to retention"
	case p.HeldBack.Value > 0:
		return digits(p.HeldBack, "") + " held back by a transaction"
	default:
		return ""
	}
}

// aligned lines up tab-separated rows.
func aligned(rows []string) string {
	var table, out strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(columns, strings.Join(rows, "\n")+"\n") // A Builder takes all.
	_ = columns.Flush()
	for line := range strings.Lines(table.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
