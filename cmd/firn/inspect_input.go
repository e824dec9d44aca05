package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/firn/firn/internal/app/audit/idscan"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/snowflake"
)

// addReadingFlags gives inspect or audit the flags that say how to read IDs.
func addReadingFlags(cmd *cobra.Command) *idscan.Options {
	var options idscan.Options
	cmd.Flags().StringVar(&options.Column, "column", "", "`NAME` or number of the column that holds the IDs")
	cmd.Flags().Var(&options.Base, "base", "the IDs are in base 10, 16, 32, 36 or 62, where their text does not show it")
	cmd.Flags().BoolVar(&options.Exact, "exact", false, "the IDs were never rounded, whatever they look like")
	return &options
}

// A layoutChooser gives the layout to decode in: --layout, else that of the
// site whose link held the ID, else the namespace's.
type layoutChooser struct {
	set       *stores.Set
	flagGiven bool
	own       *snowflake.Layout // once it has been needed
}

func newLayoutChooser(cmd *cobra.Command, set *stores.Set) *layoutChooser {
	return &layoutChooser{set: set, flagGiven: cmd.Flags().Changed("layout")}
}

func (c *layoutChooser) followsLink(linkLayout string) bool { return linkLayout != "" && !c.flagGiven }

// choose asks the store only when an ID has been read, by when "firn next |" has recorded its layout.
func (c *layoutChooser) choose(ctx context.Context, linkLayout string) (snowflake.Layout, error) {
	if c.followsLink(linkLayout) {
		return snowflake.ParseLayout(linkLayout)
	}
	if c.own == nil {
		layout, err := c.set.DecodingLayout(ctx)
		if err != nil {
			return layout, err
		}
		c.own = &layout
	}
	return *c.own, nil
}
