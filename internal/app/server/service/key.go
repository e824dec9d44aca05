package service

import (
	"context"
	"errors"

	"github.com/firn/firn"
	"github.com/firn/firn/segment"
)

// A Key is a segment key for the length of one request, whose waits all count towards one [MaxWait].
type Key struct {
	source *segment.Key
	ctx    context.Context
}

// Key finds a segment key.
func (s *Service) Key(name []byte) (Key, error) { return s.KeyWithin(s.Deadline(), name) }

// KeyWithin is [Service.Key] for a request that has used up some of its time.
func (s *Service) KeyWithin(ctx context.Context, name []byte) (Key, error) {
	if s.keys == nil {
		return Key{}, errSegmentOff
	}
	source, err := s.keys.Key(ctx, string(name))
	return Key{source, ctx}, err
}

// KeyFor is [Service.Key] for a request of count IDs. It refuses a wrong count before it looks for the key.
func (s *Service) KeyFor(name []byte, count int) (Key, error) {
	if err := checkCount(count, MaxCount); err != nil && s.keys != nil {
		return Key{}, err
	}
	return s.Key(name)
}

// HasKey reports whether a key has been created. It creates none, and takes the word of any that has issued here.
func (s *Service) HasKey(name []byte) (bool, error) {
	key, err := s.Key(name)
	var stored segment.Description
	if err == nil && key.source.Stats().Issued == 0 { // its family may have yet to create it
		stored, err = s.keys.Describe(key.ctx, string(name))
	}
	if errors.Is(err, firn.ErrUnknownKey) {
		return false, nil
	}
	return err == nil && !stored.Retired, err
}

// NextID returns the key's next ID.
func (k Key) NextID() (firn.ID, error) { return k.source.NextID(k.ctx) }

// AppendIDs appends n of the key's IDs, 1 to [MaxCount]. On error dst is unchanged.
func (k Key) AppendIDs(dst []firn.ID, n int) ([]firn.ID, error) {
	if err := checkCount(n, MaxCount); err != nil {
		return dst, err
	}
	return k.source.AppendIDs(k.ctx, dst, n)
}

// NextRange takes n consecutive IDs, 1 to [MaxRange], and returns the first.
func (k Key) NextRange(n int) (firn.ID, error) {
	if err := checkCount(n, MaxRange); err != nil {
		return 0, err
	}
	return k.source.NextRange(k.ctx, n)
}

// Spec returns the key's settings.
func (k Key) Spec() segment.Spec { return k.source.Spec() }

// IsOrdered reports whether each call for the key's IDs waits for a write to the store.
func (k Key) IsOrdered() bool { return k.source.Spec().Ordered }

// HasFormat reports whether the key's IDs have labels.
func (k Key) HasFormat() bool { return k.source.Spec().Format != "" }

// LabelBytes returns about how much memory each label takes while a reply is built: as a string, and twice encoded.
func (k Key) LabelBytes() int {
	const digitsAndHeader = 32
	if !k.HasFormat() {
		return 0
	}
	return 3 * (len(k.source.Spec().Format) + digitsAndHeader)
}

// Context returns the context that bounds the request's waits.
func (k Key) Context() context.Context { return k.ctx }

// Labels returns the label of each of the key's IDs, or nil if it has no format.
func (k Key) Labels(ids ...firn.ID) []string {
	if !k.HasFormat() {
		return nil
	}
	labels := make([]string, len(ids))
	for i, id := range ids {
		var err error
		if labels[i], err = k.source.Label(id); err != nil {
			return nil // the format has just been removed
		}
	}
	return labels
}
