package backfill

import "testing"

func TestAKeyOfAnyOtherTypeStaysData(t *testing.T) {
	for _, base := range []string{"varbinary", "point", "vector"} {
		if got := (mysqlDefinition{base: base}).column().literal(`'\`); got != "UNHEX('275c')" {
			t.Errorf("%s: got %s", base, got)
		}
	}
}
