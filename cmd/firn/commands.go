package main

import "github.com/spf13/cobra"

func commands() []*cobra.Command {
	return []*cobra.Command{
		newServeCommand(),
		newNextCommand(),
		newInspectCommand(),
		newRangeCommand(),
		newLayoutsCommand(),
		newPublicCommand(),
		newKeysCommand(),
		newWorkersCommand(),
		newStoreCommand(),
		newDoctorCommand(),
		newAuditCommand(),
		newBackfillCommand(),
		newSQLCommand(),
	}
}
