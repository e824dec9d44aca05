package firn

import "database/sql/driver"

// A NullID is an ID that may be NULL in SQL and null in JSON.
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
	*n = NullID{}
	if src == nil {
		return nil
	}
	err := n.ID.Scan(src)
	n.Valid = err == nil
	return err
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
	*n = NullID{}
	if string(data) == "null" {
		return nil
	}
	err := n.ID.UnmarshalJSON(data)
	n.Valid = err == nil
	return err
}
