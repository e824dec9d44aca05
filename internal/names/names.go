// Package names says what records are called in a store. These names are
// stored, so they never change.
package names

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/firn/firn"
)

const (
	// DefaultNamespace is the namespace of a process that names none.
	DefaultNamespace = "default"

	// MaxRecordBytes is the longest record name.
	MaxRecordBytes = 512

	// RedisHash is the key under which Redis has every record.
	RedisHash = "firn:marks"
)

var namespacePattern = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

// CheckNamespace refuses a name that could run into another namespace's records.
func CheckNamespace(namespace string) error {
	if !namespacePattern.MatchString(namespace) {
		return fmt.Errorf("%w: namespace %.80q must be 1 to 64 letters, digits, '_', '.' or '-', and not start with '.' or '-'",
			firn.ErrInvalid, namespace)
	}
	return nil
}

// CheckRecord refuses a name that some store could not hold, so that all behave alike.
func CheckRecord(name string) error {
	if name == "" || len(name) > MaxRecordBytes || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return fmt.Errorf("%w: record name %.80q must be 1 to %d bytes of UTF-8 without NUL", firn.ErrInvalid, name, MaxRecordBytes)
	}
	return nil
}

// Meta names the record that holds a namespace's format version and layout.
func Meta(namespace string) string { return namespace + "/meta" }

// Workers is the prefix of a namespace's worker records; the decimal number follows.
func Workers(namespace string) string { return namespace + "/worker/" }

// Keys is the prefix of a namespace's segment records; the key follows.
func Keys(namespace string) string { return namespace + "/key/" }

// Counters is the prefix of the records of keys that older releases must not use; the key follows.
func Counters(namespace string) string { return namespace + "/counter/" }

// Families is the prefix of a namespace's families; the prefix of their keys follows.
func Families(namespace string) string { return namespace + "/family/" }

// FamilyIndex names the record that has an attribute for each length of a family's prefix.
func FamilyIndex(namespace string) string { return namespace + "/families" }

// Backfills is the prefix of a namespace's backfill records; a digest of the column's name follows.
func Backfills(namespace string) string { return namespace + "/backfill/" }

// Space names the record that holds the name and the state of a namespace's ID space.
func Space(namespace string) string { return namespace + "/space" }

// All is the prefix of every record of a namespace.
func All(namespace string) string { return namespace + "/" }

// A Kind is the part of a record's name that follows its namespace.
type Kind string

// The kinds of record that need more than a rising mark.
const (
	MetaKind   Kind = "meta"
	SpaceKind  Kind = "space"
	WorkerKind Kind = "worker"
	KeyKind    Kind = "key"

	CounterKind     Kind = "counter"
	FamilyKind      Kind = "family"
	FamilyIndexKind Kind = "families"
)

// Counts reports whether the mark of such a record is a key's first unreserved ID, or a family's first ID.
func (k Kind) Counts() bool { return k == KeyKind || k == CounterKind || k == FamilyKind }

// Split returns the namespace and the kind of a record's name, or of a prefix of
// one. Both are empty if the namespace is not complete.
func Split(name string) (namespace string, kind Kind) {
	namespace, rest, found := strings.Cut(name, "/")
	if !found {
		return "", ""
	}
	rest, _, _ = strings.Cut(rest, "/")
	return namespace, Kind(rest)
}
