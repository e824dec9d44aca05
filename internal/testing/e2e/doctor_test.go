package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firn/firn/internal/testing/testserver"
	"github.com/firn/firn/internal/testing/testsql"
	"github.com/firn/firn/store"
)

// sqliteSite is a machine whose store is a file of its own.
func sqliteSite(t *testing.T) (m *machine, url string) {
	url = "sqlite:" + filepath.Join(t.TempDir(), "firn.db")
	return newMachine(t, "FIRN_STORE="+url), url
}

func TestDoctorTakesTheServersSettings(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	flags := func(command string) (names []string) {
		for line := range strings.Lines(m.Must(command, "--help")) {
			if name, ok := strings.CutPrefix(line, "      --"); ok && !strings.HasPrefix(name, "json") && !strings.HasPrefix(name, "scan-time") {
				names = append(names, strings.Fields(name)[0])
			}
		}
		return names
	}
	if doctor, serve := fmt.Sprint(flags("doctor")), fmt.Sprint(flags("serve")); doctor != serve || !strings.Contains(serve, "tls-cert") {
		t.Errorf("the doctor takes %s, and the server %s", doctor, serve)
	}
	file := m.WriteFile("firn.properties", "store=sqlite:from-file.db\nwidth=2\nregion=1\n")
	m.With("FIRN_WIDTH=3", "FIRN_TOKEN=").Doctor("--config", file, "--region", "2").exits(0).
		says("connection", "ok", "from-file.db").says("workers", "ok", "64-95", "needs 3").says("settings", "warning", "FIRN_TOKEN")

	for _, args := range [][]string{
		{"--width", "0"}, {"--region", "32"}, {"--worker", "1024"}, {"--store", "mysql://u:" + doctorSecret + "@/"},
		{"--store", "u:" + doctorSecret + "@db"}, {"--store", "sqlite:a.db", "--mirror", "sqlite:./a.db"}, {"--segment-table", "leaf_alloc"},
	} {
		doctor, serve := m.Run(append([]string{"doctor"}, args...)...), m.Run(append([]string{"serve"}, args...)...)
		if doctor.Code != 2 || serve.Code != 2 || strings.Contains(doctor.Stdout+doctor.Stderr, doctorSecret) {
			t.Errorf("with %q the doctor gave %v\nand the server %v", args, doctor, serve)
		}
	}
	if r := m.Run("doctor", "--scan-time", "0"); r.Code != 2 {
		t.Errorf("--scan-time 0 gave %v", r)
	}
}

func TestDoctorPrintsForPeople(t *testing.T) {
	t.Parallel()
	m, url := sqliteSite(t)
	name := strings.TrimSpace(m.Must("store", "init"))
	r := m.Run("doctor")
	requireContains(t, r.String(), "exit 0", "\nwarning    space  ", "To do: add --space "+name, "No check failed")

	editRecord(t, openStore(t, url), "default/space", func(rec *store.Record) { rec.Attrs["lost"], rec.Attrs["lost-at"] = "\x1b[2Jgone", "1" })
	r = m.Run("doctor")
	requireContains(t, r.String(), "exit 1", "\nFAILED     space  ", "could not run safely: 1 failed")
	if strings.Contains(r.Stdout, "\x1b") {
		t.Errorf("the store steered the terminal: %q", r.Stdout)
	}
}

func TestDoctorChecksTheSpace(t *testing.T) {
	t.Parallel()
	m, url := sqliteSite(t)
	name := strings.TrimSpace(m.Must("store", "init", "--layout", "twitter"))
	st := openStore(t, url)
	m.Doctor("--space", name).exits(0).says("space", "ok", name).says("layout", "ok", "twitter")
	m.Doctor("--space", "other").exits(1).says("space", "failed", name, "not other").says("workers", "unchecked").says("keys", "unchecked")
	m.Doctor("--layout", "sonyflake").exits(1).says("layout", "failed", "twitter", "sonyflake").says("workers", "unchecked").says("keys", "ok")
	m.Doctor("--space", name, "--segment-store", "sqlite:keys.db").exits(1).says("space", "failed", "keys.db", "firn store init")
	m.Doctor("--segment-store", "sqlite:keys.db").exits(0).says("space", "warning", "two places")

	editRecord(t, st, "default/space", func(rec *store.Record) { rec.Attrs["lost"], rec.Attrs["lost-at"] = "a key went back", "1" })
	m.Doctor("--space", name).exits(1).says("space", "failed", "a key went back", "firn store recover").never("space", "ok")
	m.Must("store", "recover", "--by", "1000")
	m.Doctor("--space", name, "--workers", "0-3", "--width", "4").exits(0).says("space", "ok").says("workers", "ok", "4 can be taken")

	editRecord(t, st, "future/meta", func(rec *store.Record) { rec.Mark = 2 })
	m.Doctor("--namespace", "future").exits(1).says("space", "failed", "format 2", "upgrade Firn")

	m, _ = sqliteSite(t)
	m.Must("next")
	m.Must("store", "move", "--to", "sqlite:new.db")
	m.Doctor().exits(1).says("space", "failed", "has moved", "new.db")
	m.Doctor("--store", "sqlite:new.db").exits(0)

	m, _ = sqliteSite(t)
	m = m.With("FIRN_SEGMENT_STORE=sqlite:keys.db")
	m.Doctor("--space", strings.TrimSpace(m.Must("store", "init"))).exits(0).says("space", "ok", "keys.db").never("space", "warning")
	must(t, os.Remove(filepath.Join(m.Home, "keys.db")))
	m.Doctor().exits(1).says("space", "failed", "keys.db", "emptied")
}

func TestDoctorChecksTheMirror(t *testing.T) {
	t.Parallel()
	first, firstSnapshot := watchedStore(t, testserver.Shared(t, testserver.Postgres))
	second, secondSnapshot := watchedStore(t, testserver.Shared(t, testserver.Redis))
	alone := newMachine(t, "FIRN_STORE="+first)
	m := alone.With("FIRN_MIRROR=" + second)
	examine := func() (d diagnosis) {
		requireUnchanged(t, func() string { return firstSnapshot() + secondSnapshot() }, func() { d = m.Doctor() })
		return d
	}
	alone.Must("keys", "create", "order")
	examine().exits(0).says("mirror", "warning", "does not protect yet", "firn store sync")
	m.Must("store", "sync")
	examine().exits(0).says("mirror", "ok", "agree on").says("mirror", "ok", "different servers").never("mirror", "warning")
	alone.Doctor().exits(1).says("mirror", "failed", "only one of its two stores").says("keys", "ok")

	editRecord(t, openStore(t, first), "default/key/order", func(rec *store.Record) { rec.Mark += 1000 })
	examine().exits(0).says("mirror", "warning", second, "behind", "1 record,", "firn store sync")
	must(t, redisAdmin(t, second).FlushDB(t.Context()).Err())
	examine().exits(0).says("mirror", "warning", "does not protect")

	alone.Must("store", "init", "--store", "sqlite:other.db")
	alone.Doctor("--mirror", "sqlite:other.db").exits(1).says("mirror", "failed", "in one store and space")

	m.Must("store", "sync")
	m.Must("store", "unmirror")
	examine().exits(0).says("mirror", "warning", "no longer mirrored")
	alone.Doctor().exits(0)
	alone.Doctor("--store", second).exits(1).says("space", "failed", "has moved")
}

func TestDoctorChecksTheClocks(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testserver.Shared(t, testserver.Postgres))
	m := newMachine(t, "FIRN_STORE="+db.URL)
	db.Exec("ALTER DATABASE " + db.Name + " SET search_path = public, pg_catalog")
	shift := func(by string) {
		db.Exec("CREATE OR REPLACE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS $$ SELECT pg_catalog.clock_timestamp() + interval '" + by + "' $$")
	}
	shift("-50 seconds")
	m.Doctor().exits(0).says("clock", "warning", "ahead of the store's")
	shift("1 hour")
	m.Doctor().exits(1).says("clock", "failed", "behind the store's", "time service")
	requireContains(t, m.Run("next").Stderr, "set the clocks")
	m.Doctor("--only", "segment").exits(0).says("clock", "warning")

	m, url := sqliteSite(t)
	editRecord(t, openStore(t, url), "default/worker/3", func(rec *store.Record) {
		rec.Mark = time.Now().Add(time.Hour).UnixMilli()
		rec.Attrs = map[string]string{"owner": "x", "holder": "hasty pid 1", "renewed": strconv.FormatInt(rec.Mark, 10)}
	})
	m.Doctor().exits(0).says("clock", "warning", "hasty pid 1", "ahead")
}

func TestDoctorCountsFreeWorkers(t *testing.T) {
	t.Parallel()
	url := testserver.Shared(t, testserver.Postgres).URL(t)
	m, st := newMachine(t, "FIRN_STORE="+url), openStore(t, url)
	holdElsewhere := func(worker int, more ...string) {
		editRecord(t, st, fmt.Sprint("default/worker/", worker), func(rec *store.Record) {
			rec.Mark = time.Now().Add(10 * time.Minute).UnixMilli()
			rec.Attrs = map[string]string{"owner": "x", "holder": "elsewhere pid 1", "renewed": strconv.FormatInt(time.Now().UnixMilli(), 10)}
			for _, attr := range more {
				rec.Attrs[attr] = "true"
			}
		})
	}
	for worker := 32; worker < 62; worker++ {
		holdElsewhere(worker)
	}
	m.Doctor("--region", "1", "--width", "2").exits(0).says("workers", "warning", "2 can be taken", "few are left")
	m.Doctor("--region", "1", "--width", "3").exits(1).says("workers", "failed", "need 3 and found 2", "elsewhere pid 1", "lower --width")
	m.Doctor("--region", "2", "--width", "32").exits(0).says("workers", "ok", "32 can be taken")

	holdElsewhere(5, "aside")
	m.Doctor("--worker", "5").exits(1).says("workers", "failed", "set aside", "pin another")
	m.Doctor("--worker", "6").exits(0).says("workers", "ok", "pinned worker 6")

	// A pinned number is taken over unless its holder renews it.
	holdElsewhere(7, "pinned")
	holdElsewhere(8, "pinned")
	dead, alive := make(chan result), make(chan result)
	for worker, done := range map[string]chan result{"7": dead, "8": alive} {
		cmd := m.Command("doctor", "--json", "--worker", worker)
		go func() { done <- m.Finish(cmd) }()
	}
	for waiting := true; waiting; {
		select {
		case r := <-alive:
			diagnose(t, r).exits(1).says("workers", "failed", "elsewhere pid 1", "is alive")
			waiting = false
		case <-time.After(50 * time.Millisecond):
			holdElsewhere(8, "pinned")
		}
	}

	own := m.Serve("--worker", "9")
	m.Doctor("--worker", "9").exits(0).says("workers", "warning", "on this host")
	own.Stop()
	diagnose(t, <-dead).exits(0).says("workers", "ok")
}

func TestDoctorKeepsClearOfOldMachines(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testserver.Shared(t, testserver.MariaDB))
	m := newMachine(t, "FIRN_OLD_MACHINES="+db.URL)
	db.Exec("CREATE TABLE MYSQL_MACHINE_ID_PROVIDER (ID INT PRIMARY KEY, IP VARCHAR(64))", "INSERT INTO MYSQL_MACHINE_ID_PROVIDER VALUES (0, 'old'), (1, NULL)")
	m.Doctor("--workers", "0-1").exits(0).says("workers", "ok", "1 can be taken").says("rights", "ok", db.Name)
	m.Doctor("--worker", "0").exits(1).says("workers", "failed", "other system")
	if taken := db.Int("SELECT COUNT(IP) FROM MYSQL_MACHINE_ID_PROVIDER"); taken != 1 {
		t.Errorf("%d numbers are taken now, want 1", taken)
	}
}

func TestDoctorChecksTheLayoutsLife(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const life = (1 << 36) * time.Millisecond
	ending := func(in time.Duration) string {
		return "time:36,worker:10,sequence:12,epoch=" + time.Now().Add(in-life).UTC().Format(time.RFC3339)
	}
	const day = 24 * time.Hour
	m.Doctor("--layout", ending(400*day)).exits(0).says("layout", "ok")
	m.Doctor("--layout", ending(100*day+time.Hour)).exits(0).says("layout", "warning", "in 100 days")
	m.Doctor("--layout", ending(-day)).exits(1).says("layout", "failed", "ended")
	m.Doctor("--layout", ending(life+day)).exits(1).says("layout", "failed", "begins")
}

func TestDoctorChecksTheKeys(t *testing.T) {
	t.Parallel()
	db := testsql.New(t, testserver.Shared(t, testserver.Postgres))
	m := newMachine(t, "FIRN_STORE="+db.URL)
	for key, taken := range map[string]string{"roomy": "10", "tight": "80", "full; yes": "100", "retired": "100"} {
		m.Must("keys", "create", key, "--max", "100")
		m.Must("next", key, "-n", taken)
	}
	m.Must("keys", "retire", "retired")
	m.Must("keys", "create", "invoice", "--period", "year", "--digits", "2")
	m.Must("next", "invoice", "-n", "90")
	m.Must("keys", "create", "tenant/", "--family")
	m.Doctor().exits(0).says("keys", "warning", `"tight"`, "80%", "20 left", "firn keys set").says("keys", "warning", `key "full; yes" has reached its max, 100; raise`).
		says("keys", "warning", `"invoice"`, "this year's").never("keys", "warning", "roomy").never("keys", "warning", "retired").never("keys", "ok")

	// A large family comes last, so that it hides no other key.
	db.Exec(`INSERT INTO firn_marks SELECT 'default/key/tenant/' || n, 1, 1, CASE WHEN n BETWEEN 9970 AND 9999 THEN '{"halted":"9"}' ELSE '{}' END
		FROM generate_series(1, 12000) n`, `INSERT INTO firn_marks VALUES ('default/key/zebra', 1, 1, '{"halted":"6000"}')`)
	m.Doctor("--scan-time", "1ns").exits(1).says("keys", "failed", `"zebra"`, "halted", "6000", "firn store recover").
		says("keys", "unchecked", "--scan-time").never("keys", "failed", "tenant/")
	m.Doctor("--scan-time", "2m").exits(1).says("keys", "failed", `"tenant/9970"`).says("keys", "failed", "and 11 more halted keys").
		says("keys", "warning", "and 3 more keys").never("keys", "unchecked")
}

func TestDoctorChecksCertificatesAndListeners(t *testing.T) {
	t.Parallel()
	m, _ := sqliteSite(t)
	withCertificate := func(from, to time.Duration, args ...string) diagnosis {
		private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		must(t, err)
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: "ids"}, DNSNames: []string{"*.ids.test"}, NotBefore: time.Now().Add(from), NotAfter: time.Now().Add(to),
		}
		cert, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
		must(t, err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		must(t, err)
		return m.Doctor(append(args,
			"--tls-cert", m.WriteFile("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
			"--tls-key", m.WriteFile("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))...)
	}
	const day = 24 * time.Hour
	withCertificate(-2*day, -day).exits(1).says("certificate", "failed", "expired", "renew")
	withCertificate(day, 90*day).exits(1).says("certificate", "failed", "not valid before")
	withCertificate(-day, 10*day+time.Hour).exits(0).says("certificate", "warning", "in 10 days").says("certificate", "warning", "does not name 127.0.0.1")
	withCertificate(-day, 90*day, "--advertise", "other.test:7442").exits(0).says("certificate", "warning", "does not name other.test")

	// The doctor opens no listener, so these addresses are only words.
	withCertificate(-day, 90*day, "--advertise", "a.ids.test", "--grpc", ":7442", "--token", doctorSecret).exits(0).
		never("certificate", "warning").says("certificate", "ok", "names a.ids.test").says("listeners", "ok", "--grpc", "TLS").never("listeners", "warning")
	withCertificate(-day, 90*day, "--resp", ":6380").exits(0).says("listeners", "warning", "--resp", "no token").never("listeners", "warning", "no TLS")
	m.Doctor("--http", ":6707", "--token", doctorSecret, "--admin-token", doctorSecret+"2").exits(0).
		says("listeners", "warning", "--http", "no TLS").never("listeners", "warning", "no token").says("listeners", "ok", "--grpc")
}
