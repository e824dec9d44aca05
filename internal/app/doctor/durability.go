package doctor

import (
	"fmt"

	"github.com/firn/firn/internal/app/compat"
	"github.com/firn/firn/internal/app/stores"
)

func (e *exam) checkDurability() {
	for _, s := range e.sites {
		switch {
		case !s.holdsMarks():
		case s.visit == nil:
			e.at(checkDurability, s).unchecked(notOpened, fixOthersFirst)
			e.at(checkReplicas, s).unchecked(notOpened, fixOthersFirst)
		default:
			e.checkCrash(s)
			e.checkFailover(s)
		}
	}
}

// partner returns the other store of a mirror, or nil.
func (e *exam) partner(s *site) *site {
	switch s.Role {
	case stores.MainStore:
		return e.site(stores.MirrorStore)
	case stores.MirrorStore:
		return e.site(stores.MainStore)
	}
	return nil
}

// covered reports that the other store of a mirror makes up for a risk.
func (e *exam) covered(check string, s *site, risk string) {
	r := e.at(check, s)
	switch partner := e.partner(s); {
	case partner.visit == nil:
		r.doubt = "the mirror's other store could not be opened"
	case e.sharedServer() == sameServer || e.sharedServer() == sameDatabase:
		r.doubt = "the mirror's other store is on the same server"
	}
	r.ok("%s, which a mirror makes up for", risk)
}

func (e *exam) checkCrash(s *site) {
	r, partner := e.at(checkDurability, s), e.partner(s)
	for _, risk := range s.durability.Risks {
		switch {
		case partner != nil && len(partner.durability.Risks) == 0:
			e.covered(checkDurability, s, risk.Cause)
		case partner != nil && (risk.Tolerable || onlyTolerable(partner)) && !bothVolatile(s, partner):
			r.warn(risk.Cause+", and the mirror's other store can lose writes too", risk.Fix)
		case partner != nil:
			r.fail(risk.Cause+", and the mirror's other store can lose writes too, so one power cut can repeat IDs", risk.Fix)
		case risk.Tolerable:
			r.warn(risk.Cause+", so IDs can repeat", risk.Fix+risk.Otherwise)
		default:
			r.fail(risk.Cause+", so a crash can lose writes and repeat IDs", risk.Fix+risk.Otherwise)
		}
	}
	switch hidden := s.durability.SettingsHidden; {
	case hidden != nil:
		r.unchecked(hidden.Error(), "look at that setting on the store's own host; docs/stores.md says what it must be")
	case len(s.durability.Risks) == 0:
		r.ok("a write that it has acknowledged survives a crash")
	}
}

// bothVolatile reports the pair that a server refuses, whatever the user has accepted.
func bothVolatile(a, b *site) bool { return a.visit.Volatile && b.visit.Volatile }

func onlyTolerable(s *site) bool {
	for _, risk := range s.durability.Risks {
		if !risk.Tolerable {
			return false
		}
	}
	return true
}

func (e *exam) checkFailover(s *site) {
	const lagging = "an asynchronous replica is attached"
	r, report := e.at(checkReplicas, s), s.durability
	switch kind := s.visit.Kind; {
	case kind == "sqlite":
		r.ok("SQLite has no replicas")
	case kind == "zk" || kind == "etcd":
		r.ok("a write waits for a majority of the members")
	case report.ReplicasHidden != nil:
		fix := map[string]string{"mysql": "run GRANT PROCESS ON *.* TO this account", "redis": "allow INFO", "postgres": "let this role read pg_stat_replication"}
		r.unchecked(fmt.Sprintf("it does not show its replicas: %v", report.ReplicasHidden), fix[kind]+", or ask who runs it; a replica that can lag calls for a mirror")
	case !report.LaggingReplica:
		r.ok("no asynchronous replica is attached now")
	case e.partner(s) != nil:
		e.covered(checkReplicas, s, lagging)
	default:
		r.warn(lagging+", so a failover can lose writes and repeat IDs", replicaFix(s.Role))
	}
}

func replicaFix(role stores.Role) string {
	switch role {
	case stores.KeyTable:
		return compat.ReplicaFix
	case stores.KeyStore:
		return "a mirror does not cover --segment-store: keep the keys in the store and add --mirror URL, or run `firn store recover` after each failover"
	}
	return "add a mirror with --mirror URL, and run `firn store sync`"
}
