package config

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A system is a server that Firn replaces, and whose properties file it reads as it is.
type system struct {
	prefix string // of all its keys
	keys   []string
	offer  func(*loader, foreignFile) error // translates the file into Firn's settings
}

var systems = []*system{
	{oldPrefix, oldKeys, (*loader).offerOldFile},
	{leafPrefix, leafKeys, (*loader).offerLeafFile},
}

// systemOf returns the system whose file has these entries, or nil for a file of Firn's own.
func systemOf(entries []entry, path string) (*system, error) {
	var byKey, byPrefix *system
	for _, s := range systems {
		switch {
		case slices.ContainsFunc(entries, func(e entry) bool { return slices.Contains(s.keys, e.key) }):
			if byKey != nil {
				return nil, fmt.Errorf("%s has both %s* and %s* settings: keep those of the server that Firn replaces", path, byKey.prefix, s.prefix)
			}
			byKey = s
		case slices.ContainsFunc(entries, func(e entry) bool { return strings.HasPrefix(e.key, s.prefix) }):
			byPrefix = s
		}
	}
	return cmp.Or(byKey, byPrefix), nil
}

// A foreignFile holds a system's own keys.
type foreignFile struct {
	path   string
	values map[string]value
}

// need returns a key that must be set. Guessing in its place could repeat IDs.
func (f foreignFile) need(key, purpose string) (value, error) {
	v := f.values[key]
	if v.text == "" {
		return v, fmt.Errorf("%s does not set %s: add it, to say %s", f.path, key, purpose)
	}
	return v, nil
}

// choose returns a key that must be set to one of the choices.
func (f foreignFile) choose(key, purpose string, choices ...string) (value, error) {
	v, err := f.need(key, fmt.Sprintf("%s (%s)", purpose, strings.Join(choices, ", ")))
	if err != nil {
		return v, err
	}
	if v.text, err = parseChoice(v.text, choices...); err != nil {
		return v, v.withOrigin(err)
	}
	return v, nil
}

// jdbcKeys name the keys that lead to a database.
type jdbcKeys struct{ url, username, password string }

// database returns the store URL for the file's JDBC URL and account.
func (f foreignFile) database(keys jdbcKeys, purpose string) (value, error) {
	v, err := f.need(keys.url, purpose)
	if err != nil {
		return v, err
	}
	if v.text, err = storeURLFromJDBC(v.text, f.values[keys.username].text, f.values[keys.password].text); err != nil {
		return v, v.withOrigin(err)
	}
	return v, nil
}

var (
	zooKeeperURL  = regexp.MustCompile(`^(?i)(zk|zookeeper):`)
	zooKeeperRoot = regexp.MustCompile(`^(/[\w.-]+)*$`)
)

// zooKeeper returns the store URL for a ZooKeeper connect string, and the path that ends the string, if any.
func (f foreignFile) zooKeeper(key, purpose string) (store value, chroot string, err error) {
	if store, err = f.need(key, purpose); err != nil {
		return store, "", err
	}
	list := store.text
	if i := strings.IndexByte(list, '/'); i >= 0 {
		list, chroot = list[:i], strings.TrimSuffix(list[i:], "/")
	}
	hosts := splitList(list)
	isWrong := func(host string) bool { _, err := parseAdvertised(host); return err != nil }
	if len(hosts) == 0 || slices.ContainsFunc(hosts, isWrong) || !zooKeeperRoot.MatchString(chroot) {
		return store, "", store.withOrigin(errors.New("want host or host:port, or several with commas between"))
	}
	store.text = "zk://" + strings.Join(hosts, ",") + chroot + "/firn"
	return store, chroot, nil
}

func parseZooKeeperPath(text string) (string, error) {
	if !path.IsAbs(text) || path.Clean(text) != text {
		return "", fmt.Errorf("%.80q is not a path in ZooKeeper, such as /snowflake/NAME/forever", text)
	}
	return text, nil
}

// imply offers a setting that follows from a key of the file. Firn's own
// settings, in the same file too, rank higher.
func (l *loader) imply(name, text string, from value) {
	l.offer(name, value{text, from.origin, fromOldFile})
}

// keepKindsOff refuses an --only that asks for the kind that the file does not
// set up. Its IDs would come from a place that the old servers do not know.
func (l *loader) keepKindsOff(f foreignFile, only Kind, key string) error {
	if own := l.values["only"]; only != "" && own.text != "" && !strings.EqualFold(own.text, string(only)) {
		return own.withOrigin(fmt.Errorf("%s sets up only %s IDs: change %s there", f.path, only, key))
	}
	return nil
}

func (l *loader) warnOfLoopback(port string) {
	if l.serves() && !l.values["http"].given() {
		l.warn("unlike the old server, Firn listens on loopback only: add --http :%s for callers on other machines", port)
	}
}
