package config

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"
)

var errEmpty = errors.New("the value is empty: give one, or remove the setting to get the default")

// A value is one setting as the user gave it.
type value struct {
	text   string
	origin string // such as "--width", "FIRN_WIDTH" or "width in firn.properties"
	rank   rank
}

// Of two values for one setting, the one of higher rank counts.
type rank int

const (
	fromOldFile rank = iota + 1 // implied by another system's file
	fromFile
	fromPlainVariable // REGION_ID and WORKER_ID
	fromVariable
	fromFlag
)

func (v value) given() bool { return v.rank != 0 }

// withOrigin puts the origin of the value in front of err.
func (v value) withOrigin(err error) error { return fmt.Errorf("%s: %w", v.origin, err) }

// A loader collects the values that count, by setting name.
type loader struct {
	flags    *pflag.FlagSet
	values   map[string]value
	warnings []string
	piped    map[string][]byte // see readAgain

	// ownMachine is set by provider PROPERTY: the user gives each host its own
	// machine number, so a host may keep that number's ceiling in its own file.
	ownMachine bool

	leafFile string // the path of the leaf.properties, if --config names one
}

// Load reads the settings that [AddFlags] put in flags. Any error is a wrong
// setting; it names the setting and where it came from, and quotes no secret.
func Load(flags *pflag.FlagSet, environ []string) (*Config, error) {
	l := &loader{flags: flags, values: make(map[string]value)}
	for _, s := range settings {
		if takes(flags, s.name) && flags.Changed(s.name) {
			l.offer(s.name, value{flags.Lookup(s.name).Value.String(), "--" + s.name, fromFlag})
		}
	}
	if err := l.readEnvironment(environ); err != nil {
		return nil, err
	}
	if file := l.values["config"]; file.text != "" {
		if err := l.readProperties(file); err != nil {
			return nil, err
		}
	}
	return l.build()
}

// offer keeps v if the command takes the setting and has no value of higher rank.
// Templates leave variables and keys empty to mean "not set", and that is what
// they mean here, unless the setting chooses the ID space.
func (l *loader) offer(name string, v value) {
	v.text = strings.TrimSpace(v.text)
	switch {
	case !takes(l.flags, name):
	case v.text == "" && v.rank != fromFlag && !choosesIDSpace(name):
		if strings.Contains(name, "token") && l.serves() {
			l.warn("%s is empty and is ignored", v.origin)
		}
	case v.rank >= l.values[name].rank:
		l.values[name] = v
	}
}

func (l *loader) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}

func (l *loader) serves() bool { return takes(l.flags, "http") }

func (l *loader) build() (*Config, error) {
	c := &Config{LogLevel: slog.LevelWarn, Warnings: l.warnings, origins: make(map[string]string)}
	if l.serves() {
		c.LogLevel = slog.LevelInfo
	}
	for _, s := range settings {
		if !hasMark(l.flags, s.name, settingMark) {
			continue
		}
		v := l.values[s.name]
		switch {
		case !v.given():
			v = value{text: s.fallback, origin: "the default of --" + s.name}
		case v.text == "":
			return nil, v.withOrigin(errEmpty)
		default:
			c.origins[s.name] = v.origin
		}
		if v.text == "" || s.apply == nil {
			continue
		}
		if err := s.apply(c, v.text); err != nil {
			return nil, v.withOrigin(err)
		}
	}
	c.loader, l.piped = l, map[string][]byte{}
	for _, finish := range []func(*Config) error{l.readAdminAccess, l.readTokens, l.readPublicIDKeys, l.readCertificate, l.checkWorkers, l.checkBesideLeaf, l.checkListeners} {
		if err := finish(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (l *loader) checkWorkers(c *Config) error {
	if c.OldMachinesPath != "" && !zooKeeperURL.MatchString(c.OldMachines) {
		return l.values["old-machines-path"].withOrigin(errors.New("the path is in ZooKeeper: name that with --old-machines zk://HOST"))
	}
	if c.Worker != nil && c.Workers != nil {
		return fmt.Errorf("%s pins one worker and %s leases from a range: remove one of them",
			l.values["worker"].origin, l.values["workers"].origin)
	}
	return nil
}

func (l *loader) checkListeners(c *Config) error {
	if !l.serves() {
		return nil
	}
	if c.HTTP == "" && c.GRPC == "" && c.RESP == "" {
		return errors.New("--http, --grpc and --resp are all off: give one of them an address")
	}
	sharesWorkers := c.Store != "" || l.ownMachine || !c.Issues(Snowflake)
	sharesKeys := c.Store != "" || c.SegmentStore != "" || !c.Issues(Segment)
	if sharesWorkers && sharesKeys {
		return nil
	}
	for _, listener := range []struct{ name, addr string }{{"http", c.HTTP}, {"grpc", c.GRPC}, {"resp", c.RESP}} {
		if listener.addr != "" && !IsLoopback(listener.addr) {
			return l.values[listener.name].withOrigin(fmt.Errorf("%s reaches beyond this machine, which needs an explicit --store: "+
				"two hosts on their own default files would repeat each other's IDs. "+
				"Give every server the same database, or --store sqlite:PATH if this is the only one", listener.addr))
		}
	}
	return nil
}
