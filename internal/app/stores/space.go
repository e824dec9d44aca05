package stores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firn/firn/internal/app/config"
	"github.com/firn/firn/internal/app/mirroring"
	"github.com/firn/firn/internal/clock/wait"
	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/internal/stored"
)

// watchEvery is how often a server reads its space's record, and so how soon it hears of another's finding.
const watchEvery = 2 * time.Second

// members are the process's parts in its space, which its generator and its allocators share.
type members struct {
	main *space.Member // nil unless Main is open
	keys *space.Member // main, unless KeyStore is open
}

// all leaves out what is nil or there twice.
func (m members) all() []*space.Member {
	return slices.DeleteFunc(slices.Compact([]*space.Member{m.main, m.keys}), func(m *space.Member) bool { return m == nil })
}

// ownMembers makes them at first need, by when the stores are open and any metrics have wrapped them.
func (s *Set) ownMembers() members {
	s.membersOnce.Do(func() {
		if s.Main.Store != nil && (!s.Main.Absent || s.holdsWorkers || !s.keysAreApart()) {
			s.members.main = s.newMember(s.Main, !s.holdsWorkers)
		}
		if s.members.keys = s.members.main; s.KeyStore.Store != nil {
			s.members.keys = s.newMember(s.KeyStore, true)
		}
	})
	return s.members
}

func (s *Set) newMember(home Home, keysOnly bool) *space.Member {
	member := space.NewMember(home.Store, s.Config.Namespace, s.Config.Space, s.Logger)
	member.KeysOnly = keysOnly
	if !s.initializes {
		member.OnCreate = func(ctx context.Context, created space.Space) { s.announce(ctx, home, created) }
	}
	return member
}

// announce warns, since a mistyped store or namespace looks just like a first start.
func (s *Set) announce(ctx context.Context, home Home, created space.Space) {
	log := s.Logger.With("space", created.Name(), "namespace", s.Config.Namespace, "store", home.Name)
	meta, _ := home.records().Read(ctx, names.Meta(s.Config.Namespace)) // in doubt, it counts as new
	if !meta.Exists() {
		if hasKeys, _ := home.records().Any(ctx, names.Keys(s.Config.Namespace)); !hasKeys {
			log.Warn("started a new ID space, which knows of no earlier IDs; if there are any, check the store and the namespace")
			return
		}
	}
	log.Info("gave the ID space a name")
}

// checkSpace refuses a store that --space does not allow. It lets one through that only needs a recovery.
func (s *Set) checkSpace(ctx context.Context, home Home, keysOnly bool) error {
	if _, err := s.newMember(home, keysOnly).Look(ctx); err != nil && !errors.Is(err, space.ErrEmptied) {
		return fmt.Errorf("store %s: %w", home.Name, err)
	}
	return nil
}

// Join enters the space in every open store, and notes there where this process keeps the keys.
func (s *Set) Join(ctx context.Context) error {
	defer s.noteSpaceName()
	m := s.ownMembers()
	var errs []error
	for _, member := range m.all() {
		_, err := member.Enter(ctx, 0)
		errs = append(errs, err)
	}
	// A refusal must not hide behind the other store's outage.
	if i := slices.IndexFunc(errs, isRefusal); i >= 0 {
		return errs[i]
	}
	if err := cmp.Or(errs...); err != nil || m.main == nil || !s.Config.Issues(config.Segment) {
		return err
	}
	main, keys := m.main.Status().Space, m.keys.Status().Space
	if keys.Name() != main.Name() && !slices.Contains(keys.PartOf(), main.Name()) {
		if err := m.keys.Set(ctx, map[string]string{stored.PartOf: strings.Join(append(keys.PartOf(), main.Name()), " ")}); err != nil {
			return err
		}
	}
	if here := s.keyPlace(main, keys); here != notedKeyPlace(main) {
		return m.main.Set(ctx, map[string]string{stored.KeysID: here.id, stored.KeysPlace: here.name})
	}
	return nil
}

// Watch joins the space. Until stop is called, it then listens for what other
// processes find, and repairs the mirror. It fails only if a store is refused.
func (s *Set) Watch(ctx context.Context) (stop func(), _ error) {
	if s.Main.mirror != nil {
		s.Main.mirror.Glance(ctx, s.Config.Namespace)
	}
	err := s.Join(ctx)
	if isRefusal(err) {
		return nil, err
	}
	joined, m := err == nil, s.ownMembers()
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	if s.Main.mirror != nil && m.main != nil {
		watching.Go(func() { s.Main.mirror.Run(ctx, s.Config.Namespace, m.main) })
	}
	watching.Go(func() {
		var warned keyPlace
		for wait.For(ctx, watchEvery) == nil {
			if !joined {
				joined = s.Join(ctx) == nil
				continue
			}
			for _, member := range m.all() {
				_, _ = member.Enter(ctx, watchEvery/2) // it logs what is new, and Health shows it
			}
			s.noteSpaceName()
			if m.main != nil && s.Config.Issues(config.Segment) && notedKeyPlace(m.main.Status().Space) != warned {
				warned = s.compareKeyPlace(m.main.Status().Space, m.keys.Status().Space)
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}, nil
}

func (s *Set) noteSpaceName() {
	var name string
	if m := s.ownMembers(); m.main != nil && s.holdsWorkers {
		name = m.main.Status().Space.Name()
	} else if all := m.all(); len(all) > 0 {
		// A store of keys goes by the name of the space whose keys they are.
		last := all[0].Status().Space
		if name = last.Name(); len(last.PartOf()) == 1 {
			name = last.PartOf()[0]
		}
	}
	name = cmp.Or(s.Config.Space, name)
	s.spaceName.Store(&name)
}

// SpaceName returns the name of the space that was joined, or "" if there is none
// yet, or only another system's table. It is cheap enough for every request.
func (s *Set) SpaceName() string {
	if name := s.spaceName.Load(); name != nil {
		return *name
	}
	return ""
}

// Health is what a process knows of its space, as of its last look.
type Health struct {
	Loss    space.Loss          // lost writes that no recovery has covered; zero if there are none
	Refusal error               // why nothing can be reserved, such as a move, or nil
	Workers *config.WorkerRange // to which the space binds every process, or nil

	Mirror     *MirrorHealth // nil unless this process writes to two stores
	HalfMirror bool          // the space is mirrored, and this process writes to only one of its stores
}

// MirrorHealth is the state of a mirror.
type MirrorHealth struct {
	mirroring.Stats
	Stores [2]string // without credentials
}

// Health does not call the stores.
func (s *Set) Health() Health {
	var health Health
	m := s.ownMembers()
	for _, member := range m.all() {
		status := member.Status()
		health.Loss, health.Refusal = cmp.Or(health.Loss, status.Loss), cmp.Or(health.Refusal, status.Refusal)
		health.HalfMirror = health.HalfMirror || status.Space.Mirrored() && !status.Space.ViaMirror()
	}
	if m.main == nil {
		return health
	}
	main := m.main.Status().Space
	if lo, hi, bound := main.Workers(); bound {
		health.Workers = &config.WorkerRange{Lo: lo, Hi: hi}
	}
	if mirror := s.Main.mirror; mirror != nil && main.ViaMirror() {
		health.Mirror = &MirrorHealth{mirror.Stats(), [2]string{mirror.Halves[0].Name, mirror.Halves[1].Name}}
	}
	return health
}
