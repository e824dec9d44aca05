package client

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/batch"
	"github.com/firn/firn/internal/firnpb"
	"github.com/firn/firn/segment"
)

// maxPerCall is a tenth of what a server allows, so that even a layout with few
// IDs a tick fills a reply well before the call is taken for stuck.
const maxPerCall = 10_000

// A fetcher asks a server for count IDs. It is a [firn.Source].
type fetcher func(ctx context.Context, count int32) (*firnpb.IDs, error)

func (f fetcher) NextID(ctx context.Context) (firn.ID, error) {
	var id [1]firn.ID
	err := f.fill(ctx, id[:])
	return id[0], err
}

func (f fetcher) AppendIDs(ctx context.Context, dst []firn.ID, n int) ([]firn.ID, error) {
	extended, err := batch.Extend(dst, n)
	if err != nil {
		return dst, err
	}
	for part := range slices.Chunk(extended[len(dst):], maxPerCall) {
		if err := f.fill(ctx, part); err != nil {
			return dst, err
		}
	}
	return extended, nil
}

func (f fetcher) fill(ctx context.Context, ids []firn.ID) error {
	reply, err := f(ctx, int32(len(ids)))
	if err != nil {
		return err
	}
	if len(reply.Ids) != len(ids) {
		return fmt.Errorf("asked the server for %d IDs and got %d", len(ids), len(reply.Ids))
	}
	for i, id := range reply.Ids {
		ids[i] = firn.ID(id)
	}
	return nil
}

// checkKey refuses only what a request cannot carry. The rest is the server's to judge.
func checkKey(name string) error {
	if len(name) > segment.MaxKeyBytes || !utf8.ValidString(name) {
		return fmt.Errorf("%w: key %.80q must be 1 to %d bytes of UTF-8", firn.ErrInvalid, name, segment.MaxKeyBytes)
	}
	return nil
}
