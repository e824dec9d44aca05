package grpcapi

import (
	"fmt"
	"unsafe"

	"google.golang.org/protobuf/proto"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/server/service"
	"github.com/firn/firn/internal/firnpb"
)

const (
	// maxReplyBytes is the most that gRPC clients accept by default.
	maxReplyBytes = 4 << 20

	// maxLabels of the longest format fit in maxReplyBytes with their IDs.
	maxLabels = 30_000
)

// checkLabels refuses a call that insists on labels and could not have them.
func checkLabels(name string, key service.Key, count int) error {
	switch {
	case !key.HasFormat():
		return fmt.Errorf("%w: key %q has no format, so its IDs have no labels; give it one with `firn keys set`", firn.ErrInvalid, name)
	case count > maxLabels:
		return fmt.Errorf("%w: with labels, count must be from 1 to %d, not %d", firn.ErrInvalid, maxLabels, count)
	}
	return nil
}

// addLabels leaves out labels that would make a client refuse the reply, so giving a key a format breaks no caller.
func addLabels(reply *firnpb.IDs, key service.Key) {
	reply.Labels = key.Labels(unsafe.Slice((*firn.ID)(unsafe.SliceData(reply.Ids)), len(reply.Ids))...)
	if len(reply.Labels) > maxLabels && proto.Size(reply) > maxReplyBytes {
		reply.Labels = nil
	}
}
