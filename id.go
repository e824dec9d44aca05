package firn

import (
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
)

// An ID is a unique number from 1 to 2^63-1. Firn never issues 0, so the zero
// value can mean "not set".
//
// In JSON it is a string, because JavaScript rounds numbers above 2^53. In SQL
// it is a BIGINT.
type ID int64

// ParseID reads a decimal ID. A sign, a space, a fraction, an exponent or a
// value above 2^63-1 is an [ErrInvalid].
func ParseID(s string) (ID, error) { return parseDecimal(s) }

// String returns the ID in decimal.
func (id ID) String() string { return decimalString(id) }

// AppendText appends the ID in decimal. It never fails.
func (id ID) AppendText(dst []byte) ([]byte, error) {
	return appendDecimal(dst, id), nil
}

// MarshalText returns the ID in decimal.
func (id ID) MarshalText() ([]byte, error) {
	return id.AppendText(make([]byte, 0, maxDigits))
}

// UnmarshalText reads what [ParseID] reads.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := parseDecimal(text)
	if err == nil {
		*id = parsed
	}
	return err
}

// AppendJSON appends the ID as a JSON string.
func (id ID) AppendJSON(dst []byte) []byte {
	return append(appendDecimal(append(dst, '"'), id), '"')
}

// MarshalJSON returns the ID as a JSON string.
func (id ID) MarshalJSON() ([]byte, error) {
	return id.AppendJSON(make([]byte, 0, maxDigits+2)), nil
}

// UnmarshalJSON reads a string of digits or a whole number. Null leaves the ID unchanged.
func (id *ID) UnmarshalJSON(data []byte) error {
	if n := len(data); n >= 2 && data[0] == '"' && data[n-1] == '"' {
		data = data[1 : n-1]
	} else if string(data) == "null" {
		return nil
	}
	return id.UnmarshalText(data)
}

// Value gives database/sql the ID as a BIGINT.
func (id ID) Value() (driver.Value, error) { return int64(id), nil }

// Scan reads an integer or decimal text column. For a nullable one use [NullID].
func (id *ID) Scan(src any) error {
	switch v := src.(type) {
	case int64:
		if v < 0 {
			return notDecimal(strconv.FormatInt(v, 10))
		}
		*id = ID(v)
		return nil
	case uint64:
		if v > math.MaxInt64 {
			return notDecimal(strconv.FormatUint(v, 10))
		}
		*id = ID(v)
		return nil
	case []byte:
		return id.UnmarshalText(v)
	case string:
		return id.UnmarshalText([]byte(v))
	case nil:
		return fmt.Errorf("%w: cannot scan NULL into a firn.ID; use firn.NullID", ErrInvalid)
	default:
		return fmt.Errorf("%w: cannot scan %T into a firn.ID; the column should be a BIGINT", ErrInvalid, src)
	}
}
