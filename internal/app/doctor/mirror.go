package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/names"
)

const fixSync = "run `firn store sync` with the same --store and --mirror"

// A sharing says how much the two stores of a mirror have in common.
type sharing int

const (
	unknown sharing = iota
	nothing
	sameServer
	sameDatabase
)

func (e *exam) sharedServer() sharing {
	switch first, second := e.site(stores.MainStore), e.site(stores.MirrorStore); {
	case first.visit == nil || second.visit == nil:
		return unknown
	case first.visit.Kind != second.visit.Kind:
		return nothing
	case first.identityErr != nil || second.identityErr != nil:
		return unknown
	case first.identity == second.identity:
		return sameDatabase
	case first.identity.Server == second.identity.Server:
		return sameServer
	}
	return nothing
}

func (e *exam) checkMirror(ctx context.Context, main home) {
	r, first, second := e.on(checkMirror, ""), e.site(stores.MainStore), e.site(stores.MirrorStore)
	if keys := e.site(stores.KeyStore, stores.KeyTable); e.cfg.Mirror != "" && keys != nil {
		e.on(checkMirror, keys.Name).warn("the mirror does not cover the keys, so they can repeat if this place loses writes",
			"keep the keys in the store itself, or run `firn store recover` after each failover or restore of this place")
	}
	switch {
	case second == nil:
		return
	case first.visit == nil || second.visit == nil:
		r.unchecked("the two stores cannot be compared, and no server starts without both",
			"bring the missing one back; if it is gone for good, run `firn store unmirror`")
		return
	}
	const fixIndependent = "name a second store that shares no host, disk or backup job with the first"
	switch e.sharedServer() {
	case sameDatabase:
		r.fail("--store and --mirror are two names of one store", fixIndependent)
		return
	case sameServer:
		r.warn("both stores are on one server, so they can lose the same writes", fixIndependent)
	case unknown:
		r.unchecked(fmt.Sprintf("cannot tell whether both stores are on one server: %v", cmp.Or(first.identityErr, second.identityErr)),
			"make sure that they share no host, disk or backup job")
	default:
		r.ok("the two stores are different servers")
	}
	if main.pair == nil || main.unusable != "" {
		r.unchecked("the two stores were not compared, since they do not hold one usable space", fixOthersFirst)
		return
	}
	e.checkSync(ctx, r, main)
}

func (e *exam) checkSync(ctx context.Context, r reporter, main home) {
	namespace, pair := e.cfg.Namespace, main.pair
	if main.space.Exists() && !main.space.ViaMirror() {
		r.warn("the space is no longer mirrored, so a server would use only one of these stores",
			"name only the store that was kept, or mirror it again with `firn store sync`")
		return
	}
	if !main.space.Synced() {
		used, err := pair.Any(ctx, names.All(namespace))
		if err == nil {
			err = pair.CheckFits(ctx, namespace)
		}
		switch {
		case errors.Is(err, firn.ErrExhausted):
			r.refuse(err)
		case err != nil:
			r.unchecked(err.Error(), fixTryAgain)
		case !used:
			r.ok("both stores are empty, so they start out in sync")
		default:
			r.warn("the mirror does not protect yet: no sync has finished since one of its stores was empty", fixSync)
		}
		return
	}
	result, complete, err := pair.Survey(ctx, namespace, time.Now().Add(e.scanTime))
	switch {
	case errors.Is(err, firn.ErrMismatch):
		r.warn(splitAdvice(withoutKind(err), fixSync))
	case err != nil:
		r.unchecked(fmt.Sprintf("cannot compare the two stores: %v", err), fixTryAgain)
	case result.Repaired() > 0:
		for side, behind := range result.Behind {
			if behind > 0 {
				e.on(checkMirror, pair.Halves[side].Name).warn(
					fmt.Sprintf("it is behind the other store in at least %s, which the other alone now protects", count(behind, "record")), fixSync)
			}
		}
	case !complete:
		r.unchecked(fmt.Sprintf("the first %s are alike in both stores, and the rest were not compared", count(result.Records, "record")),
			"give --scan-time more than "+e.scanTime.String()+", or "+fixSync)
	default:
		r.ok("both stores hold the same space, and agree on its %s", count(result.Records, "record"))
	}
}
