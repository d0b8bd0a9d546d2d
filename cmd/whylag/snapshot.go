package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/whylag/whylag/internal/heap"
	"github.com/whylag/whylag/internal/output"
	"github.com/whylag/whylag/internal/session/poller"
	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

type snapshotFlags struct {
	kafkaFlags
	mask      maskFlag
	json, csv bool
}

func newSnapshotCommand() *cobra.Command {
	var flags snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Print one reading of every group, or of one",
		Long: `Print the position, log end and lag of each partition, for every group or for -g, sorted by
name and with totals.

What could not be read is listed under problems. The exit code is 0 if all was read, 1 if a
broker, group or partition could not be, and 3 if no broker answered.`,
		Example: `  whylag snapshot -b kafka:9092
  whylag snapshot -b kafka:9092 -g orders-enricher --json`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.register(cmd.Flags())
	acceptFlink(cmd)
	flags.mask.register(cmd.Flags())
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&flags.csv, "csv", false, "print a CSV row for each partition")
	return cmd
}

func (s *snapshotFlags) run(cmd *cobra.Command) error {
	switch {
	case len(s.bootstrap) == 0:
		return errors.New("snapshot needs the brokers: add -b BROKERS")
	case s.json && s.csv:
		return errors.New("choose one of --json and --csv")
	}
	conn, err := s.connect(cmd)
	if err != nil {
		return err
	}
	defer conn.Close()
	snapshot, err := s.read(cmd, conn)
	if err != nil {
		return err
	}
	if err := s.print(cmd, snapshot); err != nil {
		return err
	}
	if !snapshot.Complete() {
		return exitStatus(exitWarn)
	}
	return nil
}

func (s *snapshotFlags) print(cmd *cobra.Command, snapshot output.Snapshot) error {
	style, write := s.mask.over(text.Style{}), snapshot.Table
	if s.json {
		return snapshot.JSON(cmd.OutOrStdout(), style)
	} else if s.csv {
		write = snapshot.CSV
	}
	err := write(cmd.OutOrStdout(), style)
	for _, problem := range snapshot.Problems {
		cmd.PrintErrln("problem:", style.Text(problem))
	}
	return err
}

func (s *snapshotFlags) read(cmd *cobra.Command, conn *connection) (output.Snapshot, error) {
	heap.KeepTight()
	clock := poller.NewClock()
	reader, err := conn.openKafka(clock)
	if err != nil {
		return output.Snapshot{}, err
	}
	defer reader.Close()

	m := model.New()
	apply := func(sample sample.Sample) {
		sample.Wall, sample.Elapsed = time.Now(), clock()
		m.Apply(sample)
	}
	subject, focus, scope := sample.Subject{Group: s.group}, sample.Focus{}, sample.KafkaScope{AllGroups: s.group == ""}
	if s.group != "" {
		focus.Watched, scope.Groups = []sample.Subject{subject}, []string{s.group}
	}
	// With one reading nothing is stale, however long a dead broker made it take.
	apply(sample.Sample{Settings: &sample.Settings{Kafka: true, NoBackfill: true, Interval: time.Minute}, Focus: &focus})
	reading := reader.Snapshot(cmd.Context(), scope)
	reading.Tick = true
	apply(reading)
	if err := errors.Join(cmd.Context().Err(), noAnswer(m.Overview().Sources, s.mask.over(text.Style{}))); err != nil {
		return output.Snapshot{}, err
	}
	if report := m.Report(subject); report != nil && report.Missing != nil {
		return output.Snapshot{}, missingError(s.mask.over(text.Style{}).Text(report.Missing))
	}
	if scope.AllGroups { // Only now, or the tick would have summed up every group for nobody.
		apply(sample.Sample{Focus: &sample.Focus{Fleet: true}})
	}
	groups, problems := m.Snapshot()
	brokerFailed := scope.AllGroups && m.Overview().Sources.Kafka.State != report.SourceOK
	return output.Snapshot{Time: time.Now(), Groups: groups, Problems: problems, BrokerFailed: brokerFailed}, nil
}
