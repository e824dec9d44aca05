package keyadmin

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/segment"
)

type inStore struct {
	keys     *segment.Allocator
	mirrored bool
}

func openStore(ctx context.Context, set *stores.Set, intent stores.Intent) (*Keys, error) {
	if err := set.OpenKeys(ctx, intent); err != nil {
		return nil, err
	}
	// An allocator that issues nothing would log only what create reports.
	keys, err := set.Allocator(segment.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, err
	}
	mirrored := set.Config.Mirror != "" && set.KeyTable == nil && set.KeyStore.Store == nil
	return &Keys{Place(set), inStore{keys, mirrored}}, nil
}

// Place says where the open keys of a set are, without credentials.
func Place(set *stores.Set) string {
	switch {
	case set.KeyTable != nil:
		return set.KeysName()
	case set.KeysHome().Absent:
		return set.KeysName() + ", which does not exist"
	}
	return fmt.Sprintf("namespace %q of %s", set.Config.Namespace, set.KeysName())
}

func (s inStore) close() { s.keys.Close() }

func (s inStore) create(ctx context.Context, def keyjson.Definition) (unmirrored bool, err error) {
	spec, err := def.Spec()
	if err != nil {
		return false, err
	}
	return spec.Family && !s.mirrored, s.keys.Define(ctx, def.Key, spec)
}

func (s inStore) describe(ctx context.Context, name string) (keyjson.Key, error) {
	described, err := s.keys.Describe(ctx, name)
	return keyjson.Describe(described), err
}

func (s inStore) browse(ctx context.Context, q segment.Query) (keyjson.Page, error) {
	keys, next, err := s.keys.Browse(ctx, q)
	return keyjson.DescribePage(keys, next), err
}

func (s inStore) change(ctx context.Context, change keyjson.Change) error {
	return s.ifExists(ctx, change.Key, func() error { return s.keys.Change(ctx, change.Key, change.Apply) })
}

func (s inStore) setRetired(ctx context.Context, name string, retired bool) error {
	if retired {
		return s.ifExists(ctx, name, func() error { return s.keys.Retire(ctx, name) })
	}
	return s.ifExists(ctx, name, func() error { return s.keys.Revive(ctx, name) })
}

func (s inStore) advance(ctx context.Context, name string, to int64) error {
	return s.ifExists(ctx, name, func() error { return s.keys.Advance(ctx, name, to) })
}

// ifExists looks first, since a write would set up a space in a mistyped namespace.
func (s inStore) ifExists(ctx context.Context, name string, write func() error) error {
	if _, err := s.keys.Describe(ctx, name); err != nil {
		return err
	}
	return write()
}
