package keyadmin

import (
	"context"
	"strings"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
)

// Families holds all the families of a namespace.
type Families []keyjson.Key

// Families reads the families, retired ones too.
func (k *Keys) Families(ctx context.Context) (families Families, err error) {
	first, err := k.backend.browse(ctx, segment.Query{Limit: 1})
	for _, key := range first.Keys {
		if key.Family {
			families = append(families, key)
		}
	}
	return families, err
}

// Creator returns the family that would create a key at its first use, if there is one.
func (f Families) Creator(name string) (keyjson.Key, bool) {
	for _, family := range f {
		if !family.Retired && name != family.Key && strings.HasPrefix(name, family.Key) {
			return family, true
		}
	}
	return keyjson.Key{}, false
}

func (f Families) prefixes() (all []string) {
	for _, family := range f {
		all = append(all, family.Key)
	}
	return all
}
