package presence

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/stored"
)

// A Reader takes censuses. It remembers the last one, since a record that it has
// watched stand still or move tells more than the clock of whoever wrote it.
type Reader struct {
	places    []Place
	namespace string

	mu      sync.Mutex
	watches []watch // by place
}

// NewReader returns a Reader of a namespace in all the places.
func NewReader(places []Place, namespace string) *Reader {
	return &Reader{places: places, namespace: namespace, watches: make([]watch, len(places))}
}

// Read lists the servers and the workers of each place.
func (r *Reader) Read(ctx context.Context) (Census, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	census := Census{Renewals: map[int64]Renewal{}}
	for i := range r.places {
		if err := r.readPlace(ctx, i, &census); err != nil {
			return Census{}, fmt.Errorf("%w: cannot list the servers: %w", firn.ErrUnavailable, err)
		}
	}
	census.dropDoubles()
	census.judge()
	census.sort()
	return census, nil
}

func (r *Reader) readPlace(ctx context.Context, i int, census *Census) error {
	place, began := r.places[i], time.Now()
	if err := place.Member.Status().Refusal; err != nil {
		return err // the servers have gone on elsewhere
	}
	signs, err := place.All(ctx, names.Servers(r.namespace))
	if err != nil {
		return err
	}
	var workers []stored.Record
	if i == 0 { // any workers in a store of keys are another space's
		if workers, err = place.All(ctx, names.Workers(r.namespace)); err != nil {
			return err
		}
	}
	now, err := place.Now(ctx)
	if err != nil {
		return err
	}
	look := r.watches[i].next(began)
	r.watches[i] = look

	for _, rec := range signs {
		age, _ := look.age(rec, seenAttr, now)
		if token := rec.Attrs[stored.Owner]; token != "" && age < forgetAfter {
			census.Servers = append(census.Servers, Server{
				Sign: readSign(rec), Holder: rec.Attrs[stored.Holder], State: State(rec.Attrs[stateAttr]),
				Age: age, Uptime: time.Duration(rec.Number(uptimeAttr)) * time.Millisecond, token: token,
			})
		}
	}
	for _, rec := range workers {
		worker, err := strconv.ParseInt(strings.TrimPrefix(rec.Name, names.Workers(r.namespace)), 10, 64)
		if err != nil || rec.Attrs[stored.Renewed] == "" {
			continue
		}
		age, still := look.age(rec, stored.Renewed, now)
		lapsed := still.Milliseconds() > rec.Mark-rec.Number(stored.Renewed)
		holder := process{rec.Attrs[stored.Holder], rec.Attrs[stored.Address]}
		census.Renewals[worker] = Renewal{holder.name, age, age > silentAfter || lapsed, holder, lapsed}
	}
	return nil
}
