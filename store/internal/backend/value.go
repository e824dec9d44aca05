package backend

import (
	"encoding/json"
	"errors"

	"github.com/firn/firn/store"
)

// value is a record's stored form in a key-value store.
type value struct {
	// Version is left out where the server keeps one. It comes first, where Redis's script looks for it.
	Version int64 `json:"version,omitempty"`
	// Mark is a string because many JSON tools round numbers above 2^53.
	Mark  *int64            `json:"mark,string"`
	Attrs map[string]string `json:"attrs,omitempty"`
}

// Encode gives a record its stored form. Version 0 is not stored.
func Encode(rec store.Record, version int64) []byte {
	data, _ := json.Marshal(value{version, &rec.Mark, rec.Attrs}) // these types cannot fail
	return data
}

// Decode reads the stored form. The version is the server's, or 0 to take the stored one.
func Decode(name string, data []byte, version int64) (store.Record, error) {
	var v value
	if err := json.Unmarshal(data, &v); err != nil {
		return store.Record{}, Damaged(name, err)
	}
	if version == 0 {
		version = v.Version
	}
	if v.Mark == nil || version <= 0 {
		return store.Record{}, Damaged(name, errors.New("it lacks a mark or a version"))
	}
	return store.Record{Name: name, Mark: *v.Mark, Version: version, Attrs: v.Attrs}, nil
}
