package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/inspect"
	"github.com/firn/firn/snowflake"
)

type layoutRow struct {
	Name      string        `json:"name"`
	Spec      string        `json:"spec"`
	Fields    []layoutField `json:"fields"`
	Epoch     string        `json:"epoch"`
	TickMS    float64       `json:"tick_ms"`
	Workers   int64         `json:"workers"`
	PerSecond int64         `json:"ids_per_second"` // for one worker
	End       string        `json:"end"`

	layout snowflake.Layout
}

type layoutField struct {
	Name string `json:"name"`
	Bits int    `json:"bits"`
}

func newLayoutRow(name string, layout snowflake.Layout) layoutRow {
	r := layoutRow{
		Name:      name,
		Spec:      layout.Spec(),
		Epoch:     layout.Epoch().UTC().Format(inspect.TimeFormat),
		TickMS:    float64(layout.Tick()) / float64(time.Millisecond),
		Workers:   layout.Workers(),
		PerSecond: layout.PerTick() * int64(time.Second) / int64(layout.Tick()),
		End:       layout.End().UTC().Format(inspect.TimeFormat),
		layout:    layout,
	}
	for _, field := range layout.Fields() {
		r.Fields = append(r.Fields, layoutField{field.Name, field.Bits})
	}
	return r
}

func (r layoutRow) cells() []any {
	fields := make([]string, len(r.Fields))
	for i, field := range r.Fields {
		fields[i] = fmt.Sprintf("%s:%d", field.Name, field.Bits)
	}
	return []any{
		r.Name, strings.Join(fields, ","), r.layout.Tick(), r.Workers, r.PerSecond,
		r.layout.Epoch().UTC().Format(time.DateOnly), r.layout.End().UTC().Format(time.DateOnly),
	}
}

func newLayoutsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "layouts",
		Short: "List the preset layouts: fields, capacity and end date",
		Long: `List the preset layouts. Fields run from the highest bits to the lowest, IDS/S is
the most that one worker can issue in a second, and dates are in UTC.

--layout takes one of these names, or a layout spelled out in the same way:
  time:41,region:5,worker:5,sequence:12,epoch=2020-01-01,tick=1ms`,
		Example: `  firn layouts
  firn layouts --json`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var rows []layoutRow
		for _, name := range snowflake.PresetNames() {
			layout, err := snowflake.ParseLayout(name)
			if err != nil {
				return err
			}
			rows = append(rows, newLayoutRow(name, layout))
		}
		return printRows(cmd.OutOrStdout(), *asJSON, []string{"NAME", "FIELDS", "TICK", "WORKERS", "IDS/S", "EPOCH", "END"}, rows)
	}
	return cmd
}
