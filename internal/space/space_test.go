package space_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/space"
)

func TestParseName(t *testing.T) {
	name := space.NewName()
	if got, err := space.ParseName(" " + strings.ToUpper(name) + "\n"); got != name || err != nil {
		t.Errorf("%s as pasted gave %q, %v", name, got, err)
	}
	for _, typed := range []string{"", " ", "a b", "é", strings.Repeat("a", 65), "postgres://u:secret@db/ids"} {
		if _, err := space.ParseName(typed); !errors.Is(err, firn.ErrInvalid) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gave %v", typed, err)
		}
	}
}
