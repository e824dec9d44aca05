// Package vectors reads clients/vectors.json, which pins what the clients of all languages compute.
package vectors

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/keyspec"
	"github.com/firn/firn/snowflake"
)

// Errors gives the error for each name that the file uses, and nil for none.
var Errors = map[string]error{"invalid": firn.ErrInvalid, "exhausted": firn.ErrExhausted}

// A File is all the vectors.
type File struct {
	PublicIDs struct {
		Encode      []PublicID
		DecodeOnly  []PublicID `json:"decode_only"`
		Refused     []PublicID
		BadPrefixes []string `json:"bad_prefixes"`
		BadKeys     []string `json:"bad_keys"`
	} `json:"public_ids"`
	Labels []struct {
		Settings     keyspec.Spec
		ID           firn.ID
		Label, Error string
	}
	Layouts []Layout
	Fake    struct{ Snowflake, Key []firn.ID }
}

// A PublicID is an ID with its text, or a text with the reason why it is refused.
type PublicID struct {
	Keys              []string
	Prefix, Text, Why string
	ID                firn.ID
}

// A Layout is one as a server describes it, with what it makes of some IDs and times.
type Layout struct {
	Name   string
	Layout struct {
		EpochMs int64 `json:"epoch_ms"`
		TickMs  int64 `json:"tick_ms"`
		Fields  []snowflake.Field
	}
	Decode []struct {
		ID               firn.ID
		UnixMs           int64 `json:"unix_ms"`
		Worker, Sequence int64
		Fields           map[string]uint64
	}
	Bounds []struct {
		FromMs          int64 `json:"from_ms"`
		ToMs            int64 `json:"to_ms"`
		Lowest, Highest firn.ID
		Error           string
	}
}

// Read fails the test if the file has a member that File lacks, or lacks a section.
func Read(t testing.TB) (f File) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	file, err := os.Open(filepath.Join(filepath.Dir(source), "../../../clients/vectors.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		t.Fatal(err)
	}
	p := f.PublicIDs
	if min(len(p.Encode), len(p.DecodeOnly), len(p.Refused), len(p.BadPrefixes), len(p.BadKeys), len(f.Labels), len(f.Layouts), len(f.Fake.Snowflake), len(f.Fake.Key)) == 0 {
		t.Fatal("a section of the vectors is empty")
	}
	return f
}
