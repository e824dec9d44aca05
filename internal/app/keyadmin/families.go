package keyadmin

import (
	"context"
	"fmt"
	"strings"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/ledger"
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

// checkNew says why the store would refuse another family.
func (f Families) checkNew(prefix string) error {
	if len(f) >= ledger.MaxFamilies {
		return fmt.Errorf("a namespace has at most %d families", ledger.MaxFamilies)
	}
	for _, other := range f {
		if strings.HasPrefix(prefix, other.Key) || strings.HasPrefix(other.Key, prefix) {
			return fmt.Errorf("families %q and %q would share keys; neither prefix may start the other", other.Key, prefix)
		}
	}
	return nil
}
