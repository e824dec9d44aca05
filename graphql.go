package firn

import (
	"fmt"
	"io"
	"math"
	"strconv"
)

// GraphQL servers find these methods by name: gqlgen those that end in GQL, and
// graph-gophers/graphql-go the others, which writes with MarshalJSON.

// MarshalGQL writes the ID as a string, for gqlgen.
func (id ID) MarshalGQL(w io.Writer) {
	_, _ = w.Write(id.AppendJSON(make([]byte, 0, maxDigits+2))) // the interface has no error
}

// UnmarshalGQL reads a string of digits or a whole number, for gqlgen. A
// floating-point number from 2^53 up is refused, since it may have been rounded.
func (id *ID) UnmarshalGQL(input any) error {
	switch v := input.(type) {
	case string, fmt.Stringer, int, int32, int64, uint64: // json.Number is a Stringer
		return id.UnmarshalText(fmt.Append(nil, v))
	case float64:
		if math.Abs(v) >= 1<<53 {
			return fmt.Errorf("%w: the number %.0f may have been rounded; send the ID as a string", ErrInvalid, v)
		}
		return id.UnmarshalText(strconv.AppendFloat(nil, v, 'f', -1, 64))
	default:
		return fmt.Errorf("%w: %T is not an ID: want a string of digits", ErrInvalid, input)
	}
}

// UnmarshalGraphQL is [ID.UnmarshalGQL] for graphql-go.
func (id *ID) UnmarshalGraphQL(input any) error { return id.UnmarshalGQL(input) }

// ImplementsGraphQLType tells graphql-go that an ID suits any scalar that may be a string.
func (ID) ImplementsGraphQLType(name string) bool {
	return name != "Int" && name != "Float" && name != "Boolean"
}

// MarshalGQL writes null or the ID as a string, for gqlgen.
func (n NullID) MarshalGQL(w io.Writer) {
	text, _ := n.MarshalJSON() // it never fails
	_, _ = w.Write(text)
}

// UnmarshalGQL reads null or what [ID.UnmarshalGQL] reads.
func (n *NullID) UnmarshalGQL(input any) error {
	return n.read(input == nil, func(id *ID) error { return id.UnmarshalGQL(input) })
}

// UnmarshalGraphQL is [NullID.UnmarshalGQL] for graphql-go.
func (n *NullID) UnmarshalGraphQL(input any) error { return n.UnmarshalGQL(input) }

// ImplementsGraphQLType is [ID.ImplementsGraphQLType].
func (n NullID) ImplementsGraphQLType(name string) bool { return n.ID.ImplementsGraphQLType(name) }

// Nullable does nothing. It tells graphql-go that an optional argument needs no pointer.
func (*NullID) Nullable() {}
