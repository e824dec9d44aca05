package firn_test

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/firn/firn"
)

// The interfaces that the two servers ask for.
type (
	gqlgenScalar interface {
		MarshalGQL(io.Writer)
		UnmarshalGQL(any) error
	}
	graphQLGoScalar interface {
		ImplementsGraphQLType(name string) bool
		UnmarshalGraphQL(any) error
	}
	graphQLScalar interface {
		gqlgenScalar
		graphQLGoScalar
	}
)

var _ interface{ Nullable() } = new(firn.NullID)

// echo returns what a server would answer to input.
func echo(scalar graphQLScalar, read func(graphQLScalar, any) error, input any) (string, error) {
	var out strings.Builder
	err := read(scalar, input)
	scalar.MarshalGQL(&out)
	return out.String(), err
}

func TestGraphQL(t *testing.T) {
	for _, read := range []func(graphQLScalar, any) error{graphQLScalar.UnmarshalGQL, graphQLScalar.UnmarshalGraphQL} {
		for _, scalar := range []graphQLScalar{new(firn.ID), new(firn.NullID)} {
			for input, want := range map[any]string{
				"9223372036854775807":              `"9223372036854775807"`,
				json.Number("9223372036854775806"): `"9223372036854775806"`,
				int64(math.MaxInt64 - 2):           `"9223372036854775805"`,
				float64(1<<53 - 1):                 `"9007199254740991"`,
				int32(1):                           `"1"`,
				2:                                  `"2"`,
			} {
				if got, err := echo(scalar, read, input); err != nil || got != want {
					t.Errorf("%T: %#v gives %s, %v; want %s", scalar, input, got, err, want)
				}
			}
			for _, input := range []any{"", "x", -1, uint64(1 << 63), 1.5, float64(1 << 53), math.NaN(), json.Number("1e3"), true, []any{1}} {
				if err := read(scalar, input); !errors.Is(err, firn.ErrInvalid) {
					t.Errorf("%T: %#v gives %v; want ErrInvalid", scalar, input, err)
				}
			}
		}
		if got, err := echo(&firn.NullID{ID: 1, Valid: true}, read, nil); err != nil || got != "null" {
			t.Errorf("null gives %s, %v", got, err)
		}
		if err := read(new(firn.ID), nil); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("null into an ID gives %v", err)
		}
	}
}

func TestGraphQLTypes(t *testing.T) {
	for name, want := range map[string]bool{"ID": true, "String": true, "Snowflake": true, "Int": false, "Float": false, "Boolean": false} {
		if firn.ID(0).ImplementsGraphQLType(name) != want || (firn.NullID{}).ImplementsGraphQLType(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
