package firn

import "database/sql/driver"

// A NullID is an ID that may be NULL in SQL, null in JSON and GraphQL, and
// empty in XML and YAML. Binary formats, such as gob, store its two fields.
type NullID struct {
	ID    ID
	Valid bool // false stands for NULL
}

// Value gives database/sql a BIGINT or NULL.
func (n NullID) Value() (driver.Value, error) {
	if !n.Valid {
		return nil, nil
	}
	return n.ID.Value()
}

// Scan reads NULL or what [ID.Scan] reads.
func (n *NullID) Scan(src any) error {
	return n.read(src == nil, func(id *ID) error { return id.Scan(src) })
}

// MarshalJSON returns null or the ID as a JSON string.
func (n NullID) MarshalJSON() ([]byte, error) {
	if !n.Valid {
		return []byte("null"), nil
	}
	return n.ID.MarshalJSON()
}

// UnmarshalJSON reads null or what [ID.UnmarshalJSON] reads.
func (n *NullID) UnmarshalJSON(data []byte) error {
	return n.read(string(data) == "null", func(id *ID) error { return id.UnmarshalJSON(data) })
}

// read leaves n valid only if the input is not null and readID accepts it.
func (n *NullID) read(isNull bool, readID func(*ID) error) error {
	*n = NullID{}
	if isNull {
		return nil
	}
	err := readID(&n.ID)
	n.Valid = err == nil
	return err
}
