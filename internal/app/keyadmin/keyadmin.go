// Package keyadmin manages segment keys for the command line, in the same way on a store and through a server.
package keyadmin

import (
	"context"
	"errors"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/segment"
)

// A backend is a store or a server. The errors of both match those of package firn.
type backend interface {
	// create reports whether the new key is a family that has no mirror.
	create(ctx context.Context, def keyjson.Definition) (unmirrored bool, err error)
	describe(ctx context.Context, name string) (keyjson.Key, error)
	browse(ctx context.Context, q segment.Query) (keyjson.Page, error)
	change(ctx context.Context, change keyjson.Change) error
	setRetired(ctx context.Context, name string, retired bool) error
	advance(ctx context.Context, name string, to int64) error
	close()
}

// Keys are those of one namespace.
type Keys struct {
	// Place says where they are, without credentials.
	Place string

	backend backend
}

// Open reaches the keys through the server that the settings name, or else in their store.
func Open(ctx context.Context, set *stores.Set, intent stores.Intent) (*Keys, error) {
	if set.Config.AdminURL != nil {
		return openServer(ctx, set.Config)
	}
	return openStore(ctx, set, intent)
}

// Close leaves the stores open.
func (k *Keys) Close() { k.backend.close() }

// Create adds a key, and describes it as it was at first. It also reports whether that is a family with no mirror.
func (k *Keys) Create(ctx context.Context, def keyjson.Definition) (key keyjson.Key, unmirrored bool, err error) {
	if key, err = keyfile.Preview(def); err != nil {
		return key, false, err
	}
	if unmirrored, err = k.backend.create(ctx, def); err != nil || def.Period == "" {
		return key, unmirrored, err
	}
	// The store's clock gives the date. Without its answer this host's will do, since the key exists by now.
	if stored, err := k.backend.describe(ctx, def.Key); err == nil {
		key = stored
	}
	return key, unmirrored, nil
}

// Describe reads a key or a family, retired or not.
func (k *Keys) Describe(ctx context.Context, name string) (keyjson.Key, error) {
	key, err := k.backend.describe(ctx, name)
	return key, k.explain(ctx, name, err)
}

// Change changes a key's step, max or format.
func (k *Keys) Change(ctx context.Context, change keyjson.Change) error {
	return k.explain(ctx, change.Key, k.backend.change(ctx, change))
}

// SetRetired retires a key, or brings it back.
func (k *Keys) SetRetired(ctx context.Context, name string, retired bool) error {
	return k.explain(ctx, name, k.backend.setRetired(ctx, name, retired))
}

// Advance raises a key's mark, and lifts its halt.
func (k *Keys) Advance(ctx context.Context, name string, to int64) error {
	return k.explain(ctx, name, k.backend.advance(ctx, name, to))
}

// explain does not advise creating a key that its family will create.
func (k *Keys) explain(ctx context.Context, name string, err error) error {
	if errors.Is(err, firn.ErrUnknownKey) {
		families, _ := k.Families(ctx) // without them the error is still true
		if family, found := families.Creator(name); found {
			err = fmt.Errorf("%w %q: family %q will create it at its first use", firn.ErrUnknownKey, name, family.Key)
		}
	}
	return Locate(k.Place, err)
}

// Locate says where a key was sought in vain, since the store is as likely to be mistyped as the key.
func Locate(place string, err error) error {
	if errors.Is(err, firn.ErrUnknownKey) {
		return fmt.Errorf("in %s: %w", place, err)
	}
	return err
}
