package compat

import (
	"fmt"

	"github.com/firn/firn/internal/app/storeurl"
)

// MachineTable is what [MySQLMachines] needs of its database.
var MachineTable = storeurl.Table{
	Name:   "MYSQL_MACHINE_ID_PROVIDER",
	Rights: "SELECT, UPDATE",
	Trials: []string{"UPDATE MYSQL_MACHINE_ID_PROVIDER SET IP = IP WHERE 1 = 0"},
}

// KeyTable returns what a [SegmentTable] needs of its database to issue IDs.
func KeyTable(name string) (storeurl.Table, error) {
	s, err := findSchema(name)
	if err != nil {
		return storeurl.Table{}, err
	}
	return storeurl.Table{
		Name:   s.name,
		Rights: "SELECT, UPDATE",
		Trials: []string{s.selectRows() + " WHERE 1 = 0", fmt.Sprintf("UPDATE %s SET %s = %[2]s WHERE 1 = 0", s.name, s.valueColumn)},
	}, nil
}
