package doctor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
)

// A home is where the records of a space can be read: a store, a mirror, or what is left of one.
type home struct {
	records.Store
	space space.Space
	pair  *mirroring.Pair // nil unless both stores of a mirror are in use

	unusable string // why the records cannot be read, or are not the right ones
	doubt    string // why they may not be the whole truth
}

func (h home) reporter(e *exam, check string) reporter {
	r := e.on(check, "")
	r.doubt = h.doubt
	return r
}

// readMain checks the space in the store and its mirror.
func (e *exam) readMain(ctx context.Context) home {
	first, second := e.site(stores.MainStore), e.site(stores.MirrorStore)
	if first == nil {
		return home{unusable: "the settings name no store"}
	}
	var h home
	switch {
	case first.visit == nil && (second == nil || second.visit == nil):
		e.on(checkSpace, "").unchecked("the store could not be opened", fixOthersFirst)
		return home{unusable: "the store could not be opened"}
	case second == nil:
		h.Store = first.records()
	case first.visit == nil:
		h = oneOfTwo(second)
	case second.visit == nil:
		h = oneOfTwo(first)
	default:
		h = e.joinMirror(ctx, first, second)
	}
	r := h.reporter(e, checkSpace)
	h = e.checkSpace(ctx, r, h, !e.cfg.Issues(config.Snowflake))
	switch {
	case h.unusable != "":
	case first.LeftAbsent && first.visit != nil && first.visit.Absent:
		r.ok("the keys are in another system's table, so there is no space")
	default:
		e.checkSpaceIsNamed(ctx, r, h)
	}
	return h
}

func oneOfTwo(s *site) home {
	return home{Store: s.records(), doubt: "going by one store of the mirror, " + s.Name}
}

// joinMirror falls back on the first store if the two cannot be read as one.
func (e *exam) joinMirror(ctx context.Context, first, second *site) home {
	pair := mirroring.NewPair(first.records(), second.records())
	_, err := space.Read(ctx, pair, e.cfg.Namespace)
	if err == nil {
		_, err = pair.Read(ctx, names.Meta(e.cfg.Namespace))
	}
	if err == nil {
		return home{Store: pair.Store, pair: &pair}
	}
	if errors.Is(err, firn.ErrMismatch) {
		e.on(checkMirror, "").fail(withoutKind(err), "name the two stores of one space; the second store of a new mirror must be empty")
	} else {
		e.on(checkMirror, "").refuse(err)
	}
	return oneOfTwo(first)
}

// checkSpace reports all that would make a server refuse the space, or need an operator.
func (e *exam) checkSpace(ctx context.Context, r reporter, h home, keysOnly bool) home {
	member := space.NewMember(h.Store, e.cfg.Namespace, e.cfg.Space, slog.New(slog.DiscardHandler))
	member.KeysOnly = keysOnly
	var err error
	if h.space, err = member.Look(ctx); errors.Is(err, space.ErrEmptied) { // the loss says that too
		err = space.CheckFormat(ctx, h.Store, e.cfg.Namespace)
	}
	switch {
	case err != nil && h.doubt != "" && !h.space.Exists():
		r.unchecked(h.doubt+": "+withoutKind(err), fixOthersFirst)
	case err != nil && r.subject != "" && errors.Is(err, firn.ErrMismatch) && h.space.Usable() == nil:
		message, fix := splitAdvice(withoutKind(err), "check the store")
		r.fail(message, fix+"; if it is meant for this space's keys, run `firn store init` once with --store and --segment-store")
	case err != nil:
		r.refuse(err)
	}
	if err != nil {
		h.unusable = "the space cannot be used"
		return h
	}
	if loss := h.space.Loss(); loss.Cause != "" {
		r.fail(fmt.Sprintf("the store has lost writes, so IDs may have been repeated; it showed at %s: %s", loss.At.Format(time.RFC3339), loss.Cause), space.Advice)
	}
	if err := h.space.RefuseHalfMirror(); err != nil && h.doubt == "" {
		e.on(checkMirror, r.subject).refuse(err)
	}
	return h
}

func (e *exam) checkSpaceIsNamed(ctx context.Context, r reporter, h home) {
	const refusesOthers = "so that a mistyped or emptied store is refused"
	namespace, name := e.cfg.Namespace, h.space.Name()
	switch {
	case e.cfg.Space != "" && h.space.Loss().Cause != "":
	case e.cfg.Space != "":
		r.ok("namespace %q belongs to space %s, as --space says", namespace, e.cfg.Space)
	case name != "":
		r.warn(fmt.Sprintf("namespace %q is space %s, but the settings do not insist on that", namespace, name), "add --space "+name+", "+refusesOthers)
	default:
		switch used, err := h.Any(ctx, names.All(namespace)); {
		case err != nil:
			r.unchecked(err.Error(), fixTryAgain)
		case used:
			r.warn(fmt.Sprintf("the space in namespace %q has no name yet", namespace), "run `firn store init`, and give the name that it prints as --space, "+refusesOthers)
		default:
			r.warn(fmt.Sprintf("namespace %q is empty, so a server would start a new ID space, which knows of no earlier IDs", namespace),
				"if there are earlier IDs, check the store and the namespace; if not, run `firn store init`, and give the name that it prints as --space")
		}
	}
}

// readKeysHome checks the place of the keys if that is not main, and returns the store that has them.
func (e *exam) readKeysHome(ctx context.Context, main home) home {
	s, keys := e.site(stores.KeyStore, stores.KeyTable), main
	place := stores.Place{Role: stores.MainStore, Name: main.Name}
	if s != nil {
		place, keys = s.Place, home{}
	}
	switch r := e.on(checkSpace, place.Name); {
	case s != nil && s.visit == nil:
		r.unchecked(notOpened, fixOthersFirst)
		return home{unusable: "the place of the keys could not be opened"}
	case place.Role == stores.KeyStore:
		keys = e.checkSpace(ctx, r, home{Store: s.records()}, true)
		if keys.unusable == "" && (e.site(stores.MainStore) == nil || e.cfg.Space != "") {
			e.checkSpaceIsNamed(ctx, r, keys)
		}
	}
	if main.unusable == "" && keys.unusable == "" {
		e.checkKeyPlace(place, main.space, keys.space)
	}
	return keys
}

func (e *exam) checkKeyPlace(place stores.Place, main, keys space.Space) {
	switch r, other := e.on(checkSpace, place.Name), stores.OtherKeyPlace(place, main, keys); {
	case other == "":
	case place.Role == stores.KeyStore && other == "store "+place.Name:
		r.fail("the last server kept the keys here, but the store has been emptied or replaced since",
			`restore it, and follow "After restoring a backup" in docs/stores.md`)
	default:
		r.warn(fmt.Sprintf("these settings keep the keys here, but the last server kept them in %s; keys of one name in two places repeat each other's IDs", other),
			"give every server the same --segment-store and --segment-table")
	}
}
