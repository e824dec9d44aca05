package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/records"
	"github.com/firn/firn/internal/app/stores"
	"github.com/firn/firn/internal/app/storeurl"
	"github.com/firn/firn/internal/durability"
	"github.com/firn/firn/internal/names"
)

// A site is one of the server's stores or databases, with what it has said of itself.
type site struct {
	stores.Place
	visit *storeurl.Visit // nil if it could not be opened

	durability  durability.Report
	identity    storeurl.Identity
	identityErr error
	clock       reading
}

var nouns = map[stores.Role]string{
	stores.MainStore: "store", stores.MirrorStore: "mirror", stores.KeyStore: "store of the keys",
	stores.KeyTable: "database", stores.OldMachines: "old servers' registry",
}

// site returns nil if the settings give no place that role.
func (e *exam) site(roles ...stores.Role) *site {
	if i := slices.IndexFunc(e.sites, func(s *site) bool { return slices.Contains(roles, s.Role) }); i >= 0 {
		return e.sites[i]
	}
	return nil
}

func (s *site) records() records.Store { return records.Store{Store: s.visit.Store, Name: s.Name} }

// holdsMarks reports whether IDs depend on the site to keep its writes.
func (s *site) holdsMarks() bool { return s.Role != stores.OldMachines && !s.Optional && !s.LeftAbsent }

func (e *exam) at(check string, s *site) reporter {
	r := e.on(check, s.Name)
	r.dispensable = s.Optional
	return r
}

func (e *exam) closeSites() {
	for _, s := range e.sites {
		if s.visit != nil {
			s.visit.Close()
		}
	}
}

func (e *exam) open(ctx context.Context, s *site) {
	r := e.at(checkConnection, s)
	visit, err := e.set.Visit(ctx, s.Place, e.logger(checkConnection, s.Name))
	if err == nil {
		s.visit = visit
		if visit.Absent && !s.LeftAbsent {
			r.ok("the %s has not been set up yet, which the first start would do", nouns[s.Role])
		} else {
			r.ok("the %s can be reached", nouns[s.Role])
		}
		return
	}
	cause := strings.Replace(withoutKind(err), "store "+s.Name+": ", "", 1)
	switch {
	case errors.Is(err, firn.ErrInvalid):
		e.noteWrongSetting(err)
		r.fail(cause, "correct the URL")
	case errors.Is(err, storeurl.ErrNeedsWrite):
		r.unchecked(cause, "start the server, which undoes it safely, and run firn doctor again")
	case strings.Contains(s.Name, "sqlite:"):
		r.fail(cause, "check the path, this user's rights to the file, and that no process keeps it locked")
	case stores.IsDown(err):
		r.fail(cause, "start it, or check the host, the port and the network between")
	default:
		r.fail(cause, "check the URL's user, password, database and TLS parameters, and the rights that docs/stores.md lists")
	}
}

// question asks a site all that it can say of itself.
func (e *exam) question(ctx context.Context, s *site) {
	if s.visit == nil {
		e.at(checkRights, s).unchecked(notOpened, fixOthersFirst)
		return
	}
	s.clock = readClock(ctx, s)
	s.durability = s.visit.Durability(ctx)
	s.identity, s.identityErr = s.visit.Identity(ctx)
	e.checkRights(ctx, s)
}

const notOpened = "it could not be opened"

func (e *exam) checkRights(ctx context.Context, s *site) {
	r := e.at(checkRights, s)
	if s.visit.Absent && s.LeftAbsent || s.Role == stores.OldMachines && s.visit.ZK != nil {
		r.ok("the server writes nothing there")
		return
	}
	err := s.visit.TryWriting(ctx, names.Space(e.cfg.Namespace))
	switch denial, denied := errors.AsType[storeurl.Denial](err); {
	case denied:
		r.fail(denial.Cause, denial.Fix)
	case errors.Is(err, storeurl.ErrNoSuchTable) && s.Role == stores.OldMachines:
		r.unchecked(err.Error(), "name the database of the old servers, or remove --old-machines")
	case errors.Is(err, storeurl.ErrNoSuchTable):
		r.fail(err.Error(), "name the database of the old servers with --segment-store")
	case err != nil:
		r.unchecked(fmt.Sprintf("cannot tell whether Firn may write: %v", err), fixTryAgain)
	case s.visit.Absent:
		r.ok("Firn may create the store, and read and write it")
	default:
		r.ok("Firn may read and write")
	}
}
