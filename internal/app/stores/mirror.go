package stores

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/handover"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

// A Synced says what [Set.Sync] did to one namespace.
type Synced struct {
	Namespace string
	Stores    [2]string
	Skipped   bool // it is not mirrored in these two stores, and was not named
	mirroring.Result
}

// Sync brings both stores of the mirror up to date, in the settings' namespace,
// which it starts to mirror if need be, and in any other that they mirror.
// It tells done of each namespace.
func (s *Set) Sync(ctx context.Context, progress records.Progress, done func(Synced)) error {
	if s.Config.Mirror == "" {
		return s.Config.Refuse("mirror", "name the second store with --mirror")
	}
	if err := s.openMain(ctx, Change); err != nil {
		return err
	}
	if err := s.Main.mustExist(); err != nil {
		return err
	}
	pair := s.Main.mirror.Pair
	namespaces, err := namespacesOf(ctx, pair.Halves[:]...)
	if err != nil {
		return err
	}
	synced := 0
	for _, namespace := range namespaces {
		result := Synced{Namespace: namespace, Stores: [2]string{pair.Halves[0].Name, pair.Halves[1].Name}}
		if namespace == s.Config.Namespace {
			err = s.startMirroring(ctx, pair)
		} else {
			result.Skipped, err = isOutsidePair(ctx, pair, namespace)
		}
		if err == nil && !result.Skipped {
			result.Result, err = pair.Sync(ctx, namespace, progress)
			synced++
		}
		if err != nil {
			return err
		}
		done(result)
	}
	if synced == 0 {
		return fmt.Errorf("neither store has any record of namespace %q; check the stores and the namespace", s.Config.Namespace)
	}
	return nil
}

func (s *Set) startMirroring(ctx context.Context, pair mirroring.Pair) error {
	if err := pair.CheckFits(ctx, s.Config.Namespace); err != nil {
		return err
	}
	if err := pair.Rejoin(ctx, s.Config.Namespace); err != nil {
		return err
	}
	_, err := s.ownMembers().main.Enter(ctx, 0)
	return err
}

// isOutsidePair also holds for a namespace that has moved, or is another space in each store.
func isOutsidePair(ctx context.Context, pair mirroring.Pair, namespace string) (bool, error) {
	present, err := space.Read(ctx, pair, namespace)
	if isRefusal(err) {
		return true, nil
	}
	return !present.Mirrored() || !present.ViaMirror(), err
}

func namespacesOf(ctx context.Context, stores ...records.Store) (all []string, _ error) {
	for _, st := range stores {
		found, err := st.Namespaces(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

// An Unmirroring says how to end a mirror.
type Unmirroring struct {
	KeepMirror bool               // go on with --mirror, and drop --store
	Recovery   *recovery.Recovery // if set, it is run where the kept store cannot be compared with the other
	Progress   records.Progress
}

// An Unmirrored says what [Set.Unmirror] did to one namespace.
type Unmirrored struct {
	Namespace     string
	Kept, Dropped string
	Unreachable   error             // why the dropped store could not be opened, or nil
	Recovered     []recovery.Report // nil unless a recovery was run
	handover.Outcome
}

// Unmirror goes on with one store in every namespace that the two mirror, and tells done of each.
func (s *Set) Unmirror(ctx context.Context, how Unmirroring, done func(Unmirrored)) error {
	if s.Config.Mirror == "" {
		return s.Config.Refuse("mirror", "name both stores, the second with --mirror, even if one of them is gone")
	}
	sources, err := s.mainSources()
	if err != nil {
		return err
	}
	if how.KeepMirror {
		slices.Reverse(sources)
	}
	run := handover.Unmirroring{Progress: how.Progress, Logger: s.Logger}
	// A Redis that may lose writes is refused here, as it would be by every process afterwards.
	if run.Kept, err = s.openExisting(ctx, sources[0], false); err != nil {
		return err
	}
	halves := []records.Store{run.Kept}
	dropped, unreachable := s.openExisting(ctx, sources[1], true)
	if isRefusal(unreachable) {
		return unreachable
	} else if unreachable == nil {
		run.Dropped, halves = &dropped, append(halves, dropped)
	}
	namespaces, err := s.namespacesToUnmirror(ctx, halves)
	if err != nil {
		return err
	}

	for _, namespace := range namespaces {
		result := Unmirrored{Namespace: namespace, Kept: run.Kept.Name, Dropped: storeurl.Name(sources[1].url), Unreachable: unreachable}
		if how.Recovery != nil {
			run.Recover = func(ctx context.Context) (err error) {
				result.Recovered, err = how.Recovery.Run(ctx, []recovery.Namespace{s.wholeNamespace(run.Kept, namespace)})
				return err
			}
		}
		if result.Outcome, err = run.Run(ctx, namespace); err != nil {
			return err
		}
		done(result)
	}
	return nil
}

func (s *Set) openExisting(ctx context.Context, from source, mirrored bool) (records.Store, error) {
	conn, err := s.openStore(ctx, from, storeurl.Options{MustExist: true, Mirrored: mirrored})
	if err != nil {
		return records.Store{}, err
	}
	return records.Store{Store: conn.Store, Name: conn.String()}, nil
}

// namespacesToUnmirror returns the settings' namespace, and any other that both stores are known to mirror.
func (s *Set) namespacesToUnmirror(ctx context.Context, halves []records.Store) (chosen []string, _ error) {
	all, err := namespacesOf(ctx, halves...)
	if err != nil {
		return nil, err
	}
	for _, namespace := range all {
		var both [2]space.Space
		for side, half := range halves {
			rec, err := half.Read(ctx, names.Space(namespace))
			if err != nil {
				return nil, err
			}
			both[side].Record = rec.Unfenced()
		}
		name, named := cmp.Or(both[0].Name(), both[1].Name()), namespace == s.Config.Namespace
		if wanted := s.Config.Space; named && wanted != "" && name != wanted {
			return nil, fmt.Errorf("%w: namespace %q of these stores is not space %s; check the stores and the namespace", firn.ErrMismatch, namespace, wanted)
		}
		if named || both[0].Mirrored() && both[0].Attrs[stored.Pair] == both[1].Attrs[stored.Pair] {
			chosen = append(chosen, namespace)
		}
	}
	if len(chosen) == 0 || s.Config.Space != "" && !slices.Contains(chosen, s.Config.Namespace) {
		return nil, fmt.Errorf("namespace %q %w in store %s; check the stores and the namespace", s.Config.Namespace, handover.ErrNotMirrored, halves[0].Name)
	}
	return chosen, nil
}
