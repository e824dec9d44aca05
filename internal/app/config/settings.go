package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/firn/firn/internal/names"
	"github.com/firn/firn/internal/space"
	"github.com/firn/firn/snowflake"
)

// A Group is a set of settings that commands take together. Combine groups with |.
type Group uint

// The groups. Every command takes --config, --log-format and --log-level.
const (
	StoreFlags   Group = 1 << iota // --store, --mirror, --namespace and --space
	LayoutFlags                    // --layout
	LeaseFlags                     // which workers to hold
	SegmentFlags                   // where keys live
	ServeFlags                     // listeners and access
	ClientFlags                    // how to reach a server
	RangeFlags                     // --region and --workers, without the other LeaseFlags
	WindowFlags                    // --max-window, likewise
	AdminFlags                     // how to reach a server's admin routes
	PublicFlags                    // the keys of public IDs

	everyCommand = ^Group(0)
)

// A setting is one flag, with its environment variable and its key in a file.
type setting struct {
	name     string
	groups   Group
	fallback string
	usage    string // the word in backquotes is the value's name in the help

	// idSpace marks a setting that chooses which IDs are issued. There an empty
	// value, usually an unset shell variable, must not mean the default.
	idSpace bool

	// apply's error may quote the value only if that is no secret. It is nil
	// for settings that are read together with others.
	apply func(c *Config, value string) error
}

var settings = []setting{
	{name: "config", groups: everyCommand, idSpace: true,
		usage: "properties `FILE` of settings, or a snowflake.properties or leaf.properties"},
	{name: "store", groups: StoreFlags, idSpace: true,
		usage: "`URL` of the store: sqlite:PATH, mysql://, postgres://, zk://, etcd:// or redis:// (default: a SQLite file in your data directory)",
		apply: func(c *Config, v string) error { c.Store = v; return nil }},
	{name: "mirror", groups: StoreFlags, idSpace: true,
		usage: "`URL` of a second, independent store; no ID repeats while either keeps its writes",
		apply: func(c *Config, v string) error { c.Mirror = v; return nil }},
	{name: "namespace", groups: StoreFlags, idSpace: true, fallback: names.DefaultNamespace,
		usage: "`NAME` that keeps an ID space apart from others in the same store",
		apply: func(c *Config, v string) error { c.Namespace = v; return names.CheckNamespace(v) }},
	{name: "space", groups: StoreFlags | ClientFlags, idSpace: true,
		usage: "refuse any ID space but the one with this `NAME`, from 'firn store init', and any empty store",
		apply: func(c *Config, v string) (err error) { c.Space, err = space.ParseName(v); return err }},
	{name: "layout", groups: LayoutFlags, idSpace: true,
		usage: "`LAYOUT`: a preset from 'firn layouts', or one spelled out (default: the namespace's)",
		apply: func(c *Config, v string) error {
			layout, err := snowflake.ParseLayout(v)
			c.Layout = &layout
			return err
		}},

	{name: "region", groups: LeaseFlags | RangeFlags, usage: "lease only within region `N`",
		apply: func(c *Config, v string) error { return setNumber(&c.Region, v) }},
	{name: "worker", groups: LeaseFlags, usage: "pin worker `N` instead of leasing one",
		apply: func(c *Config, v string) error { return setNumber(&c.Worker, v) }},
	{name: "workers", groups: LeaseFlags | RangeFlags, usage: "lease only the worker numbers `LO-HI`",
		apply: func(c *Config, v string) (err error) { c.Workers, err = parseWorkerRange(v); return err }},
	{name: "width", groups: LeaseFlags, fallback: "1", usage: "hold `N` worker numbers, for N times the IDs a tick",
		apply: func(c *Config, v string) (err error) { c.Width, err = parseWhole(v, 1, math.MaxInt32); return err }},
	{name: "max-window", groups: LeaseFlags | WindowFlags, usage: "longest `DURATION` reserved ahead, and so the longest store outage survived (default 10m)",
		apply: func(c *Config, v string) (err error) {
			c.MaxWindow, err = parseDuration(v, 5*time.Second, 24*time.Hour)
			return err
		}},
	{name: "old-machines", groups: LeaseFlags, idSpace: true,
		usage: "mysql:// or zk:// `URL` where AprilYoLies/snowflake servers keep their machine numbers, to stay clear of them",
		apply: func(c *Config, v string) error { c.OldMachines = v; return nil }},
	{name: "old-machines-path", groups: LeaseFlags, idSpace: true,
		usage: "`PATH` of those numbers in ZooKeeper, if they are Leaf's: /snowflake/NAME/forever",
		apply: func(c *Config, v string) (err error) { c.OldMachinesPath, err = parseZooKeeperPath(v); return err }},

	{name: "segment-store", groups: SegmentFlags, idSpace: true, usage: "`URL` of the store for segment keys (default: the store)",
		apply: func(c *Config, v string) error { c.SegmentStore = v; return nil }},
	{name: "segment-table", groups: SegmentFlags, idSpace: true, usage: "keep segment keys in the existing table `NAME`: SEGMENT_ID_TABLE or leaf_alloc",
		apply: func(c *Config, v string) error { c.SegmentTable = v; return nil }},
	{name: "only", groups: LeaseFlags | SegmentFlags, usage: "issue only one `KIND` of ID: snowflake or segment (default: both)",
		apply: func(c *Config, v string) error {
			kind, err := parseChoice(v, string(Snowflake), string(Segment))
			c.Only = Kind(kind)
			return err
		}},

	{name: "http", groups: ServeFlags, fallback: "127.0.0.1:6707", usage: "`ADDR` of the HTTP listener, or off",
		apply: func(c *Config, v string) (err error) { c.HTTP, err = parseListener(v); return err }},
	{name: "grpc", groups: ServeFlags, fallback: "127.0.0.1:7442", usage: "`ADDR` of the gRPC listener, or off",
		apply: func(c *Config, v string) (err error) { c.GRPC, err = parseListener(v); return err }},
	{name: "resp", groups: ServeFlags, fallback: off, usage: "`ADDR` of the Redis protocol listener, or off",
		apply: func(c *Config, v string) (err error) { c.RESP, err = parseListener(v); return err }},
	{name: "advertise", groups: ServeFlags, usage: "`ADDR` at which clients reach the gRPC listener (default: its own)",
		apply: func(c *Config, v string) (err error) { c.Advertise, err = parseAdvertised(v); return err }},
	{name: "max-connections", groups: ServeFlags, fallback: "10000", usage: "most open connections `N` on each listener",
		apply: func(c *Config, v string) (err error) { c.MaxConnections, err = parseWhole(v, 1, 1_000_000); return err }},
	{name: "drain-delay", groups: ServeFlags, fallback: "0s", usage: "`DURATION` to keep serving after SIGTERM while /readyz fails, for load balancers",
		apply: func(c *Config, v string) (err error) {
			c.DrainDelay, err = parseDuration(v, 0, 10*time.Minute)
			return err
		}},
	{name: "tls-cert", groups: ServeFlags, usage: "PEM certificate `FILE`; turns on TLS for every listener"},
	{name: "tls-key", groups: ServeFlags, usage: "PEM private key `FILE` of --tls-cert"},
	{name: "token", groups: ServeFlags | ClientFlags, usage: "`SECRET` that callers present to take IDs"},
	{name: "token-file", groups: ServeFlags | ClientFlags, usage: "`FILE` of tokens, one a line, each with its name and limits if it has any; a command sends the first"},
	{name: "admin-token", groups: ServeFlags, usage: "`SECRET` for the dashboard and the admin routes"},
	{name: "admin-token-file", groups: ServeFlags, usage: "`FILE` of admin tokens, one a line; some may be read-only"},

	{name: "server", groups: ClientFlags, idSpace: true, usage: "take IDs from the Firn servers at these comma-separated gRPC `ADDRS`, not from the store",
		apply: func(c *Config, v string) error {
			if c.Servers = splitList(v); len(c.Servers) == 0 {
				return errors.New("want host:port, or several with commas between")
			}
			return nil
		}},
	{name: "tls-ca", groups: ClientFlags, usage: "PEM `FILE` of the authority that signed the server's certificate; turns on TLS",
		apply: func(c *Config, v string) (err error) { c.RootCAs, err = readAuthorities(v); return err }},

	{name: "server", groups: AdminFlags, usage: "work through the server whose HTTP listener is at `URL`, not on the store"},
	{name: "admin-token", groups: AdminFlags, usage: "the server's admin `SECRET`"},
	{name: "admin-token-file", groups: AdminFlags, usage: "read --admin-token from `FILE`"},
	{name: "tls-ca", groups: AdminFlags, usage: "PEM `FILE` of the authority that signed the server's certificate (default: the system's)"},

	{name: "public-id-keys-file", groups: PublicFlags, usage: "`FILE` with the keys of public IDs; the first encodes, and all decode"},
	{name: "public-id-keys", groups: PublicFlags, usage: "the `KEYS` themselves, with commas between; other users can see a flag, so prefer FIRN_PUBLIC_ID_KEYS"},

	{name: "log-format", groups: everyCommand, fallback: "text", usage: "`FORMAT` of the log on standard error: text or json",
		apply: func(c *Config, v string) error {
			format, err := parseChoice(v, "text", "json")
			c.LogJSON = format == "json"
			return err
		}},
	{name: "log-level", groups: everyCommand, usage: "lowest `LEVEL` logged: debug, info, warn or error (default: info for serve, else warn)",
		apply: func(c *Config, v string) error {
			if c.LogLevel.UnmarshalText([]byte(v)) != nil {
				return fmt.Errorf("%.40q is not one of debug, info, warn, error", v)
			}
			return nil
		}},
}

const (
	// settingMark tells the flags that AddFlags made from a command's own.
	settingMark = "firn-setting"

	// adminMark tells those of AdminFlags from their namesakes in other groups.
	adminMark = "firn-admin"
)

// AddFlags defines the flags of the groups. [Load] reads the same settings.
func AddFlags(flags *pflag.FlagSet, groups Group) {
	for _, s := range settings {
		if s.groups&groups != 0 {
			mark := settingMark
			if s.groups == AdminFlags {
				mark = adminMark
			}
			flags.String(s.name, s.fallback, s.usage)
			flags.Lookup(s.name).Annotations = map[string][]string{mark: nil}
		}
	}
}

// takes reports whether the command that owns flags takes the setting.
func takes(flags *pflag.FlagSet, name string) bool {
	return hasMark(flags, name, settingMark) || hasMark(flags, name, adminMark)
}

func hasMark(flags *pflag.FlagSet, name, mark string) bool {
	flag := flags.Lookup(name)
	if flag == nil {
		return false
	}
	_, marked := flag.Annotations[mark]
	return marked
}

func choosesIDSpace(name string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return s.name == name && s.idSpace })
}

func settingNames() []string {
	all := make([]string, len(settings))
	for i, s := range settings {
		all[i] = s.name
	}
	return all
}

func variableName(setting string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}
