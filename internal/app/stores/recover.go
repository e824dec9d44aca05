package stores

import (
	"cmp"
	"context"
	"fmt"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/recovery"
	"github.com/firn/firn/internal/ledger"
	"github.com/firn/firn/internal/space"
)

// A RecoveryPlan is what a recovery covers.
type RecoveryPlan struct {
	Namespaces []recovery.Namespace
	Places     []string // for each of Namespaces, where it is
	Left       []string // each namespace that is left out, and why
}

// PlanRecovery opens every store that the settings name, and finds their namespaces.
// A store loses the writes of all alike, so it takes all unless justOwn is set.
func (s *Set) PlanRecovery(ctx context.Context, justOwn bool) (plan RecoveryPlan, err error) {
	cfg := s.Config
	if cfg.Store != "" || !s.keysAreApart() {
		err = s.openMain(ctx, Change)
	}
	if err == nil && s.keysAreApart() && cfg.Issues(config.Segment) {
		err = s.OpenKeys(ctx, Change)
	}
	if err != nil {
		return plan, err
	}
	for _, home := range []Home{s.Main, s.KeyStore} {
		if home.Store == nil || home.Absent && s.KeyTable != nil {
			continue
		}
		if err := cmp.Or(home.mustExist(), s.addNamespaces(ctx, &plan, home, justOwn)); err != nil {
			return plan, err
		}
	}
	if s.KeyTable != nil {
		plan.Namespaces, plan.Places = append(plan.Namespaces, recovery.Namespace{Name: cfg.Namespace, Keys: s.KeyTable}), append(plan.Places, s.tableName)
	}
	if len(plan.Namespaces) == 0 {
		return plan, fmt.Errorf("there is nothing to recover in %s; check the store and the namespace. "+
			"If it was wiped, restore any backup first; or run `firn store init`, create each key again, and then recover before any server starts", s.KeysName())
	}
	return plan, nil
}

func (s *Set) addNamespaces(ctx context.Context, plan *RecoveryPlan, home Home, justOwn bool) error {
	halves := []records.Store{home.records()}
	if home.mirror != nil {
		halves = home.mirror.Halves[:]
	}
	namespaces, err := namespacesOf(ctx, halves...)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		own := namespace == s.Config.Namespace
		err := checkRecoverable(ctx, home, namespace)
		switch {
		case err != nil && (own || !isRefusal(err)):
			return err
		case err != nil:
			plan.Left = append(plan.Left, err.Error())
		case justOwn && !own:
			plan.Left = append(plan.Left, fmt.Sprintf("namespace %q of store %s was not named", namespace, home.Name))
		default:
			plan.Namespaces = append(plan.Namespaces, s.wholeNamespace(home.records(), namespace))
			plan.Places = append(plan.Places, fmt.Sprintf("namespace %q of store %s", namespace, home.Name))
		}
	}
	return nil
}

func checkRecoverable(ctx context.Context, home Home, namespace string) error {
	present, err := space.Read(ctx, home.Store, namespace)
	switch {
	case err != nil:
		return err
	case present.Mirrored() && !present.ViaMirror():
		return fmt.Errorf("%w: namespace %q is mirrored, so the other store has what this one lost: name both and run `firn store sync`, "+
			"or `firn store unmirror --by N` if the other is gone", firn.ErrMismatch, namespace)
	case present.ViaMirror() && !present.Mirrored():
		return fmt.Errorf("%w: namespace %q is not mirrored: name only its own store", firn.ErrMismatch, namespace)
	}
	return cmp.Or(present.Usable(), space.CheckFormat(ctx, home.Store, namespace))
}

// wholeNamespace is a namespace with the workers and the keys that it has in one store.
func (s *Set) wholeNamespace(st records.Store, namespace string) recovery.Namespace {
	keys := ledger.InStore(st.Store, namespace, space.NewMember(st, namespace, "", s.Logger))
	return recovery.Namespace{Name: namespace, Workers: &st, Keys: keys, Spaces: []records.Store{st}}
}
